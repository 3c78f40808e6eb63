"""The table of weights from which a taught model's categories come."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lda_engine.kernels.clues import Index, add_up_clues
from lda_engine.kernels.shares import share_by_margins
from lda_engine.kernels.table import Table, as_matrix, by_word, most_table_bytes, zero_table

NO_COLUMN = -1


class Margins(NamedTuple):
    scores: NDArray[np.float32]
    """(D, columns) how far each document's clues speak for each category."""
    has_word: NDArray[np.bool_]
    """Whether a whole word was among its clues."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Router:
    """A linear classifier with a row for each clue, and a column for each category that was taught.

    The columns have no names. Each belongs to some topics, so it follows whatever category those are given.
    """

    keys: NDArray[np.uint64]
    """(R,) the clues' hashes, ascending."""
    weights: NDArray[np.float16]
    """(R, columns)."""
    rarity: NDArray[np.float32]
    """(R,) each clue's part in a document's length. A clue with 0 is ignored."""
    bias: NDArray[np.float32]
    column_of_topic: NDArray[np.int32]
    """(K,) a column, or `NO_COLUMN`."""
    keep_numbers: bool
    sharpness: float = 1.0
    """The scale of the log odds that the margins give."""
    exclusive: bool = True
    """Whether the categories share one whole, or a document may have several."""

    def margins(self, words: NDArray[np.uint8], ends: NDArray[np.int64]) -> Margins:
        """For packed words, whose documents end at these bytes."""
        clues, ends = self.index.clues(words, ends, spell_out=True, keep_numbers=self.keep_numbers)
        scores, has_word = zero_table(len(ends), len(self.bias)), np.zeros(len(ends), np.bool_)
        repeats = np.zeros(len(self.keys), np.uint8)
        add_up_clues(clues, ends, *self.index, self._table, repeats, scores, has_word)
        return Margins(as_matrix(scores, len(self.bias)) + self.bias, has_word)

    def topic_shares(self, scores: NDArray[np.float32], gamma: NDArray[np.float64]) -> NDArray[np.float64]:
        """(D, K) what the router makes of each topic's share of the documents."""
        shares, scratch = np.empty_like(gamma), np.empty(len(self.bias))
        share_by_margins(gamma, scores, self.column_of_topic, self.sharpness, self.exclusive, scratch, shares)
        return shares

    def for_topics(self, columns: NDArray[np.int32]) -> Self | None:
        """For other topics, which have these columns. None if no topic has one."""
        return replace(self, column_of_topic=columns) if columns.max() >= 0 else None

    def __post_init__(self) -> None:
        # The kernels are compiled once, for arrays that can be written to.
        object.__setattr__(self, "column_of_topic", np.array(self.column_of_topic, np.int32))

    @cached_property
    def index(self) -> Index:
        return Index.of(self.keys, self.rarity)

    @property
    def nbytes(self) -> int:
        return self.weights.nbytes + most_table_bytes(*self.weights.shape) + 40 * len(self.keys)

    @cached_property
    def _table(self) -> Table:
        return by_word(self.weights.T)


def probabilities(log_odds: NDArray[np.floating], *, exclusive: bool) -> NDArray[np.float64]:
    """Each row's softmax or, unless `exclusive`, each cell's logistic function."""
    if not exclusive:
        return np.asarray((np.tanh(log_odds / 2) + 1) / 2, np.float64)
    odds: NDArray[np.float64] = np.exp(log_odds - log_odds.max(axis=1, keepdims=True), dtype=np.float64)
    odds /= odds.sum(axis=1, keepdims=True)
    return odds
