"""Linear support vector machines, one for each category against the rest, all fitted in one pass."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.kernels.compiler import kernel
from lda_engine.kernels.simd import (
    LANES,
    absolute,
    fma,
    largest,
    load,
    maximum,
    pointer,
    prefetch,
    splat,
    store,
)
from lda_engine.kernels.table import Table


@kernel
def widen_margins(
    sparse: Counts,
    dense: NDArray[np.float32],
    signs: Table,
    wanted: Table,
    costs: NDArray[np.float32],
    order: NDArray[np.intp],
    duals: Table,
    weights: Table,
) -> None:
    """One sweep of dual coordinate descent on the squared hinge loss (Hsieh et al. 2008).

    A document's features x are its row of `dense` and then of `sparse`; `weights` has a row for each.
    The loss is costs[d] * max(wanted[d] - signs[d] * (x @ weights), 0) ** 2.
    """
    height, width = weights.shape[1], dense.shape[1]
    first_rows, table = pointer(weights, 0), pointer(weights, width * height)
    features, values, last = pointer(sparse.indices, 0), pointer(sparse.data, 0), len(sparse.indices) - 1
    for d in order:
        first, stop, vector = sparse.indptr[d], sparse.indptr[d + 1], pointer(dense, d * width)
        slack = np.float32(0.5) / costs[d]
        curvature = slack
        for i in range(first, stop):
            curvature += values[i] * values[i]
        for j in range(width):
            curvature += vector[j] * vector[j]
        for k in range(0, height, LANES):
            # Two sums, so that each addition need not wait for the one before.
            even = odd = splat(0.0)
            for j in range(0, width, 2):
                even = fma(splat(vector[j]), load(first_rows, j * height + k), even)
                odd = fma(splat(vector[j + 1]), load(first_rows, (j + 1) * height + k), odd)
            for i in range(first, stop):
                prefetch(table, features[min(i + 8, last)] * height + k)
                even = fma(splat(values[i]), load(table, features[i] * height + k), even)
            sign, before = load(pointer(signs, d * height), k), load(pointer(duals, d * height), k)
            gradient = sign * (even + odd) - load(pointer(wanted, d * height), k) + before * slack
            after = maximum(before - gradient * (1 / curvature), splat(0.0))
            step = (after - before) * sign
            if largest(absolute(step)) == 0:
                continue
            store(pointer(duals, d * height), k, after)
            for j in range(width):
                at = j * height + k
                store(first_rows, at, fma(splat(vector[j]), step, load(first_rows, at)))
            for i in range(first, stop):
                at = features[i] * height + k
                store(table, at, fma(splat(values[i]), step, load(table, at)))
