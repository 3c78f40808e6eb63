"""The words that stand for a topic."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lda_engine.families import FILLER

LeadingWords = dict[str, float]
"""The words that set a topic apart, with weights that sum to 1."""

TOP_WORDS = 10  # the usual number for coherence, so that figures compare with published ones
LEADING_WORDS = 50  # many more than the top words, so that a few swapped ranks hardly move a similarity
_COMMON_WORD_WEIGHT = 0.05  # so that a topic no different from its corpus, as at K = 1, still has words


def top_indices(scores: NDArray[np.floating], n: int) -> NDArray[np.intp]:
    """The positions of the `n` highest scores, highest first; among equals, the earlier."""
    n = min(n, len(scores))
    contenders = np.flatnonzero(scores >= np.partition(scores, -n)[-n])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:n]]


def shown_words(
    scores: NDArray[np.floating],
    n: int,
    families: NDArray[np.int32] | None,
    claims: NDArray[np.float32] | None = None,
) -> NDArray[np.intp]:
    """The `n` words with the highest scores, without filler, and with only the best of each family.

    `claims` are factors on the scores, which count in choosing the words but not in their order.
    """
    if claims is not None:
        chosen = shown_words(scores * claims, n, families)
        return chosen[top_indices(scores[chosen], n)]
    if families is None:
        return top_indices(scores, n)
    shown = np.flatnonzero(families != FILLER)
    ranked = shown[top_indices(scores[shown], n * int(np.bincount(families[shown]).max()))]
    return ranked[np.sort(np.unique(families[ranked], return_index=True)[1])[:n]]


def top_words(beta: NDArray[np.floating]) -> NDArray[np.intp]:
    """Word ids, (K, up to ten), heaviest first."""
    return np.array([top_indices(row, TOP_WORDS) for row in beta])


def leading_words(
    beta: NDArray[np.float32], marginal: NDArray[np.float32], vocabulary: Sequence[str]
) -> tuple[LeadingWords, ...]:
    """Words weigh by their term in the topic's divergence from the corpus, p(w|k) log(p(w|k) / p(w)).

    By probability alone, any two topics that are rich in "people" and "think" would look alike.
    """
    topics = []
    for row in beta:
        # The smoothing that all words share says nothing either, and on a small corpus it is large.
        above_floor = row - row.min() if row.max() > row.min() else row
        weights = above_floor * (np.log(np.maximum(row / marginal, 1)) + np.float32(_COMMON_WORD_WEIGHT))
        words = top_indices(weights, LEADING_WORDS)
        shares = (weights[words] / weights[words].sum(dtype=np.float64)).round(6).tolist()
        topics.append({vocabulary[word]: share for word, share in zip(words, shares, strict=True) if share})
    return tuple(topics)
