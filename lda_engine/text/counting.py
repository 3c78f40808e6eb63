"""From a stream of word ids to each document's counts."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.kernels.compiler import kernel

DROPPED = -1
"""The id of what is no token: a stop word, a gap, the second half of a phrase."""

UNKNOWN = 2**31 - 1
"""An id for a token outside the vocabulary, as is any id past the vocabulary's end."""

ONCE = np.zeros(0, np.float32)
"""In place of weights: each id counts once."""


class Encoded(NamedTuple):
    """Documents as a model sees them."""

    counts: Counts
    n_tokens: NDArray[np.int64]
    """Tokens after the text pipeline."""
    n_known: NDArray[np.int64]
    """Those of them that are in the vocabulary."""


def count(
    ids: NDArray[np.int32], weights: NDArray[np.float32], ends: NDArray[np.int64], n_words: int
) -> Encoded:
    """`ends` holds the position in `ids` at which each document ends."""
    indptr = np.empty(len(ends) + 1, np.int64)
    n_tokens, n_known = np.empty(len(ends), np.int64), np.empty(len(ends), np.int64)
    indices, data = np.empty(len(ids), np.int32), np.empty(len(ids), np.float32)
    size = _count(ids, weights, ends, n_words, indptr, indices, data, n_tokens, n_known)
    return Encoded(Counts(indptr, indices[:size], data[:size]), n_tokens, n_known)


@kernel
def _count(
    ids: NDArray[np.int32],
    weights: NDArray[np.float32],
    ends: NDArray[np.int64],
    n_words: int,
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    data: NDArray[np.float32],
    n_tokens: NDArray[np.int64],
    n_known: NDArray[np.int64],
) -> int:
    # A bit for each word seen, and one for each 64 of those, yield the ids in order without a sort.
    seen = np.zeros(n_words // 64 + 1, np.int64)
    blocks = np.zeros(n_words // 4096 + 1, np.int64)
    totals = np.empty(n_words, np.int64)
    start = size = indptr[0] = 0
    for document in range(len(ends)):
        known = unknown = 0
        for at in range(start, ends[document]):
            word = np.int64(ids[at])
            weight = int(weights[at]) if len(weights) else 1
            if word >= n_words:
                unknown += weight
            elif word >= 0:
                known += weight
                totals[word] = weight + totals[word] * (seen[word >> 6] >> (word & 63) & 1)
                seen[word >> 6] |= 1 << (word & 63)
                blocks[word >> 12] |= 1 << (word >> 6 & 63)
        for group in range(len(blocks)):
            while blocks[group]:
                block = 64 * group + trailing_zeros(blocks[group])
                blocks[group] &= blocks[group] - 1
                bits, seen[block] = seen[block], 0
                while bits:
                    word = 64 * block + trailing_zeros(bits)
                    bits &= bits - 1
                    indices[size], data[size] = word, totals[word]
                    size += 1
        indptr[document + 1], n_tokens[document], n_known[document] = size, known + unknown, known
        start = ends[document]
    return size
