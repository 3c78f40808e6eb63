"""The E-step of training, on threads, and the statistics that it leaves."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.kernels.document import workspace_for
from lda_engine.kernels.expectation import Posterior, add_responsibilities, solve_documents
from lda_engine.kernels.table import Table, Topics, as_matrix, one_hot, row_cells, zero_table
from lda_engine.threads import CELLS_PER_TASK, available_cores, run_tasks, split_documents
from lda_engine.training.words import damped

_DOCUMENT_CELLS = 2_000_000
"""Documents x topics held at a time, so that memory does not grow with a shard of short documents."""
_WATCHED_CELLS = 1_000_000
"""Gamma is kept, to judge convergence, for as many of the corpus's first documents as fit."""


class Piece(NamedTuple):
    """Consecutive documents, none empty, and the number of the first."""

    first: int
    counts: Counts


def pieces_of(shards: Iterable[Counts]) -> Iterator[Piece]:
    first = 0
    for shard in shards:
        counts = shard.without_empty()
        if counts.n_documents:
            yield Piece(first, counts)
        first += counts.n_documents


@dataclass(frozen=True)
class Statistics:
    counts: Table
    """Expected counts, by word."""
    log_theta: NDArray[np.float64]
    """The sum over documents of E[log theta]."""
    bound: float
    n_documents: int
    watched: dict[int, NDArray[np.float32]]
    """Runs of gamma, by the number of their first document."""

    def gamma(self) -> NDArray[np.float32]:
        return np.concatenate([self.watched[first] for first in sorted(self.watched)])


def add_up(parts: Iterable[Statistics]) -> Statistics:
    remaining = iter(parts)
    total, counts = next(remaining), None
    for part in remaining:
        counts = np.add(total.counts if counts is None else counts, part.counts, out=counts, dtype=np.float64)
        total = Statistics(
            part.counts,
            total.log_theta + part.log_theta,
            total.bound + part.bound,
            total.n_documents + part.n_documents,
            total.watched | part.watched,
        )
    return total if counts is None else replace(total, counts=counts.astype(np.float32))


def expect(
    piece: Piece, topics: Topics, rounds: int, n_threads: int | None, whole: bool = False
) -> Statistics:
    """With `whole`, all of a document's words, damped, count for its likeliest topic."""
    n_topics, cells = topics.n_topics, row_cells(topics.n_topics)
    sums, log_theta, bound, watched = zero_table(len(topics.table), n_topics), np.zeros(n_topics), 0.0, {}
    step = max(_DOCUMENT_CELLS // cells, 1)
    for first in range(0, piece.counts.n_documents, step):
        counts = piece.counts.rows(first, first + step)
        posterior, more_bound = _solve(counts, topics, rounds, n_threads, log_theta)
        bound += more_bound
        if whole:
            posterior = Posterior(
                posterior.gamma, one_hot(posterior.gamma.argmax(axis=1), n_topics), damped(counts).data
            )
        collect(counts, posterior, n_threads, sums)
        if (room := max(_WATCHED_CELLS // cells, 1) - piece.first - first) > 0:
            watched[piece.first + first] = as_matrix(posterior.gamma, n_topics)[:room].copy()
    if not whole:
        sums *= topics.table
    return Statistics(sums, log_theta, bound, piece.counts.n_documents, watched)


def _solve(
    counts: Counts, topics: Topics, rounds: int, n_threads: int | None, log_theta: NDArray[np.float64]
) -> tuple[Posterior, float]:
    shape, cells = (counts.n_documents, topics.n_topics), row_cells(topics.n_topics)
    posterior = Posterior(zero_table(*shape), zero_table(*shape), np.empty_like(counts.data))
    # The tasks follow the documents alone, so the sums do not depend on the number of threads.
    n_tasks = max(1, min(len(counts.data) * cells // CELLS_PER_TASK, counts.n_documents))
    limits = split_documents(counts, n_tasks)
    # Twice the width keeps threads off each other's cache lines.
    log_thetas = np.zeros((n_tasks, 2 * cells))

    def solve(part: int) -> float:
        start, stop = limits[part : part + 2]
        workspace = workspace_for(topics.table, counts, start, stop)
        return solve_documents(counts, start, stop, topics, rounds, workspace, posterior, log_thetas[part])

    bounds = run_tasks(solve, n_tasks, n_threads)
    log_theta += log_thetas[:, : topics.n_topics].sum(axis=0)
    return posterior, float(np.sum(bounds))


def collect(counts: Counts, posterior: Posterior, n_threads: int | None, sums: Table) -> None:
    """`add_responsibilities`, with a range of the words for each thread."""
    worthwhile = len(counts.data) * sums.shape[1] // CELLS_PER_TASK
    n_tasks = max(1, min(n_threads or available_cores(), worthwhile))
    some_words = np.sort(counts.indices[:: len(counts.indices) // 1000 + 1])
    limits = [0, *some_words[np.arange(1, n_tasks) * len(some_words) // n_tasks].tolist(), len(sums)]
    run_tasks(
        lambda part: add_responsibilities(counts, posterior, limits[part], limits[part + 1], sums),
        n_tasks,
        n_tasks,
    )
