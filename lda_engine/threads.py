"""Running GIL-free kernels on several cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np

from lda_engine.counts import Counts

Item = TypeVar("Item")
Result = TypeVar("Result")

CELLS_PER_TASK = 500_000
"""(word, topic) pairs in a task: enough to be worth waking a thread for."""
_WORDS_PER_DOCUMENT = 16  # its fixed cost, counted in words, so that a run of tiny documents is not free
_MOST_AHEAD = 4  # each holds its result in memory, and the one thread that takes them could use no more


@cache
def available_cores() -> int:
    """The cores that this process may use, a container's CPU quota included."""
    from joblib import cpu_count

    return int(cpu_count())


@cache
def _pool() -> ThreadPoolExecutor:
    # Threads start on demand, so the bound only has to be generous.
    return ThreadPoolExecutor(256, thread_name_prefix="lda-kernel")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def run_tasks(task: Callable[[int], Result], n_tasks: int, n_threads: int | None) -> list[Result]:
    """`task` of each number below `n_tasks`, called on the caller's thread and `n_threads` - 1 others."""
    waiting, results = iter(range(n_tasks)), dict[int, Result]()

    def work() -> None:
        for number in waiting:
            results[number] = task(number)

    n_helpers = min(n_threads or available_cores(), n_tasks) - 1
    helpers = [_pool().submit(work) for _ in range(n_helpers)]
    try:
        work()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[number] for number in range(n_tasks)]


def run_ahead(
    task: Callable[[Item], Result], items: Iterable[Item], n_threads: int | None
) -> Iterator[Result]:
    """`map`, in which other threads work on the next few items while the caller uses a result."""
    if not (n_helpers := min((n_threads or available_cores()) - 1, _MOST_AHEAD)):
        yield from map(task, items)
        return
    running = deque[Future[Result]]()
    for item in items:
        running.append(_pool().submit(task, item))
        if len(running) > n_helpers:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def run_on_documents(
    task: Callable[[int, int], Result], counts: Counts, cells_a_word: int, n_threads: int | None
) -> list[Result]:
    """`task` of the bounds of each run of documents.

    The runs follow the documents alone, so sums over them do not depend on the number of threads.
    """
    n_tasks = min(len(counts.data) * cells_a_word // CELLS_PER_TASK, counts.n_documents)
    if n_tasks < 2:
        return [task(0, counts.n_documents)]
    bounds = split_documents(counts, n_tasks)
    return run_tasks(lambda part: task(bounds[part], bounds[part + 1]), n_tasks, n_threads)


def split_documents(counts: Counts, n_parts: int) -> list[int]:
    """Bounds of `n_parts` runs of documents that are about equal work."""
    work = counts.indptr + _WORDS_PER_DOCUMENT * np.arange(len(counts.indptr))
    return np.searchsorted(work, np.linspace(0, work[-1], n_parts + 1)).tolist()  # type: ignore[no-any-return]
