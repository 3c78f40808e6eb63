"""Collapsed Gibbs sampling (Griffiths & Steyvers 2004): laying out tokens, redrawing them, and scoring.

For a token of word w in document d, with the token itself taken out of the counts:

    p = (word_topic[w] + eta) * (document_topic[d] + alpha) / (topic_totals + V * eta)
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.kernels.compiler import inline, kernel
from lda_engine.kernels.simd import (
    LANES,
    Pointer,
    advance,
    aligned_zeros,
    count_below,
    fma,
    last_lane,
    load,
    padded,
    pointer,
    prefetch,
    running_sum,
    splat,
    store,
    total,
)
from lda_engine.kernels.special import digamma
from lda_engine.kernels.table import Table, pad_alpha

BATCH = 16
"""Tokens drawn together. Their latencies overlap, which one token after another does not allow."""

_MIXED_DOCUMENTS = 256
"""Tokens are shuffled within runs of this many documents: neighbours then rarely share a document,
which lets the sampler draw them together, and the run's rows still fit the cache."""

_ROWS_IN_FLOAT32 = 64  # a longer sum would lose digits, so it is carried on in float64


class Tokens(NamedTuple):
    documents: NDArray[np.int32]
    words: NDArray[np.int32]
    topics: NDArray[np.int16]


class Tables(NamedTuple):
    """Counts of the current assignment, and the priors."""

    document_topic: Table
    word_topic: Table
    alpha: NDArray[np.float32]
    eta: float
    n_topics: int

    @classmethod
    def of(cls, document_topic: Table, word_topic: Table, alpha: NDArray[np.float64], eta: float) -> Self:
        return cls(document_topic, word_topic, pad_alpha(alpha), eta, len(alpha))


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


@inline
def _uniform(seed: np.uint64, index: int) -> np.float32:
    """Number `index` of the SplitMix64 stream `seed`, in (0, 1)."""
    bits = seed + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (np.float32(np.int32(bits >> np.uint64(41))) + np.float32(0.5)) * np.float32(2.0**-23)


def allocate_scratch(n_topics: int) -> NDArray[np.float32]:
    return aligned_zeros((1 + BATCH) * padded(n_topics) + BATCH * LANES + BATCH)


def unrolling(n_topics: int) -> tuple[int, ...]:
    """`sample`'s last argument. A tuple's length is part of its type, so short rows get unrolled code."""
    return (0,) * (padded(n_topics) // LANES) if n_topics <= 8 * LANES else ()


@inline
def _count(
    tokens: Tokens, first: int, size: int, tables: Tables, height: int, totals: Pointer, sign: int
) -> None:
    documents, words = pointer(tokens.documents, first), pointer(tokens.words, first)
    by_document, by_word = pointer(tables.document_topic, 0), pointer(tables.word_topic, 0)
    topics, one = pointer(tokens.topics, first), np.float32(sign)
    for j in range(size):
        topic = topics[j]
        by_document[documents[j] * height + topic] += one
        by_word[words[j] * height + topic] += one
        totals[topic] += sign


@kernel
def sample(
    tokens: Tokens,
    start: int,
    stop: int,
    tables: Tables,
    totals: NDArray[np.float64],
    lag: int,
    seed: np.uint64,
    scratch: NDArray[np.float32],
    unrolled: tuple[int, ...],
) -> None:
    """Redraw the topics of tokens `start` to `stop`, and keep `tables` and `totals` in step.

    A draw may miss the last `lag` - 1 changes to `totals`, and it does not see the other tokens of its
    batch. With a lag of 1 the sampler is exact.
    """
    height = len(unrolled) * LANES if len(unrolled) > 0 else tables.word_topic.shape[1]
    n_topics, n_vectors, eta_sum = tables.n_topics, height // LANES, len(tables.word_topic) * tables.eta
    documents, words = pointer(tokens.documents, 0), pointer(tokens.words, 0)
    by_document, by_word = pointer(tables.document_topic, 0), pointer(tables.word_topic, 0)
    alpha, eta = pointer(tables.alpha, 0), np.float32(tables.eta)
    inverse, running = pointer(scratch, 0), pointer(scratch, height)
    thresholds = advance(running, BATCH * height)
    uniform = advance(thresholds, BATCH * LANES)
    # Outcomes are ranked lane by lane. A spare lane is reached only by rounding.
    topic_at = np.empty(height + 1, np.int16)
    for rank in range(height + 1):
        topic_at[rank] = min(rank % n_vectors * LANES + rank // n_vectors, n_topics - 1)
    batch, renew_at = min(lag, BATCH), start
    for first in range(start, stop, batch):
        size = min(batch, stop - first)
        _count(tokens, first, size, tables, height, pointer(totals, 0), -1)
        for j in range(BATCH):
            uniform[j] = _uniform(seed, first + j)
        if first >= renew_at:
            for k in range(n_topics):
                inverse[k] = np.float32(1) / np.float32(max(totals[k], 0.0) + eta_sum)
            renew_at = first + lag
        skip = BATCH if first + 2 * BATCH <= stop else 0
        for j in range(size):
            i = first + j
            document, word = advance(by_document, documents[i] * height), advance(by_word, words[i] * height)
            next_document = advance(by_document, documents[i + skip] * height)
            next_word = advance(by_word, words[i + skip] * height)
            sums = splat(0.0)
            for vector in range(n_vectors):
                k = vector * LANES
                prefetch(next_word, k)
                prefetch(next_document, k)
                sums = fma((load(word, k) + eta) * load(inverse, k), load(document, k) + load(alpha, k), sums)
                store(running, j * height + k, sums)
        for j in range(size):
            sums = load(running, (j + 1) * height - LANES)
            lanes = running_sum(sums)
            store(thresholds, j * LANES, fma(last_lane(lanes), splat(uniform[j]), sums - lanes))
        topics = pointer(tokens.topics, first)
        for j in range(size):
            threshold, rank = load(thresholds, j * LANES), 0
            for vector in range(n_vectors):
                rank += count_below(load(running, j * height + vector * LANES), threshold)
            topics[j] = topic_at[np.uint64(rank)]
        _count(tokens, first, size, tables, height, pointer(totals, 0), 1)


@kernel
def count_assignment(tokens: Tokens, tables: Tables) -> None:
    for i in range(len(tokens.topics)):
        tables.document_topic[tokens.documents[i], tokens.topics[i]] += 1
        tables.word_topic[tokens.words[i], tokens.topics[i]] += 1


@kernel
def log_likelihood(
    tokens: Tokens, start: int, stop: int, tables: Tables, inverse: NDArray[np.float32]
) -> float:
    """The sum over tokens of log((document_topic + alpha) @ beta); `inverse` holds beta's denominators."""
    height = len(inverse)
    alpha, eta = pointer(tables.alpha, 0), np.float32(tables.eta)
    result, product = 0.0, 1.0
    for i in range(start, stop):
        document = pointer(tables.document_topic, tokens.documents[i] * height)
        word = pointer(tables.word_topic, tokens.words[i] * height)
        sums = splat(0.0)
        for k in range(0, height, LANES):
            beta = (load(word, k) + eta) * load(pointer(inverse, 0), k)
            sums = fma(beta, load(document, k) + load(alpha, k), sums)
        product *= total(sums)
        if i % 8 == 0:
            result, product = result + math.log(product), 1.0
    return result + math.log(product)


@kernel
def _digamma_gains(table: Table, prior: NDArray[np.float32]) -> NDArray[np.float64]:
    """(digamma(table + prior) - digamma(prior)).sum(axis=0): the sums in Minka's fixed point."""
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


def alpha_gains(tables: Tables) -> NDArray[np.float64]:
    return _digamma_gains(tables.document_topic, tables.alpha)[: tables.n_topics]


def eta_gain(tables: Tables) -> float:
    return float(_digamma_gains(tables.word_topic, np.full_like(tables.alpha, tables.eta)).sum())
