"""How long training takes to read a corpus, on one thread and on two, beside another checkout.

python -m benchmarks.reading newsgroups.jsonl.gz --beside ../older-checkout
"""

import argparse
import os
import subprocess
from pathlib import Path

import numpy as np

from benchmarks.first_run import python_of
from tests.support.server import ROOT

PROGRAM = """
import sys, time
from lda_engine import TrainOptions, read_documents, train

def stop_after_reading(progress):
    if progress.stage != "reading":
        raise InterruptedError

texts = [document.text for document in read_documents(sys.argv[1])]
for n_threads in 1, 1, 2:  # the first only warms up
    began = time.perf_counter()
    try:
        train(texts, TrainOptions(n_topics=2), n_threads=n_threads, progress=stop_after_reading)
    except InterruptedError:
        print(time.perf_counter() - began)
"""


def seconds(checkout: Path, corpus: Path) -> list[float]:
    command, env = [python_of(checkout), "-P", "-c", PROGRAM, corpus], {"PYTHONPATH": str(checkout)}
    return [*map(float, subprocess.check_output(command, env=os.environ | env).split()[1:])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--beside", type=Path, help="another checkout")
    parser.add_argument("--rounds", type=int, default=3, help="taken in turns; the median counts")
    args = parser.parse_args()
    checkouts = [ROOT, *filter(None, [args.beside])]
    rounds = [[seconds(checkout, args.corpus) for checkout in checkouts] for _ in range(args.rounds)]
    for checkout, (one, two) in zip(checkouts, np.median(rounds, axis=0), strict=True):
        print(f"{checkout.name}: {one:.2f} s on one thread, {two:.2f} s on two, {one / two:.2f} times sooner")


if __name__ == "__main__":
    main()
