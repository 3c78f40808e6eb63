"""Counts unrolled into tokens, in the order in which the sampler visits them."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.kernels.compiler import kernel
from lda_engine.kernels.gibbs import Tokens

_MIXED_DOCUMENTS = 256
"""Tokens are shuffled within runs of this many documents: neighbours then rarely share a document,
which lets the sampler draw them together, and the run's rows still fit the cache."""


@kernel
def count_blocks(
    counts: Counts, document_part: NDArray[np.int64], word_part: NDArray[np.int64], sizes: NDArray[np.int64]
) -> None:
    """Add a shard's tokens to `sizes`, by part of the documents and part of the words."""
    for d in range(len(counts.indptr) - 1):
        for i in range(counts.indptr[d], counts.indptr[d + 1]):
            sizes[document_part[d], word_part[counts.indices[i]]] += int(counts.data[i])


@kernel
def place_tokens(
    counts: Counts,
    first_document: int,
    document_part: NDArray[np.int64],
    word_part: NDArray[np.int64],
    ends: NDArray[np.int64],
    uniform: NDArray[np.float32],
    tokens: Tokens,
) -> None:
    """Append a shard's tokens to their blocks, which end at `ends` so far. Uses one `uniform` a token."""
    run_starts, placed = ends.copy(), 0
    for d in range(len(counts.indptr) - 1):
        if d % _MIXED_DOCUMENTS == 0:
            run_starts = ends.copy()
        for i in range(counts.indptr[d], counts.indptr[d + 1]):
            block = document_part[d], word_part[counts.indices[i]]
            for _ in range(int(counts.data[i])):
                end = ends[block]
                spot = run_starts[block] + int(uniform[placed] * (end + 1 - run_starts[block]))
                tokens.documents[end], tokens.words[end] = tokens.documents[spot], tokens.words[spot]
                tokens.documents[spot], tokens.words[spot] = first_document + d, counts.indices[i]
                ends[block] += 1
                placed += 1
