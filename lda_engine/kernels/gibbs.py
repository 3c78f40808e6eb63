"""Collapsed Gibbs sampling (Griffiths & Steyvers 2004) over a run of tokens.

For a token of word w in document d, with the token itself taken out of the counts:

    p = (word_topic[w] + eta) * (document_topic[d] + alpha) / (topic_totals + V * eta)
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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
    pointer,
    prefetch,
    running_sum,
    splat,
    store,
    total,
)

BATCH = 16
"""Tokens drawn together. Their latencies overlap, which one token after another does not allow."""


class Tokens(NamedTuple):
    documents: NDArray[np.int32]
    words: NDArray[np.int32]
    topics: NDArray[np.int16]


class Tables(NamedTuple):
    """Counts of the current assignment, a padded row each, and the priors."""

    document_topic: NDArray[np.float32]
    word_topic: NDArray[np.float32]
    alpha: NDArray[np.float32]
    eta: float
    n_topics: int


@inline
def _uniform(seed: np.uint64, index: int) -> np.float32:
    """Number `index` of the SplitMix64 stream `seed`, in (0, 1)."""
    bits = seed + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (np.float32(np.int32(bits >> np.uint64(41))) + np.float32(0.5)) * np.float32(2.0**-23)


def allocate_scratch(height: int) -> NDArray[np.float32]:
    return aligned_zeros((1 + BATCH) * height + BATCH * LANES + BATCH)


def unrolling(height: int) -> tuple[int, ...]:
    """`sample`'s last argument. A tuple's length is part of its type, so short rows get unrolled code."""
    return (0,) * (height // LANES) if height <= 8 * LANES else ()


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
