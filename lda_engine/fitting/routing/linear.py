"""Weights that tell categories apart: support vector machines, with naive Bayes beside them."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.fitting.routing import settings
from lda_engine.fitting.routing.examples import Examples
from lda_engine.kernels.margins import widen_margins
from lda_engine.kernels.table import as_matrix, by_word, zero_table

_PROBE = 2000  # documents, on which the two kinds of score are brought to one scale


def widest_margins(
    sparse: Counts,
    n_sparse: int,
    dense: NDArray[np.float32],
    truth: NDArray[np.bool_],
    costs: NDArray[np.float32],
    head_start: NDArray[np.float32] | None = None,
) -> NDArray[np.float32]:
    """(dense and sparse features, categories). `truth` is documents x categories.

    Documents that cost 0 are left out. `head_start` has margins that they get from elsewhere.
    """
    (n_documents, n_categories), rows = truth.shape, np.flatnonzero(costs)
    signs = by_word(np.where(truth, np.float32(1), np.float32(-1)).T)
    wanted = np.abs(signs) if head_start is None else np.abs(signs) - signs * by_word(head_start.T)
    duals, weights = (
        zero_table(n_documents, n_categories),
        zero_table(dense.shape[1] + n_sparse, n_categories),
    )
    n_sweeps = settings.SWEEPS * np.clip(settings.FEW_SWEEPS_CELLS / (len(rows) * signs.shape[1] + 1), 1, 4)
    rng = np.random.default_rng(0)
    for _ in range(int(n_sweeps)):
        widen_margins(sparse, dense, signs, wanted, costs, rng.permutation(rows), duals, weights)
    return as_matrix(weights, n_categories)


def fit_weights(
    examples: Examples,
    truth: NDArray[np.bool_],
    trust: NDArray[np.float32],
    head_start: NDArray[np.float32] | None,
) -> NDArray[np.float32]:
    """`trust` is 1 for a labelled document, less for a guessed one, and 0 for one that is left out."""
    costs = trust * np.float32(settings.COST)
    weights = widest_margins(examples.sparse, examples.n_sparse, examples.dense, truth, costs, head_start)
    weights = np.ascontiguousarray(weights)
    if head_start is not None or truth.shape[1] == 1:  # counts of an update's documents would show only those
        return weights
    rows = np.flatnonzero(trust)
    members = Counts.from_sparse(truth[rows] * trust[rows, None]).to_sparse(truth.shape[1])
    counts = (members.T @ examples.sparse.take(rows).to_sparse(examples.n_sparse)).toarray("F").T
    totals = counts.sum(axis=0, dtype=np.float64)
    counts *= (totals.sum() / np.maximum(totals, 1e-6)).astype(np.float32)
    counts /= counts @ (totals / totals.sum()).astype(np.float32)[:, None] + np.float32(
        settings.COUNTING_DOUBT
    )
    counted = np.zeros_like(weights)
    evidence = np.log1p(counts, out=counted[examples.dense.shape[1] :])
    evidence -= evidence.mean(axis=1, keepdims=True)
    probe = rows[:: len(rows) // _PROBE + 1]
    spreads = [examples.margins(probe, each).std(axis=1).mean() for each in (weights, counted)]
    counted *= settings.COUNTING_WEIGHT * spreads[0] / max(spreads[1], 1e-6)
    return weights + counted
