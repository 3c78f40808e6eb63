import os
import subprocess
import sys

import pytest

PROGRAM = """
import logging
from lda_engine.kernels.compiler import kernel
from inlined import number

@kernel
def answer():
    return number()

logging.basicConfig(level="INFO")
print(answer())
"""


def write_program(folder, number, prelude=""):
    (folder / "program.py").write_text(prelude + PROGRAM)
    source = f"from lda_engine.kernels.compiler import inline\n@inline\ndef number(): return {number}"
    (folder / "inlined.py").write_text(source)


def run(folder, **settings):
    """The kernel's answer, and whether it came from the cache."""
    settings = {"NUMBA_CACHE_DIR": str(folder / "cache"), "NUMBA_DEBUG_CACHE": "1"} | settings
    command = [sys.executable, "-B", folder / "program.py"]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=True)
    reused = "data loaded" in done.stdout
    assert ("Compiling the kernels" in done.stderr) != reused
    return int(done.stdout.split()[-1]), reused


def test_machine_code_is_reused_until_what_it_inlines_changes_or_its_file_is_damaged(tmp_path):
    write_program(tmp_path, 1)
    assert run(tmp_path) == (1, False)

    write_program(tmp_path, 2)
    assert run(tmp_path) == (2, False)

    (file,) = (tmp_path / "cache").rglob("*.nbc")
    code = file.read_bytes()
    file.write_bytes(code[:100] + bytes(20) + code[120:])
    assert run(tmp_path) == (2, False)
    assert run(tmp_path) == (2, True)


@pytest.mark.parametrize("obstacle", ["full disk", "no folder"])
def test_a_kernel_runs_where_its_code_cannot_be_kept(obstacle, tmp_path):
    if obstacle == "full disk":
        write_program(tmp_path, 1, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))")
    else:
        write_program(tmp_path, 1)
        (tmp_path / "cache").touch()
    assert run(tmp_path, NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator") == (1, False)
    assert not list(tmp_path.rglob("*.nbc"))
