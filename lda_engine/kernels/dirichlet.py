"""The sums in Minka's fixed point for a Dirichlet prior on counts."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.kernels.compiler import kernel
from lda_engine.kernels.simd import LANES, load, pointer, splat, store
from lda_engine.kernels.special import digamma

_ROWS_IN_FLOAT32 = 64


@kernel
def digamma_gains(table: NDArray[np.float32], prior: NDArray[np.float32]) -> NDArray[np.float64]:
    """(digamma(table + prior) - digamma(prior)).sum(axis=0), for padded rows."""
    n_rows, height = table.shape
    gains, partial = np.zeros(height), np.empty(LANES, np.float32)
    for first in range(0, n_rows, _ROWS_IN_FLOAT32):
        for k in range(0, height, LANES):
            offset = load(pointer(prior, 0), k)
            base, sums = digamma(offset), splat(0.0)
            for row in range(first, min(first + _ROWS_IN_FLOAT32, n_rows)):
                sums = sums + (digamma(load(pointer(table, row * height), k) + offset) - base)
            store(pointer(partial, 0), 0, sums)
            for lane in range(LANES):
                gains[k + lane] += partial[lane]
    return gains
