import os
import subprocess
import sys

PROGRAM = """
import logging
from lda_engine.kernels.compiler import kernel
from inlined import number

@kernel
def answer():
    return number()

logging.basicConfig(level="INFO")
print(answer(), len(answer.stats.cache_hits))
"""


def test_machine_code_is_reused_until_what_it_inlines_changes_or_its_file_is_damaged(tmp_path):
    def write_inlined(number):
        source = f"from lda_engine.kernels.compiler import inline\n@inline\ndef number(): return {number}"
        (tmp_path / "inlined.py").write_text(source)

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", tmp_path / "program.py"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        answer, n_reused = map(int, done.stdout.split())
        assert ("Compiling the kernels" in done.stderr) == (n_reused == 0)
        return answer, n_reused

    (tmp_path / "program.py").write_text(PROGRAM)
    write_inlined(1)
    assert run() == (1, 0)

    write_inlined(2)
    assert run() == (2, 0)

    (file,) = (tmp_path / "cache").rglob("*.nbc")
    code = file.read_bytes()
    file.write_bytes(code[:100] + bytes(20) + code[120:])
    assert run() == (2, 0)
    assert run() == (2, 1)
