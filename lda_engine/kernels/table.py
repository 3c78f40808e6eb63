"""Beta and alpha in the layout that the E-step kernels read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.kernels.document import PADDING_ALPHA
from lda_engine.kernels.simd import aligned_zeros, padded

SMALLEST_PROBABILITY = 1e-15
"""The floor of the table: a word can then never have a norm of zero."""


class Topics(NamedTuple):
    table: NDArray[np.float32]
    """Beta transposed, one padded row a word. phi is the same for any scale of a row."""
    alpha: NDArray[np.float32]
    n_topics: int


def pad_alpha(alpha: NDArray[np.floating]) -> NDArray[np.float32]:
    result = np.full(padded(len(alpha)), PADDING_ALPHA, np.float32)
    result[: len(alpha)] = np.maximum(alpha, PADDING_ALPHA)
    return result


def by_word(topic_word: NDArray[np.floating]) -> NDArray[np.float32]:
    """A K x V array as V padded rows."""
    n_topics, n_words = topic_word.shape
    table = aligned_zeros(n_words, padded(n_topics))
    table[:, :n_topics] = topic_word.T
    return table


def pack_topics(beta: NDArray[np.floating], alpha: NDArray[np.floating]) -> Topics:
    scaled = beta / np.maximum(beta.max(axis=0), np.finfo(beta.dtype).tiny)
    return Topics(by_word(np.maximum(scaled, SMALLEST_PROBABILITY, out=scaled)), pad_alpha(alpha), len(alpha))
