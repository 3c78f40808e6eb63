"""Each trainer on a corpus and on ten copies of it: the time of an iteration, and peak memory.

    python -m benchmarks.scaling corpus.txt --topics 50

Each run has its own process. Memory is that process's peak, its copy of the counts included.
"""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.workload import load_workload, parser_for
from lda_engine.counts import Counts
from lda_engine.fitting import Algorithm, FitOptions, fit

ITERATIONS: dict[Algorithm, int] = {"vem": 6, "gibbs": 80, "online": 4}


def measure(counts: Counts, copies: int, n_words: int, options: FitOptions) -> tuple[float, float]:
    shards = [Counts(*(array.copy() for array in counts)) for _ in range(copies)]
    history = fit(shards, n_words, options).history
    seconds = np.diff([record.seconds for record in history]) / np.diff(
        [record.iteration for record in history]
    )
    # Linux's own figure: `getrusage` would count the parent's peak as well.
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return float(np.median(seconds)), int(peak[1]) * 1024 / 1e6


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--copies", type=int, default=10)
    args = parser.parse_args()
    work = load_workload(args)
    counts = Counts.from_sparse(work.train)
    print(work)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for algorithm, max_iter in ITERATIONS.items():
            options = FitOptions(n_topics=work.n_topics, algorithm=algorithm, max_iter=max_iter, tol=0)
            (small, _), (large, peak) = (
                pool.submit(measure, counts, copies, work.train.shape[1], options).result()
                for copies in (1, args.copies)
            )
            print(f"{algorithm:<8}{small:.3f} s, {large:.3f} s a step: {large / small:.1f}x, {peak:.0f} MB")


if __name__ == "__main__":
    main()
