"""The manual's `sh` and `python` blocks run, in order, as a reader would run them."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.docs.pages import PAGES, tokens
from tests.support.server import Server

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


def test_an_http_error_fails_its_block(server, tmp_path, monkeypatch):
    page = tmp_path / "page.md"
    page.write_text(
        f"```sh\nURL={server.url}\ncurl -s $URL/health/live\n```\n"
        "```sh\ncurl -s $URL/models/absent | cat\ntrue\n```\n"
    )
    with pytest.raises(AssertionError, match=r"(?s)page\.md:5.*error: 404"):
        run_page(page, tmp_path, monkeypatch)
