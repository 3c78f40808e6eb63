"""Collapsed Gibbs sampling over lists of counts, for many topics (after Yao, Mimno & McCallum 2009).

With pull = (document_topic[d] + alpha) / (topic_totals + V * eta), a token of word w has

    p = word_topic[w] * pull + eta * pull

The first term is summed over the few topics that have the word. The sum of the second is kept up to date,
and only the few draws that fall into it look at every topic.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.kernels.blocks import Sweep, Tokens, next_block, uniform
from lda_engine.kernels.compiler import inline, kernel
from lda_engine.kernels.simd import (
    LANES,
    Pointer,
    Vector,
    advance,
    aligned_zeros,
    count_below,
    fma,
    in_lane,
    load,
    look_up,
    matches,
    padded,
    pointer,
    prefetch,
    running_sum,
    splat,
    store,
    total,
)
from lda_engine.kernels.special import digamma
from lda_engine.kernels.table import Table

_AHEAD = 4  # tokens: about as long as a word's list takes to arrive from memory


class Lists(NamedTuple):
    """For each row, the topics that have a count, in no order. Spare places have the topic K, and zero."""

    spans: NDArray[np.int64]
    """Rows x 2: where a row's list starts and stops. It has room for whole vectors."""
    topics: NDArray[np.int16]
    counts: NDArray[np.float32]


class SparseCounts:
    """As `FullCounts`, at a cost that hardly grows with the number of topics."""

    most_mixed = 1
    """A document's tokens stay together, since its counts are spread out once for them all."""

    def __init__(self, tokens: Tokens, n_documents: int, n_topics: int, pseudo_counts: Table) -> None:
        self._tokens, self._n_topics = tokens, n_topics
        self.by_document = self._lists(tokens.documents, np.zeros((n_documents, 0), np.float32))
        self.by_word = self._lists(tokens.words, pseudo_counts)

    def _lists(self, rows: NDArray[np.int32], pseudo_counts: Table) -> Lists:
        most = np.bincount(rows, minlength=len(pseudo_counts)) + np.count_nonzero(pseudo_counts, axis=1)
        room = (np.minimum(most, self._n_topics) // LANES + 1) * LANES
        starts, size = np.cumsum(room) - room, int(room.sum())
        lists = Lists(
            np.column_stack((starts, starts)), np.full(size, self._n_topics, np.int16), aligned_zeros(size)
        )
        _fill(lists, pseudo_counts, rows, self._tokens.topics)
        return lists

    def _scratch(self) -> NDArray[np.float32]:
        return aligned_zeros(7, padded(self._n_topics + 1))

    def sample(self, sweep: Sweep) -> None:
        _sample(self._tokens, self.by_document, self.by_word, sweep, self._scratch())

    def log_likelihood(
        self, start: int, stop: int, alpha: NDArray[np.float32], eta: float, inverse: NDArray[np.float32]
    ) -> float:
        scratch = self._scratch()
        scratch[:2, : len(alpha)] = alpha, inverse
        return _log_likelihood(self._tokens, start, stop, self.by_document, self.by_word, eta, scratch)

    def gains(self, of_words: bool, start: int, stop: int, prior: NDArray[np.float32]) -> NDArray[np.float64]:
        lists, gains = self.by_word if of_words else self.by_document, np.zeros(len(prior))
        _add_gains(lists, start, stop, np.append(prior, np.float32(1)), gains)
        return gains

    def add_words(self, start: int, stop: int, table: Table) -> None:
        _add_rows(self.by_word, start, stop, table)


class _Open(NamedTuple):
    """One document's counts, spread out over all the topics."""

    alpha: Pointer
    inverse: Pointer
    counts: Pointer
    pull: Pointer
    is_listed: Pointer
    listed: Pointer
    """The topics that may have a count."""
    running: Pointer


@inline
def _pointers(scratch: NDArray[np.float32]) -> _Open:
    first, size = pointer(scratch, 0), scratch.shape[1]
    return _Open(
        first,
        advance(first, size),
        advance(first, 2 * size),
        advance(first, 3 * size),
        advance(first, 4 * size),
        advance(first, 5 * size),
        advance(first, 6 * size),
    )


@inline
def _set(state: _Open, topic: int, count: np.float32) -> float:
    """Returns the change of the topic's pull."""
    before = state.pull[topic]
    state.counts[topic] = count
    state.pull[topic] = (count + state.alpha[topic]) * state.inverse[topic]
    return float(state.pull[topic] - before)


@inline
def _shift(state: _Open, totals: Pointer, eta_sum: float, topic: int, sign: np.float32) -> float:
    totals[topic] += sign
    state.inverse[topic] = np.float32(1) / np.float32(max(totals[topic], 0.0) + eta_sum)
    return _set(state, topic, state.counts[topic] + sign)


@inline
def _weigh(state: _Open, topics: Pointer, counts: Pointer, size: int, own: int) -> tuple[Vector, int]:
    """A word's counts, less one for the topic `own`, times the pull, summed by lane; and where `own` is."""
    sums = found = splat(0.0)
    places = running_sum(splat(1.0)) - 1.0
    at = 0
    while at < size:
        is_own = matches(topics, at, own)
        sums = fma(load(counts, at) - is_own, look_up(state.pull, topics, at), sums)
        store(state.running, at, sums)
        found, places = fma(is_own, places, found), places + LANES
        at += LANES
    return sums, int(total(found))


@inline
def _pick(state: _Open, sums: Vector, size: int, threshold: np.float32) -> int:
    """The place at which the running sums, taken lane by lane, pass the threshold."""
    ends = running_sum(sums)
    lane = min(count_below(ends, splat(threshold)), LANES - 1)
    threshold -= in_lane(ends - sums, lane)
    place = at = lane
    while at < size - LANES:
        place += LANES * (state.running[at] < threshold)
        at += LANES
    return place


@inline
def _place_of(topics: Pointer, size: int, topic: int) -> int:
    """Where a list has the topic, or else its first spare place."""
    for at in range(0, size, LANES):
        if count_below(splat(0.0), matches(topics, at, topic)):
            while topics[at] != topic:
                at += 1
            return at
    return size


@kernel
def _sample(
    tokens: Tokens, by_document: Lists, by_word: Lists, sweep: Sweep, scratch: NDArray[np.float32]
) -> None:
    state, n_topics, one = _pointers(scratch), sweep.n_topics, np.float32(1)
    eta, eta_sum = np.float32(sweep.eta), len(by_word.spans) * sweep.eta
    documents, words, assigned = pointer(tokens[0], 0), pointer(tokens[1], 0), pointer(tokens[2], 0)
    spans, block = pointer(by_word.spans, 0), -1
    while True:
        block, i, stop = next_block(sweep, block)
        if block < 0:
            return
        totals, all_pull = pointer(sweep.totals, block % len(sweep.totals) * sweep.totals.shape[1]), 0.0
        for k in range(n_topics):
            state.alpha[k] = pointer(sweep.alpha, 0)[k]
            state.inverse[k] = one / np.float32(max(totals[k], 0.0) + eta_sum)
            state.pull[k] = state.alpha[k] * state.inverse[k]
        for k in range(n_topics):
            all_pull += state.pull[k]
        while i < stop:
            document = documents[i]
            span = pointer(by_document.spans, 2 * document)
            own_topics = pointer(by_document.topics, span[0])
            own_counts = pointer(by_document.counts, span[0])
            n_listed = span[1] - span[0]
            for at in range(n_listed):
                topic = own_topics[at]
                state.listed[at], state.is_listed[topic] = topic, one
                all_pull += _set(state, topic, own_counts[at])
                own_topics[at], own_counts[at] = n_topics, 0
            while i < stop and documents[i] == document:
                ahead = spans[2 * words[min(i + _AHEAD, stop - 1)]]
                prefetch(pointer(by_word.counts, ahead), 0)
                prefetch(pointer(by_word.topics, ahead), 0)
                word, old = 2 * words[i], assigned[i]
                start, size = spans[word], spans[word + 1] - spans[word]
                topics, counts = pointer(by_word.topics, start), pointer(by_word.counts, start)
                all_pull += _shift(state, totals, eta_sum, old, -one)
                sums, old_place = _weigh(state, topics, counts, size, old)
                in_list = total(sums)
                threshold = uniform(sweep.seed, i) * (in_list + eta * np.float32(all_pull))
                if threshold < in_list:
                    place = min(_pick(state, sums, size, threshold), size - 1)
                    new = topics[place]
                else:
                    sums = splat(0.0)
                    for k in range(0, n_topics, LANES):
                        sums = sums + load(state.pull, k)
                        store(state.running, k, sums)
                    new = min(_pick(state, sums, n_topics, (threshold - in_list) / eta), n_topics - 1)
                    place = _place_of(topics, size, new)
                    topics[place], size = new, max(size, place + 1)
                assigned[i] = new
                all_pull += _shift(state, totals, eta_sum, new, one)
                state.listed[n_listed] = new
                n_listed += state.is_listed[new] == 0
                state.is_listed[new] = one
                counts[place] += one
                counts[old_place] -= one
                if counts[old_place] == 0:
                    size -= 1
                    topics[old_place], counts[old_place] = topics[size], counts[size]
                    topics[size], counts[size] = n_topics, 0
                spans[word + 1] = start + size
                i += 1
            kept = 0
            for at in range(n_listed):
                topic = int(state.listed[at])
                own_topics[kept], own_counts[kept] = topic, state.counts[topic]
                kept += state.counts[topic] > 0
                all_pull += _set(state, topic, np.float32(0))
                state.is_listed[topic] = 0
            own_topics[kept], span[1] = n_topics, span[0] + kept


@kernel
def _fill(lists: Lists, pseudo_counts: Table, rows: NDArray[np.int32], topics: NDArray[np.int16]) -> None:
    spans = lists.spans
    for row in range(len(pseudo_counts)):
        for topic in range(pseudo_counts.shape[1]):
            if pseudo_counts[row, topic] > 0:
                lists.topics[spans[row, 1]], lists.counts[spans[row, 1]] = topic, pseudo_counts[row, topic]
                spans[row, 1] += 1
    for i in range(len(rows)):
        start, stop = spans[rows[i], 0], spans[rows[i], 1]
        at = start + _place_of(pointer(lists.topics, start), stop - start, topics[i])
        lists.topics[at], spans[rows[i], 1] = topics[i], max(stop, at + 1)
        lists.counts[at] += 1


@kernel
def _log_likelihood(
    tokens: Tokens,
    start: int,
    stop: int,
    by_document: Lists,
    by_word: Lists,
    eta: float,
    scratch: NDArray[np.float32],
) -> float:
    state, all_pull, result, i = _pointers(scratch), 0.0, 0.0, start
    for k in range(scratch.shape[1]):
        all_pull += _set(state, k, np.float32(0))
    while i < stop:
        document = tokens.documents[i]
        places = range(by_document.spans[document, 0], by_document.spans[document, 1])
        for at in places:
            all_pull += _set(state, by_document.topics[at], by_document.counts[at])
        while i < stop and tokens.documents[i] == document:
            first, end = by_word.spans[tokens.words[i], 0], by_word.spans[tokens.words[i], 1]
            sums, _ = _weigh(
                state, pointer(by_word.topics, first), pointer(by_word.counts, first), end - first, -1
            )
            result += math.log(total(sums) + eta * all_pull)
            i += 1
        for at in places:
            all_pull += _set(state, by_document.topics[at], np.float32(0))
    return result


@kernel
def _add_gains(
    lists: Lists, start: int, stop: int, prior: NDArray[np.float32], gains: NDArray[np.float64]
) -> None:
    for row in range(start, stop):
        for at in range(lists.spans[row, 0], lists.spans[row, 1], LANES):
            topics = pointer(lists.topics, at)
            offset = look_up(pointer(prior, 0), topics, 0)
            terms = digamma(load(pointer(lists.counts, at), 0) + offset) - digamma(offset)
            for lane in range(min(LANES, lists.spans[row, 1] - at)):
                gains[topics[lane]] += in_lane(terms, lane)


@kernel
def _add_rows(lists: Lists, start: int, stop: int, table: Table) -> None:
    for row in range(start, stop):
        for at in range(lists.spans[row, 0], lists.spans[row, 1]):
            table[row, lists.topics[at]] += lists.counts[at]
