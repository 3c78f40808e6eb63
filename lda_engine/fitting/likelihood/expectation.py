"""The E-step of training, on threads, and the statistics that it leaves."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.fitting.history import WATCHED_CELLS
from lda_engine.fitting.likelihood import settings
from lda_engine.fitting.steps import collect
from lda_engine.kernels.document import workspace_for
from lda_engine.kernels.expectation import Posterior, solve_documents
from lda_engine.kernels.table import Table, Topics, as_matrix, row_cells, zero_table
from lda_engine.threads import run_on_documents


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


def expect(piece: Piece, topics: Topics, rounds: int, n_threads: int | None) -> Statistics:
    n_topics, cells = topics.n_topics, row_cells(topics.n_topics)
    sums, log_theta, bound, watched = zero_table(len(topics.table), n_topics), np.zeros(n_topics), 0.0, {}
    step = max(settings.DOCUMENT_CELLS // cells, 1)
    for first in range(0, piece.counts.n_documents, step):
        counts = piece.counts.rows(first, first + step)
        posterior, more_bound = _solve(counts, topics, rounds, n_threads, log_theta)
        bound += more_bound
        collect(counts, posterior, n_threads, sums)
        if (room := max(WATCHED_CELLS // cells, 1) - piece.first - first) > 0:
            watched[piece.first + first] = as_matrix(posterior.gamma, n_topics)[:room].copy()
    sums *= topics.table
    return Statistics(sums, log_theta, bound, piece.counts.n_documents, watched)


def _solve(
    counts: Counts, topics: Topics, rounds: int, n_threads: int | None, log_theta: NDArray[np.float64]
) -> tuple[Posterior, float]:
    shape, cells = (counts.n_documents, topics.n_topics), row_cells(topics.n_topics)
    posterior = Posterior(zero_table(*shape), zero_table(*shape), np.empty_like(counts.data))

    def solve(start: int, stop: int) -> tuple[float, NDArray[np.float64]]:
        workspace, sums = workspace_for(topics.table, counts, start, stop), np.zeros(topics.n_topics)
        return solve_documents(counts, start, stop, topics, rounds, workspace, posterior, sums), sums

    bounds, log_thetas = zip(*run_on_documents(solve, counts, cells, n_threads), strict=True)
    log_theta += np.sum(log_thetas, axis=0)
    return posterior, float(np.sum(bounds))
