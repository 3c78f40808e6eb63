"""The sampler's tokens in blocks, and how threads share a sweep over them.

Documents and words are each cut into P parts. Blocks that share neither can be swept at the same time
(Yan, Xu & Qi 2009), so a sweep has P turns of P blocks. Threads take these in order, and a block waits only
for the two of the turn before that had its documents and its words. The result is that of one thread.
"""

from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.kernels.compiler import inline, kernel
from lda_engine.kernels.simd import atomic_add, pointer

_sleep = types.ExternalFunction("usleep", types.int32(types.uint32))
_LOOKS_BEFORE_SLEEPING = 20_000  # about a block's time. Past that, the other thread has lost its core


class Tokens(NamedTuple):
    documents: NDArray[np.int32]
    words: NDArray[np.int32]
    topics: NDArray[np.int16]


class Sweep(NamedTuple):
    """What the threads of one sweep share."""

    bounds: NDArray[np.int64]
    """Of the tokens of each block, by part of the documents and then part of the words."""
    done: NDArray[np.int64]
    """Zeros: a flag for each block in the order of the turns, and last the number of blocks taken."""
    totals: NDArray[np.float64]
    """Each topic's tokens, in a row for each part of the words, which misses the other parts' changes."""
    alpha: NDArray[np.float32]
    eta: float
    n_topics: int
    seed: np.uint64


@inline
def next_block(sweep: Sweep, finished: int) -> tuple[int, int, int]:
    """Hand in the block `finished`, or none for -1. Returns the next one, or -1, and its tokens' bounds."""
    n_parts, done = len(sweep.totals), sweep.done
    if finished >= 0:
        atomic_add(pointer(done, finished), 1)
    number = atomic_add(pointer(done, n_parts * n_parts), 1)
    turn, words = number // n_parts, number % n_parts
    if turn >= n_parts:
        return -1, 0, 0
    for part in range(words, words + 2 if turn else 0):
        looks = 0
        while not atomic_add(pointer(done, (turn - 1) * n_parts + part % n_parts), 0):
            looks += 1
            if looks > _LOOKS_BEFORE_SLEEPING:
                _sleep(np.uint32(20))
    block = (words + turn) % n_parts * n_parts + words
    return number, sweep.bounds[block], sweep.bounds[block + 1]


@inline
def uniform(seed: np.uint64, index: int) -> np.float32:
    """Number `index` of the SplitMix64 stream `seed`, in (0, 1)."""
    bits = seed + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (np.float32(np.int32(bits >> np.uint64(41))) + np.float32(0.5)) * np.float32(2.0**-23)


@kernel
def count_blocks(
    counts: Counts, first_block: NDArray[np.int64], word_part: NDArray[np.int64], sizes: NDArray[np.int64]
) -> None:
    """Add a shard's tokens to `sizes`. A block is a document's `first_block` plus a `word_part`."""
    for d in range(len(counts.indptr) - 1):
        for i in range(counts.indptr[d], counts.indptr[d + 1]):
            sizes[first_block[d] + word_part[counts.indices[i]]] += int(counts.data[i])


@kernel
def place_tokens(
    counts: Counts,
    first_document: int,
    first_block: NDArray[np.int64],
    word_part: NDArray[np.int64],
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    most_mixed: int,
    seed: np.uint64,
    tokens: Tokens,
) -> None:
    """Append a shard's tokens to their blocks, from `starts` on. `ends` comes as a copy of those.

    Each swaps places with one of the last `most_mixed` of its block, which is 1 to keep them in order.
    """
    for d in range(len(counts.indptr) - 1):
        for i in range(counts.indptr[d], counts.indptr[d + 1]):
            block = first_block[d] + word_part[counts.indices[i]]
            for _ in range(int(counts.data[i])):
                end = ends[block]
                spot = end - int(uniform(seed, end) * ((end - starts[block]) % most_mixed + 1))
                tokens.documents[end], tokens.words[end] = tokens.documents[spot], tokens.words[spot]
                tokens.documents[spot], tokens.words[spot] = first_document + d, counts.indices[i]
                ends[block] += 1
