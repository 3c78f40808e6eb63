"""The first `lda-service train` after an install, which compiles the kernels, beside the second.

python -m benchmarks.first_run corpus.txt --beside ../older-checkout
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def python_of(checkout: Path) -> str:
    own = checkout.resolve() / ".venv/bin/python"
    return str(own) if own.exists() else sys.executable


def two_runs(checkout: Path, corpus: Path) -> list[float]:
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        settings = {"NUMBA_CACHE_DIR": f"{folder}/kernels", "LDA_DATA_DIR": f"{folder}/data"}
        for name in ("first", "second"):
            command = [python_of(checkout), "-m", "service", "train", corpus, "--output", f"{folder}/{name}"]
            began = time.perf_counter()
            subprocess.run(command, cwd=checkout, env=os.environ | settings, check=True, capture_output=True)
            seconds.append(time.perf_counter() - began)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a file of documents")
    parser.add_argument("--beside", type=Path, nargs="*", default=[], help="other checkouts to time")
    parser.add_argument("--rounds", type=int, default=3, help="taken in turns; the median counts")
    args = parser.parse_args()
    checkouts, corpus = (Path(__file__).parent.parent, *args.beside), args.corpus.resolve()
    # The first round only lets Python compile its own modules.
    _, *rounds = ([two_runs(each, corpus) for each in checkouts] for _ in range(1 + args.rounds))
    for checkout, (first, second) in zip(checkouts, np.median(rounds, axis=0), strict=True):
        print(f"{checkout}: {first:.1f} s, then {second:.1f} s; {first - second:.1f} s of compiling")


if __name__ == "__main__":
    main()
