"""The E-step of training over one shard, on threads."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.kernels.expectation import Posterior, add_expected_counts, solve_documents
from lda_engine.kernels.simd import aligned_zeros
from lda_engine.kernels.table import Topics
from lda_engine.kernels.workspaces import longest_row, workspace_for
from lda_engine.threads import available_cores, run_tasks, split_documents


@dataclass
class Statistics:
    expected: NDArray[np.float32]
    log_theta: NDArray[np.float64]
    bound: float
    gamma: NDArray[np.float32]


def expect(counts: Counts, topics: Topics, rounds: int, n_threads: int | None) -> Statistics:
    n_words, height = topics.table.shape
    n_documents = counts.n_documents
    posterior = Posterior(
        aligned_zeros(n_documents, height), aligned_zeros(n_documents, height), np.empty_like(counts.data)
    )
    n_tasks = max(1, min(len(counts.data) * height // 500_000, n_documents))
    bounds = split_documents(counts, n_tasks)
    log_theta, bound = np.zeros((n_tasks, topics.n_topics)), np.zeros((n_tasks, 2))

    def solve(part: int) -> None:
        start, stop = bounds[part : part + 2]
        workspace = workspace_for(topics.n_topics, longest_row(counts.indptr, start, stop))
        bound[part] = solve_documents(
            counts, start, stop, topics, rounds, workspace, posterior, log_theta[part]
        )

    run_tasks(solve, n_tasks, n_threads)
    expected = aligned_zeros(n_words, height)
    n = n_threads or available_cores()
    run_tasks(
        lambda p: add_expected_counts(
            counts, posterior, topics.table, n_words * p // n, n_words * (p + 1) // n, expected
        ),
        n,
        n,
    )
    return Statistics(expected, log_theta.sum(axis=0), bound[:, 0].sum(), posterior.gamma)
