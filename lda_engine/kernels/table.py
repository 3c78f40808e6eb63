"""Tables in the layout that the kernels read: each row is padded with zeros to whole vectors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.kernels.document import PADDING_ALPHA
from lda_engine.kernels.simd import LANES, aligned_zeros, padded

Table = NDArray[np.float32]
"""A row for each word or document. Callers may scale, add and sum tables; the rest is done here."""

SMALLEST_PROBABILITY = 1e-15
"""The floor of the table: a word can then never have a norm of zero."""


class Topics(NamedTuple):
    table: Table
    """Beta transposed, one padded row a word. phi is the same for any scale of a row."""
    alpha: NDArray[np.float32]
    n_topics: int


def pad_alpha(alpha: NDArray[np.floating]) -> NDArray[np.float32]:
    result = np.full(padded(len(alpha)), PADDING_ALPHA, np.float32)
    result[: len(alpha)] = np.maximum(alpha, PADDING_ALPHA)
    return result


def row_cells(n_topics: int) -> int:
    """What one row costs, in cells of memory or of work."""
    return padded(n_topics)


def most_table_bytes(n_rows: int, n_topics: int) -> int:
    return 4 * n_rows * (n_topics + LANES)


def zero_table(n_rows: int, n_topics: int) -> Table:
    return aligned_zeros(n_rows, padded(n_topics))


def one_hot(topics: NDArray[np.integer], n_topics: int) -> Table:
    table = zero_table(len(topics), n_topics)
    table[np.arange(len(topics)), topics] = 1
    return table


def as_matrix(table: Table, n_topics: int) -> NDArray[np.float32]:
    """A rows x K view."""
    return table[:, :n_topics]


def by_word(topic_word: NDArray[np.floating]) -> Table:
    """A K x V array as a table."""
    n_topics, n_words = topic_word.shape
    table = zero_table(n_words, n_topics)
    table[:, :n_topics] = topic_word.T
    return table


def inverse_totals(smoothed_totals: NDArray[np.float64], n_topics: int) -> NDArray[np.float32]:
    """The factors that turn a table's smoothed counts into beta, from the sums of its columns."""
    inverse = (1 / smoothed_totals).astype(np.float32)
    inverse[n_topics:] = 0
    return inverse


def smooth_topics(counts: Table, alpha: NDArray[np.floating], eta: float) -> Topics:
    """The topics whose beta is `counts` plus eta, normalised."""
    table = np.add(counts, np.float32(eta), out=aligned_zeros(*counts.shape))
    table *= inverse_totals(counts.sum(axis=0, dtype=np.float64) + len(counts) * eta, len(alpha))
    return Topics(table, pad_alpha(alpha), len(alpha))


def pack_topics(beta: NDArray[np.floating], alpha: NDArray[np.floating]) -> Topics:
    scaled = beta / np.maximum(beta.max(axis=0), np.finfo(beta.dtype).tiny)
    return Topics(by_word(np.maximum(scaled, SMALLEST_PROBABILITY, out=scaled)), pad_alpha(alpha), len(alpha))
