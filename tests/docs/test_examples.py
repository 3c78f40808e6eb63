"""The manual's `sh` and `python` blocks run, in order, as a reader would run them.

A `console` block is not run: it installs something, needs another program or never ends.
"""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from openpyxl import Workbook

from tests.docs.pages import PAGES, ROOT, every_page, tokens
from tests.support.server import Server
from tests.support.tickets import tickets, write_tickets

ADDRESS = "http://127.0.0.1:8000"

# Each block is a new shell, which takes over the variables and the folder of the one before.
SHELL = """\
set -aeuo pipefail
source "$SHELL_STATE"
trap '{{ export -p; printf "cd %q\\n" "$PWD"; }} > "$SHELL_STATE"' EXIT
{block}"""


def runnable_blocks(page):
    return [token for token in tokens(page) if token.type == "fence" and token.info in ("sh", "python")]


def run_page(page, folder, monkeypatch):
    """Run the page in an empty folder, against an empty server if it speaks to one."""
    blocks = runnable_blocks(page)
    (folder / "work").mkdir()
    (folder / "shell-state").touch()
    # An HTTP error must fail the block, though the manual's curl lines do not ask for that.
    (folder / ".curlrc").write_text("fail-with-body\nshow-error\n")
    for name in [name for name in os.environ if name.startswith("LDA_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LDA_DATA_DIR", str(folder / "data"))
    monkeypatch.setenv("SHELL_STATE", str(folder / "shell-state"))
    monkeypatch.setenv("CURL_HOME", str(folder))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(folder / "work")

    with ExitStack() as stack:
        needs_server = any(ADDRESS in block.content for block in blocks)
        address = stack.enter_context(Server(folder)).url if needs_server else ADDRESS
        namespace = {"__name__": "__main__"}
        for block in blocks:
            code, line = block.content.replace(ADDRESS, address), block.map[0] + 1
            if block.info == "python":
                exec(compile("\n" * line + code, str(page), "exec"), namespace)
            else:
                shell = subprocess.run(
                    ["bash", "-c", SHELL.format(block=code)], capture_output=True, text=True
                )
                assert shell.returncode == 0, f"{page.name}:{line}\n{code}\n{shell.stdout}\n{shell.stderr}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if runnable_blocks(page)], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    run_page(page, tmp_path, monkeypatch)


@every_page
def test_no_block_is_left_out_by_accident(manual_page):
    kinds = {token.info for token in tokens(manual_page) if token.type in ("fence", "code_block")}
    assert kinds <= {"sh", "python", "console", "json", "text"}


def test_the_readme_trains_scores_and_infers(tmp_path, monkeypatch):
    """Its `console` blocks mix these commands with those that install and serve."""
    typed = "".join(token.content for token in tokens(ROOT / "README.md") if token.info == "console")
    commands = re.findall(r"^\$ ((?:curl|lda-service (?!serve)).*)", typed.replace("\\\n", ""), re.MULTILINE)
    write_tickets(tmp_path / "tickets.csv", tickets("billing", "shipping", "login"))
    workbook = Workbook()
    for cell in ("text", "Please refund my invoice"):
        workbook.active.append([cell])
    workbook.save(tmp_path / "new-tickets.xlsx")
    # curl goes last, so that the trained model stands in for the demo's.
    commands.sort(key=lambda command: command.startswith("curl"))
    page = tmp_path / "page.md"
    page.write_text("\n".join(["```sh", "cd ..", *commands[:-1], f"{commands[-1]} > answer.json", "```"]))
    run_page(page, tmp_path, monkeypatch)

    assert "invoice" in (tmp_path / "scored.csv").read_text()
    assert "topic_key" in (tmp_path / "answer.json").read_text()


def test_an_http_error_fails_its_block(server, tmp_path, monkeypatch):
    page = tmp_path / "page.md"
    page.write_text(
        f"```sh\nURL={server.url}\ncurl -s $URL/health/live\n```\n"
        "```sh\ncurl -s $URL/models/absent | cat\ntrue\n```\n"
    )
    with pytest.raises(AssertionError, match=r"(?s)page\.md:5.*error: 404"):
        run_page(page, tmp_path, monkeypatch)
