"""Collapsed Gibbs sampling (Griffiths & Steyvers 2004) over full tables of counts, for few topics.

For a token of word w in document d, with the token itself taken out of the counts:

    p = (word_topic[w] + eta) * (document_topic[d] + alpha) / (topic_totals + V * eta)
"""

import math

import numpy as np
from numpy.typing import NDArray

from lda_engine.kernels.blocks import Sweep, Tokens, next_block, uniform
from lda_engine.kernels.compiler import inline, kernel
from lda_engine.kernels.simd import (
    LANES,
    Pointer,
    advance,
    aligned_zeros,
    count_below,
    fma,
    in_lane,
    last_lane,
    load,
    pointer,
    prefetch,
    running_sum,
    splat,
    store,
    total,
)
from lda_engine.kernels.special import digamma
from lda_engine.kernels.table import Table, zero_table

_BATCH = 16
"""Tokens drawn together. Their latencies overlap, which one token after another does not allow."""
_EXACT_BELOW_TOKENS = 20_000  # with few tokens, stale counts would matter, and speed does not
_LAG = 128  # tokens between renewals of 1 / totals, each of which costs K divisions
_LONGEST_UNROLLED = 8 * LANES
_ROWS_IN_FLOAT32 = 64  # a longer sum would lose digits, so it is carried on in float64


class FullCounts:
    """How many tokens of each document, and of each word, every topic has."""

    most_mixed = 2048
    """Tokens shuffled together: a batch rarely has two of a document, and their rows still fit the cache."""

    def __init__(self, tokens: Tokens, n_documents: int, n_topics: int, pseudo_counts: Table) -> None:
        """The words' counts begin at `pseudo_counts`, which are not copied."""
        self._tokens = tokens
        self.by_document, self.by_word = zero_table(n_documents, n_topics), pseudo_counts
        # Outcomes are ranked lane by lane. Only rounding reaches a spare lane, or the rank past the last.
        ranked = np.arange(self.by_word.shape[1]).reshape(-1, LANES).T
        self._topic_at = np.append(ranked, n_topics).clip(max=n_topics - 1).astype(np.int16)
        _count_assignment(tokens, self.by_document, self.by_word)

    def sample(self, sweep: Sweep) -> None:
        """Take part in a sweep, until it has no block left."""
        height = self.by_word.shape[1]
        lag = 1 if len(self._tokens.topics) < _EXACT_BELOW_TOKENS else _LAG
        scratch = aligned_zeros((1 + _BATCH) * height + _BATCH * LANES + _BATCH)
        # A tuple's length is part of its type, so short rows get unrolled code.
        unrolled = (0,) * (height // LANES) if height <= _LONGEST_UNROLLED else ()
        _sample(self._tokens, self.by_document, self.by_word, self._topic_at, sweep, lag, scratch, unrolled)

    def log_likelihood(
        self, start: int, stop: int, alpha: NDArray[np.float32], eta: float, inverse: NDArray[np.float32]
    ) -> float:
        """The sum over some tokens of log((document_topic + alpha) @ beta). `inverse` normalises beta."""
        return _log_likelihood(self._tokens, start, stop, self.by_document, self.by_word, alpha, eta, inverse)

    def gains(self, of_words: bool, start: int, stop: int, prior: NDArray[np.float32]) -> NDArray[np.float64]:
        """(digamma(rows + prior) - digamma(prior)).sum(axis=0): the sums in Minka's fixed point."""
        gains = np.zeros(len(prior))
        _add_gains((self.by_word if of_words else self.by_document)[start:stop], prior, gains)
        return gains

    def add_words(self, start: int, stop: int, table: Table) -> None:
        table[start:stop] += self.by_word[start:stop]


@inline
def _count(tokens: Tokens, first: int, size: int, rows: tuple[Pointer, ...], height: int, sign: int) -> None:
    documents, words = pointer(tokens.documents, first), pointer(tokens.words, first)
    topics, one = pointer(tokens.topics, first), np.float32(sign)
    by_document, by_word, totals = rows
    for j in range(size):
        topic = topics[j]
        by_document[documents[j] * height + topic] += one
        by_word[words[j] * height + topic] += one
        totals[topic] += sign


@kernel
def _sample(
    tokens: Tokens,
    document_topic: Table,
    word_topic: Table,
    topic_at: NDArray[np.int16],
    sweep: Sweep,
    lag: int,
    scratch: NDArray[np.float32],
    unrolled: tuple[int, ...],
) -> None:
    """A draw may miss the last `lag` - 1 changes to the totals, and it does not see the other tokens of its
    batch. With a lag of 1 the sampler is exact.
    """
    height = len(unrolled) * LANES if len(unrolled) > 0 else word_topic.shape[1]
    n_topics, n_vectors, eta_sum = sweep.n_topics, height // LANES, len(word_topic) * sweep.eta
    documents, words = pointer(tokens.documents, 0), pointer(tokens.words, 0)
    by_document, by_word = pointer(document_topic, 0), pointer(word_topic, 0)
    alpha, eta = pointer(sweep.alpha, 0), np.float32(sweep.eta)
    inverse, running = pointer(scratch, 0), pointer(scratch, height)
    thresholds = advance(running, _BATCH * height)
    uniforms = advance(thresholds, _BATCH * LANES)
    batch, block = min(lag, _BATCH), -1
    while True:
        block, start, stop = next_block(sweep, block)
        if block < 0:
            return
        totals, renew_at = pointer(sweep.totals, block % len(sweep.totals) * sweep.totals.shape[1]), start
        for first in range(start, stop, batch):
            size = min(batch, stop - first)
            _count(tokens, first, size, (by_document, by_word, totals), height, -1)
            for j in range(_BATCH):
                uniforms[j] = uniform(sweep.seed, first + j)
            if first >= renew_at:
                for k in range(n_topics):
                    inverse[k] = np.float32(1) / np.float32(max(totals[k], 0.0) + eta_sum)
                renew_at = first + lag
            skip = _BATCH if first + 2 * _BATCH <= stop else 0
            for j in range(size):
                i = first + j
                document = advance(by_document, documents[i] * height)
                word = advance(by_word, words[i] * height)
                next_document = advance(by_document, documents[i + skip] * height)
                next_word = advance(by_word, words[i + skip] * height)
                sums = splat(0.0)
                for vector in range(n_vectors):
                    k = vector * LANES
                    prefetch(next_word, k)
                    prefetch(next_document, k)
                    beta = (load(word, k) + eta) * load(inverse, k)
                    sums = fma(beta, load(document, k) + load(alpha, k), sums)
                    store(running, j * height + k, sums)
            for j in range(size):
                sums = load(running, (j + 1) * height - LANES)
                lanes = running_sum(sums)
                store(thresholds, j * LANES, fma(last_lane(lanes), splat(uniforms[j]), sums - lanes))
            topics = pointer(tokens.topics, first)
            for j in range(size):
                threshold, rank = load(thresholds, j * LANES), 0
                for vector in range(n_vectors):
                    rank += count_below(load(running, j * height + vector * LANES), threshold)
                topics[j] = topic_at[np.uint64(rank)]
            _count(tokens, first, size, (by_document, by_word, totals), height, 1)


@kernel
def _count_assignment(tokens: Tokens, document_topic: Table, word_topic: Table) -> None:
    for i in range(len(tokens.topics)):
        document_topic[tokens.documents[i], tokens.topics[i]] += 1
        word_topic[tokens.words[i], tokens.topics[i]] += 1


@kernel
def _log_likelihood(
    tokens: Tokens,
    start: int,
    stop: int,
    document_topic: Table,
    word_topic: Table,
    alpha: NDArray[np.float32],
    eta: float,
    inverse: NDArray[np.float32],
) -> float:
    height = len(inverse)
    result, product = 0.0, 1.0
    for i in range(start, stop):
        document = pointer(document_topic, tokens.documents[i] * height)
        word = pointer(word_topic, tokens.words[i] * height)
        sums = splat(0.0)
        for k in range(0, height, LANES):
            beta = (load(word, k) + eta) * load(pointer(inverse, 0), k)
            sums = fma(beta, load(document, k) + load(pointer(alpha, 0), k), sums)
        product *= total(sums)
        if i % 8 == 0:
            result, product = result + math.log(product), 1.0
    return result + math.log(product)


@kernel
def _add_gains(table: Table, prior: NDArray[np.float32], gains: NDArray[np.float64]) -> None:
    n_rows, height = table.shape
    for first in range(0, n_rows, _ROWS_IN_FLOAT32):
        for k in range(0, height, LANES):
            offset = load(pointer(prior, 0), k)
            base, sums = digamma(offset), splat(0.0)
            for row in range(first, min(first + _ROWS_IN_FLOAT32, n_rows)):
                sums = sums + (digamma(load(pointer(table, row * height), k) + offset) - base)
            for lane in range(LANES):
                gains[k + lane] += in_lane(sums, lane)
