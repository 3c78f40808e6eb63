"""What a fit for the topic id is told beside the word counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.families import Families
from lda_engine.fitting.types import FitOptions

NO_CATEGORY = -1


class Embedded(NamedTuple):
    """A sentence encoder's view of some documents."""

    rows: NDArray[np.intp]
    vectors: NDArray[np.float32]
    also: Callable[[Sequence[str]], NDArray[np.float32]]
    """Embeds other texts in the same way."""

    def of(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        """For these rows, with zeros for those that the encoder did not read."""
        places = self._places(rows)
        return self.vectors[places] * (places >= 0)[:, None]

    def for_rows(self, origins: NDArray[np.intp]) -> "Embedded":
        """For other rows, each of which is from one of these."""
        places = self._places(origins)
        return self._replace(rows=np.flatnonzero(places >= 0), vectors=self.vectors[places[places >= 0]])

    def _places(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        places = np.full(max(rows.max(initial=0), self.rows.max(initial=0)) + 1, -1)
        places[self.rows] = np.arange(len(self.rows))
        return places[rows]


class Categorised(NamedTuple):
    """Categories by number, or `NO_CATEGORY`."""

    of_row: NDArray[np.int32]
    labelled: NDArray[np.bool_]
    """Whether the row's category was given, rather than guessed."""
    n_categories: int
    of_topic: NDArray[np.int32]
    """For as many of the first topics as are bound to theirs."""


@dataclass(frozen=True, kw_only=True)
class TopicIdOptions(FitOptions):
    """There is one way to fit for the topic id, so `algorithm` is not read."""

    families: Families
    word_vectors: NDArray[np.float32] | None = None
    """A row for each word of the vocabulary."""
    embedded: Embedded | None = None
    categorised: Categorised | None = None
