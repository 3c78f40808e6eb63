"""What makes a topic the same topic later: its key, and the words that it had when it got the key."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lda_engine.model.parameters import Parameters, top_indices

LeadingWords = dict[str, float]
"""A topic's heaviest words, with weights that sum to 1."""

LEADING_WORDS = 50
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
    return tuple(leading_words_of(row, parameters.vocabulary) for row in parameters.beta)


def leading_words_of(weights: NDArray[np.floating], vocabulary: Sequence[str]) -> LeadingWords:
    # On a small corpus the smoothing that all words share would make any two topics look alike.
    above_floor = weights - weights.min()
    if not above_floor.any():
        above_floor = np.ones_like(weights)
    words = top_indices(above_floor, LEADING_WORDS)
    shares = above_floor[words] / above_floor[words].sum(dtype=np.float64)
    return {
        vocabulary[word]: share for word, share in zip(words, shares.round(6).tolist(), strict=True) if share
    }
