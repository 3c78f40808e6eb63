"""What makes a topic the same topic later: its key, and the words that it had when it got the key."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lda_engine.model.parameters import Parameters, top_indices

LeadingWords = dict[str, float]
"""The words that set a topic apart, with weights that sum to 1."""

LEADING_WORDS = 50
_COMMON_WORD_WEIGHT = 0.05  # so that a topic no different from its corpus, as at K = 1, still has words
KEY_PATTERN = r"^t-[0-9a-f]{12}$"


def new_keys(parameters: Parameters, *, after: Sequence[str] = ()) -> tuple[str, ...]:
    """Keys hashed from the whole model and the keys of the one it follows.

    No counter or seed is involved, so neither a rollback nor other data can hand out a key again,
    while repeating a run gives the same keys.
    """
    model = hashlib.sha256(parameters.beta.data)
    model.update(ascii((parameters.vocabulary, tuple(after))).encode())
    return tuple(
        "t-" + hashlib.sha256(model.digest() + str(topic_id).encode()).hexdigest()[:12]
        for topic_id in range(len(parameters.alpha))
    )


def leading_words(parameters: Parameters) -> tuple[LeadingWords, ...]:
    return leading_words_of(parameters.beta, parameters.marginal, parameters.vocabulary)


def leading_words_of(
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
