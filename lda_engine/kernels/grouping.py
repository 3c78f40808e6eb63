"""Scoring whole documents against groups of documents, and turning the scores into memberships.

Every table has a padded row for each word or document, and a column for each group.
"""

import math

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.kernels.compiler import kernel
from lda_engine.kernels.simd import LANES, fma, largest, load, maximum, pointer, prefetch, splat, store, total
from lda_engine.kernels.special import exp, log
from lda_engine.kernels.table import Table

_NEGLIGIBLE_LOG = -30.0  # keeps memberships, and their products, clear of denormals
_NEGLIGIBLE_MEMBERSHIP = 1e-3


@kernel
def score_documents(
    documents: Counts,
    emphasis: NDArray[np.float32],
    counts: Table,
    totals: NDArray[np.float32],
    rarity: NDArray[np.float32],
    memberships: Table,
    scores: Table,
) -> None:
    """How much each document's words favour each group, with the document itself taken out of the group.

    For a document with the values x on the words w, and with q = x * emphasis[w] at unit length:

        own = outer(x, memberships[d])
        scores[d] = q @ log(1 + rarity[w, None] * (counts[w] - own) / (totals - own.sum(axis=0)))
    """
    height = counts.shape[1]
    words, values = pointer(documents.indices, 0), pointer(documents.data, 0)
    table, last = pointer(counts, 0), len(documents.indices) - 1
    for d in range(len(documents.indptr) - 1):
        first, stop = documents.indptr[d], documents.indptr[d + 1]
        mass = square = np.float32(1e-30)
        for i in range(first, stop):
            mass += values[i]
            square += (values[i] * emphasis[words[i]]) ** 2
        for k in range(0, height, LANES):
            absent = 0.0 - load(pointer(memberships, d * height), k)
            inverse = 1.0 / maximum(fma(absent, splat(mass), load(pointer(totals, 0), k)), splat(1e-3))
            sums = splat(0.0)
            for i in range(first, stop):
                word = np.uint64(words[i])
                prefetch(table, words[min(i + 8, last)] * height + k)
                others = maximum(
                    fma(absent, splat(values[i]), load(table, words[i] * height + k)), splat(0.0)
                )
                evidence = log(fma(others * inverse, splat(rarity[word]), splat(1.0)))
                sums = fma(splat(values[i] * emphasis[word]), evidence, sums)
            store(pointer(scores, d * height), k, sums * (1 / math.sqrt(square)))


@kernel
def score_vectors(
    vectors: NDArray[np.float32],
    mass: NDArray[np.float32],
    memberships: Table,
    by_words: Table,
    centroids: Table,
    scores: Table,
) -> float:
    """Each vector's product with each group's direction, which is also taken without the document.

    `centroids` is scratch, with a row for each dimension and one more. Returns the number of documents whose
    best group is also the best `by_words`.
    """
    (n_documents, height), width = scores.shape, vectors.shape[1]
    sums, squares = pointer(centroids, 0), pointer(centroids, width * height)
    for at in range(0, (width + 1) * height, LANES):
        store(sums, at, splat(0.0))
    for d in range(n_documents):
        vector = pointer(vectors, d * width)
        for k in range(0, height, LANES):
            own = load(pointer(memberships, d * height), k) * mass[d]
            if largest(own) > _NEGLIGIBLE_MEMBERSHIP:
                for j in range(width):
                    store(sums, j * height + k, fma(splat(vector[j]), own, load(sums, j * height + k)))
    for j in range(width):
        for k in range(0, height, LANES):
            store(squares, k, fma(load(sums, j * height + k), load(sums, j * height + k), load(squares, k)))
    n_agreeing = 0
    for d in range(n_documents):
        vector, row, words = (
            pointer(vectors, d * width),
            pointer(scores, d * height),
            pointer(by_words, d * height),
        )
        square, best, best_by_words = np.float32(0), splat(-1e30), splat(-1e30)
        for j in range(width):
            square += vector[j] * vector[j]
        for k in range(0, height, LANES):
            even = odd = splat(0.0)
            for j in range(0, width, 2):
                even = fma(splat(vector[j]), load(sums, j * height + k), even)
                odd = fma(splat(vector[j + 1]), load(sums, (j + 1) * height + k), odd)
            product, own = even + odd, load(pointer(memberships, d * height), k) * mass[d]
            # The added 1 keeps a group with hardly any members from having a direction.
            length = maximum(load(squares, k) - own * (product * 2.0 - own * square), splat(0.0)) + 1.0
            score = (product - own * square) * exp(log(length) * -0.5)
            store(row, k, score)
            best, best_by_words = maximum(best, score), maximum(best_by_words, load(words, k))
        top, at_top = largest(best_by_words), splat(-1e30)
        for k in range(0, height, LANES):
            at_top = maximum(at_top, fma(load(words, k) - top, splat(1e9), load(row, k)))
        if square > 0 and largest(at_top) >= largest(best):
            n_agreeing += 1
    return n_agreeing


@kernel
def spread(scores: Table, n_groups: int) -> float:
    """scores[:, :n_groups].std(axis=1).mean()."""
    n_documents, height = scores.shape
    result = 0.0
    for d in range(n_documents):
        sums = squares = splat(0.0)
        for k in range(0, height, LANES):
            score = load(pointer(scores, d * height), k)
            sums, squares = sums + score, fma(score, score, squares)
        result += math.sqrt(max(total(squares) / n_groups - (total(sums) / n_groups) ** 2, 0.0))
    return float(result / n_documents)


@kernel
def move_memberships(
    scores: Table, sharpness: float, allowed: Table, kinds: NDArray[np.int32], memberships: Table
) -> None:
    """memberships[:] = softmax(sharpness * scores, where=allowed[kinds]).

    `allowed` holds ones and zeros. `scores` is overwritten.
    """
    n_documents, height = scores.shape
    for d in range(n_documents):
        row, mask = pointer(scores, d * height), pointer(allowed, kinds[d] * height)
        top = splat(-1e30)
        for k in range(0, height, LANES):
            logit = fma(load(row, k), splat(sharpness), (load(mask, k) - 1.0) * 1e30)
            store(row, k, logit)
            top = maximum(top, logit)
        highest, sums = largest(top), splat(0.0)
        for k in range(0, height, LANES):
            weight = exp(maximum(load(row, k) - highest, splat(_NEGLIGIBLE_LOG))) * load(mask, k)
            store(row, k, weight)
            sums = sums + weight
        scale = 1 / total(sums)
        for k in range(0, height, LANES):
            store(pointer(memberships, d * height), k, load(row, k) * scale)


@kernel
def divergences(
    counts: Table, shares: NDArray[np.float32], doubt: float, result: NDArray[np.float32]
) -> None:
    """For each word, (p * log(p / shares)).sum(), where p is counts[w] + doubt * shares, normalised."""
    n_words, height = counts.shape
    for word in range(n_words):
        row, sums = pointer(counts, word * height), splat(0.0)
        for k in range(0, height, LANES):
            sums = sums + load(row, k)
        scale, terms = 1 / max(total(sums) + doubt, 1e-20), splat(0.0)
        for k in range(0, height, LANES):
            share = load(pointer(shares, 0), k)
            p = fma(share, splat(doubt), load(row, k)) * scale
            terms = fma(p, log((p + 1e-12) / (share + 1e-12)), terms)
        result[word] = max(total(terms), 0.0)
