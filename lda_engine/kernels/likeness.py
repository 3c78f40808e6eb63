"""How like its topics a document is: the cosine of its tf-idf vector to theirs."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lda_engine.kernels.compiler import inline, kernel
from lda_engine.kernels.simd import LANES, fma, load, maximum, pointer, splat, store, total
from lda_engine.kernels.special import exp, log

_LEAST_THETA = 0.05  # a topic with less of the document is not worth a pass over its words
_TINY, _NEGLIGIBLE_LOG = 1e-30, -30.0


class Centroids(NamedTuple):
    """Topic k's vector is `idf * (beta[k] ** power * shares[k] * occurrences) ** 0.75`, at unit length.

    The term in brackets shares each word's real frequency among the topics. So it matters little how a
    trainer weighted and smoothed beta, and nothing of beta's size is stored. The 0.75 lets more than
    a topic's first few words count.
    """

    beta: NDArray[np.float32]
    words: NDArray[np.float64]
    """(V, 2) the logarithm of each word's `occurrences`, and its `idf`."""
    topics: NDArray[np.float64]
    """(K, 2) each topic's share and inverse norm."""
    power: float

    @classmethod
    def of(
        cls,
        beta: NDArray[np.float32],
        shares: NDArray[np.float64],
        frequency: NDArray[np.float64],
        power: float,
    ) -> Self:
        occurrences = frequency / sum(
            share * row.astype(np.float64) ** power for share, row in zip(shares, beta, strict=True)
        )
        idf = np.log((frequency.sum() + 1) / (frequency + 0.5))
        squares, topics = idf * idf, np.column_stack((shares, shares))
        for topic, row in zip(topics, beta, strict=True):
            counts = row.astype(np.float64) ** power * occurrences * topic[0]
            topic[1] = 1 / math.sqrt((counts * np.sqrt(counts) * squares).sum() + 1e-30)
        return cls(beta, np.column_stack((np.log(occurrences + _TINY), idf)), topics, power)


def scratch_for(n_entries: int, n_topics: int) -> NDArray[np.float32]:
    """Room for the kernels below, on documents that have so many distinct words in all."""
    return np.empty((5, max(n_entries, n_topics) + 2 * LANES), np.float32)


@inline
def _sum_and_max(values: NDArray[Any]) -> tuple[float, float]:
    """numba takes over a second to compile NumPy's two."""
    whole, top = 0.0, -math.inf
    for value in values:
        whole, top = whole + value, max(top, value)
    return whole, top


@inline
def _likeness(
    ids: NDArray[np.int32],
    counts: NDArray[np.float32],
    gamma: NDArray[np.float64],
    centroids: Centroids,
    own: float,
    scratch: NDArray[np.float32],
) -> float:
    """The mean over theta of the cosines, with `own` times the document's counts taken out of each topic."""
    beta, words, topics, power = centroids
    values, occurrences = pointer(scratch, 0), pointer(scratch, scratch.shape[1])
    taken_out, weights = pointer(scratch, 2 * scratch.shape[1]), pointer(scratch, 3 * scratch.shape[1])
    square = _TINY
    for i in range(len(ids)):
        idf = words[ids[i], 1]
        value = idf * (math.log(2.0) if counts[i] == 1 else math.log1p(counts[i]))
        values[i], occurrences[i], taken_out[i] = value * idf, words[ids[i], 0], own * counts[i]
        square += value * value
    for row in (values, occurrences, taken_out, weights):
        store(row, len(ids), splat(0.0))
    whole, top = _sum_and_max(gamma)
    least = min(_LEAST_THETA * whole, top)
    result = covered = 0.0
    for k in range(len(gamma)):
        if gamma[k] < least:
            continue
        for i in range(len(ids)):
            weights[i] = beta[k, ids[i]]
        products = splat(0.0)
        for i in range(0, len(ids), LANES):
            logs = log(load(weights, i) + _TINY) * power + load(occurrences, i)
            in_topic = exp(maximum(logs, splat(_NEGLIGIBLE_LOG))) * topics[k, 0] - load(taken_out, i)
            products = fma(load(values, i), exp(log(maximum(in_topic, splat(_TINY))) * 0.75), products)
        result += gamma[k] * total(products) * topics[k, 1]
        covered += gamma[k]
    return result / covered / math.sqrt(square)


@inline
def _posterior(
    ids: NDArray[np.int32],
    counts: NDArray[np.float32],
    table: NDArray[np.float32],
    power: float,
    answer: int,
    answer_of_topic: NDArray[np.intp],
    evidence: NDArray[np.float32],
) -> float:
    """The chance of the answer if the document is on one topic.

    The E-step gives a short text wholly to one topic however narrowly that wins, so theta hides close calls.
    """
    height, square = table.shape[1], 0.0
    for k in range(height):
        evidence[k] = 0
    for i in range(len(ids)):
        value = math.log(2.0) if counts[i] == 1 else math.log1p(counts[i])
        square += value * value
        row, sums = pointer(table, ids[i] * height), pointer(evidence, 0)
        for k in range(0, height, LANES):
            store(sums, k, fma(splat(value), log(load(row, k) + 1e-30), load(sums, k)))
    n_topics, scale = len(answer_of_topic), power / math.sqrt(square)
    _, top = _sum_and_max(evidence[:n_topics])
    whole = part = 0.0
    for k in range(n_topics):
        if (evidence[k] - top) * scale > _NEGLIGIBLE_LOG / 2:
            odds = math.exp((evidence[k] - top) * scale)
            whole, part = whole + odds, part + odds * (answer_of_topic[k] == answer)
    return part / whole


@kernel
def likeness_if_unseen(
    indptr: NDArray[np.int64],
    ids: NDArray[np.int32],
    counts: NDArray[np.float32],
    gamma: NDArray[np.float64],
    centroids: Centroids,
    scratch: NDArray[np.float32],
    result: NDArray[np.float64],
) -> None:
    """For training documents, whose own words would flatter them."""
    for d in range(len(gamma)):
        first, stop = indptr[d], indptr[d + 1]
        result[d] = _likeness(ids[first:stop], counts[first:stop], gamma[d], centroids, 1.0, scratch)


@kernel
def confidences(
    indptr: NDArray[np.int64],
    ids: NDArray[np.int32],
    counts: NDArray[np.float32],
    n_tokens: NDArray[np.int64],
    n_known: NDArray[np.int64],
    gamma: NDArray[np.float64],
    answer: NDArray[np.intp],
    probability: NDArray[np.float64],
    answer_of_topic: NDArray[np.intp],
    table: NDArray[np.float32],
    bar: float,
    is_chance: bool,
    beta: NDArray[np.float32],
    words: NDArray[np.float64],
    topics: NDArray[np.float64],
    power: float,
    scratch: NDArray[np.float32],
    result: NDArray[np.float64],
) -> None:
    """min(probability, posterior) * x² / (x² + bar²), where x is the likeness times the known share squared.

    The likeness is the cosine between the tf-idf vectors of the document and of its topics.
    `answer` and `probability` are those that each document was given. With `is_chance`, no posterior.
    `table` is the E-step's.
    The arrays come one by one, because passing a tuple costs more than a short document does.
    """
    centroids = Centroids(beta, words, topics, power)
    for d in range(len(gamma)):
        if n_known[d] == 0:
            continue
        first, stop = indptr[d], indptr[d + 1]
        own_ids, own_counts = ids[first:stop], counts[first:stop]
        x = (
            _likeness(own_ids, own_counts, gamma[d], centroids, 0.0, scratch)
            * (n_known[d] / n_tokens[d]) ** 2
        )
        chance = probability[d]
        if not is_chance:
            chance = min(
                chance, _posterior(own_ids, own_counts, table, power, answer[d], answer_of_topic, scratch[4])
            )
        result[d] = chance * x * x / (x * x + bar * bar)
