"""How much of a job could run on many cores: the critical path's share of the work, stage by stage.

    python -m benchmarks.threads corpus.txt --topics 20 --cores 16

The job is cut into tasks as for that many cores, which are run one by one and timed. The critical path is
all the time outside tasks, plus what each set of tasks would take if each went to the first free core.
It leaves out what cores cost each other in memory traffic. Then the job is timed on one thread and on two.
"""

import argparse
import heapq
import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.routers import timed
from lda_engine import TrainOptions, read_documents, threads, train
from lda_engine.fitting.likelihood.chain import Chain


def span(seconds: list[float], n_cores: int) -> float:
    free_at = [0.0] * n_cores
    for task in seconds:
        heapq.heapreplace(free_at, free_at[0] + task)
    return max(free_at)


def profile(texts: list[str], options: TrainOptions, n_cores: int) -> tuple[Counter, Counter]:
    """Each stage's seconds, and those that the cores would save."""
    work, saved, stage, since, sweep = Counter(), Counter(), "reading", time.perf_counter(), Chain.sweep

    def enter(name):
        nonlocal stage, since
        work[stage] += time.perf_counter() - since
        stage, since = name, time.perf_counter()

    def one_by_one(task, n_tasks, n_threads):
        results, seconds = [], []
        for number in range(n_tasks):
            began, before = time.perf_counter(), saved[stage]
            results.append(task(number))
            seconds.append(time.perf_counter() - began - (saved[stage] - before))  # tasks may have tasks
        saved[stage] += sum(seconds) - span(seconds, n_threads or n_cores)
        return results

    def sweep_by_blocks(chain):
        # The sampler's threads share out the blocks themselves, so a block's time is taken from its tokens.
        _, seconds = timed(sweep, chain)
        sizes = np.diff(chain._bounds).reshape(chain._n_parts, -1)
        turns = (np.roll(sizes, -turn, axis=0).diagonal().tolist() for turn in range(len(sizes)))
        saved[stage] += seconds * (1 - sum(span(turn, n_cores) for turn in turns) / sizes.sum())

    with ExitStack() as stack:
        for module in list(sys.modules.values()):
            if (
                module.__name__.startswith("lda_engine.")
                and module is not threads
                and hasattr(module, "run_tasks")
            ):
                stack.enter_context(patch.object(module, "run_tasks", one_by_one))
        stack.enter_context(patch.object(Chain, "sweep", sweep_by_blocks))
        train(texts, options, n_threads=n_cores, progress=lambda progress: enter(progress.stage))
    enter("")
    return work, saved


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a file of documents")
    parser.add_argument("--topics", type=int, default=20)
    parser.add_argument("--cores", type=int, default=16)
    args = parser.parse_args()
    texts = [document.text for document in read_documents(args.corpus)]
    for chosen in ({}, {"fit_for": "likelihood"}, {"algorithm": "gibbs"}):
        options = TrainOptions(n_topics=args.topics, **chosen)
        train(texts[:200], options)  # Warm-up: imports and compilation.
        work, saved = profile(texts, options, args.cores)
        work["all"], saved["all"] = work.total(), saved.total()
        (one, alone), (two, together) = (
            timed(lambda n=n, o=options: train(texts, o, n_threads=n)) for n in (1, 2)
        )
        print(f"{chosen or 'defaults'}: {one.info.corpus.n_tokens:,} tokens")
        for stage, seconds in work.items():
            print(f"  {stage:<12}{seconds:>7.2f} s, {1 - saved[stage] / seconds:.0%} on the critical path")
        same = (one.beta == two.beta).all()
        print(f"  two threads are {alone / together:.2f} times sooner; the same model: {same}")


if __name__ == "__main__":
    main()
