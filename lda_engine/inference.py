"""The E-step that serves every model."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.kernels.document import workspace_for
from lda_engine.kernels.e_step import infer_documents
from lda_engine.kernels.table import Table, pack_topics
from lda_engine.threads import run_on_documents

DEFAULT_TOL = 2e-5
"""A document is done when a round moves its theta by less than this, in L1.

It is tight because the approach is slow: the distance left is many times the last step.
"""

MAX_ROUNDS = 5000  # bounds the time of a document that never settles

SMALLEST_PROBABILITY = 1e-30
"""Stored probabilities are raised to this, so that no word is impossible and none is subnormal."""


def as_probabilities(weights: NDArray[np.floating]) -> NDArray[np.float32]:
    """Rows scaled to sum to 1, in the stored precision."""
    beta = np.empty(weights.shape, np.float32)
    np.divide(weights, weights.sum(axis=1, keepdims=True, dtype=np.float64), out=beta, casting="same_kind")
    return np.maximum(beta, SMALLEST_PROBABILITY, out=beta)


class EStep:
    """Gamma for documents under fixed topics. Thread-safe; a document's result depends on it alone."""

    def __init__(self, beta: NDArray[np.floating], alpha: NDArray[np.floating]) -> None:
        """`beta` is K x V, and its rows need not sum to 1; `alpha` has K values."""
        self._alpha = np.array(alpha, dtype=np.float64)
        self._topics = pack_topics(np.asarray(beta), self._alpha)

    @property
    def table(self) -> Table:
        return self._topics.table

    def __call__(
        self, counts: Counts, *, n_threads: int | None = None, tol: float = DEFAULT_TOL
    ) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Gamma (documents x K) and whether each document converged. Word ids must be below V."""
        topics, n_documents = self._topics, len(counts.indptr) - 1
        gamma = np.empty((n_documents, topics.n_topics))
        converged = np.empty(n_documents, np.bool_)

        def infer(start: int, stop: int) -> None:
            workspace = workspace_for(topics.table, counts, start, stop)
            infer_documents(
                counts, start, stop, topics, self._alpha, tol, MAX_ROUNDS, workspace, gamma, converged
            )

        run_on_documents(infer, counts, topics.table.shape[1], n_threads)
        return gamma, converged
