"""How long `.ci/run` takes on a clean clone of each commit, and how much of that is each run of the tests.

    python -m benchmarks.checks HEAD OLDER_COMMIT

Downloads count, unless the package caches already have them.
"""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("commits", nargs="+")
    for commit in parser.parse_args().commits:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["git", "clone", "--quiet", Path(__file__).parent.parent, folder], check=True)
            subprocess.run(["git", "switch", "--quiet", "--detach", commit], cwd=folder, check=True)
            began = time.perf_counter()
            run = subprocess.run([".ci/run"], cwd=folder, capture_output=True, text=True, check=False)
            seconds = time.perf_counter() - began
        if run.returncode:
            print(run.stdout, run.stderr)
        tests = "; ".join(re.findall(r"^=+ (.* in [\d.]+s)", run.stdout, re.MULTILINE))
        print(f"{commit}: exit status {run.returncode} after {seconds:.0f} s. {tests}", flush=True)


if __name__ == "__main__":
    main()
