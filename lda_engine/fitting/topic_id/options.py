"""What a fit for the topic id is told beside the word counts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.families import Families
from lda_engine.fitting.topic_id import settings
from lda_engine.fitting.types import FitOptions

NO_CATEGORY = -1


class Embedded(NamedTuple):
    """A sentence encoder's view of some documents."""

    rows: NDArray[np.intp]
    vectors: NDArray[np.float32]

    def among(self, rows: NDArray[np.intp]) -> "Embedded | None":
        """For a sample that has these of the corpus's rows."""
        _, in_sample, known = np.intersect1d(rows, self.rows, return_indices=True)
        return Embedded(in_sample, self.vectors[known]) if len(known) else None


class Categorised(NamedTuple):
    """Categories by number, or `NO_CATEGORY`."""

    of_row: NDArray[np.int32]
    n_categories: int
    of_topic: NDArray[np.int32]
    """For as many of the first topics as are bound to theirs."""


@dataclass(frozen=True, kw_only=True)
class TopicIdOptions(FitOptions):
    """There is one way to fit for the topic id, so `algorithm` is not read."""

    families: Families
    contrast: float = settings.CONTRAST
    embedded: Embedded | None = None
    categorised: Categorised | None = None
