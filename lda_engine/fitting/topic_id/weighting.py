"""From a topic's word counts to its row of beta, in which the telling words weigh most."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lda_engine.families import FILLER, Families, specificity
from lda_engine.fitting.topic_id import settings
from lda_engine.kernels.table import by_word


@dataclass(frozen=True, eq=False)
class Weighting:
    families: Families
    emphasis: NDArray[np.float32]
    """(V,) how much each word tells about the topics; 0 for filler."""
    contrast: float
    """The power to which the smoothed counts are raised. In a short text, each word would else hold a
    topic of its own, and the topic id be a tie between a telling word and a weak one."""

    @classmethod
    def of(cls, families: Families, counts: NDArray[np.float32], contrast: float) -> Self:
        """With the emphasis that K x V `counts` show."""
        telling = specificity(by_word(counts @ families.matrix), settings.DOUBTFUL_TOKENS)
        return cls(families, np.sqrt(telling)[families.of_word] * (families.of_word != FILLER), contrast)

    def weigh(self, counts: NDArray[np.float32]) -> NDArray[np.float32]:
        """K x V counts times their emphasis, scaled back to each topic's tokens."""
        weighted: NDArray[np.float32] = counts * self.emphasis
        tokens, sums = counts.sum(axis=1, dtype=np.float64), weighted.sum(axis=1, dtype=np.float64)
        # A topic with next to no tokens takes the common factor.
        weighted *= ((tokens + 1) / (sums + max(sums.sum(), 1e-12) / max(tokens.sum(), 1e-12)))[:, None]
        return weighted

    def unweigh(self, weighted: NDArray[np.float32]) -> NDArray[np.float32]:
        """Counts that `weigh` turns into these. Every topic gets the corpus's share of filler."""
        is_filler, frequency = self.families.of_word == FILLER, self.families.frequency
        filler = is_filler * frequency / frequency.sum()
        counts: NDArray[np.float32] = weighted * ~is_filler / np.where(is_filler, 1, self.emphasis)
        counts *= ((1 - filler.sum()) / np.maximum(counts.sum(axis=1, dtype=np.float64), 1e-12))[:, None]
        counts += filler
        counts *= weighted.sum(axis=1, keepdims=True)
        return counts

    def beta(self, counts: NDArray[np.float32], eta: float) -> NDArray[np.float32]:
        """K x V probabilities under which a family's words favour the same topics, and filler none.

        A factor on a word's probability in all topics cancels in phi. So a family's can be shared out among
        its words, and filler can be kept below the top words, with no effect on inference.
        """
        families = self.families
        by_family = self.weigh(counts) @ families.matrix + np.float32(eta)
        by_family **= np.float32(self.contrast)
        by_family /= by_family.sum(axis=1, keepdims=True, dtype=np.float64).astype(np.float32)
        beta = families.share_out(by_family)
        is_filler, rank = families.of_word == FILLER, min(settings.ABOVE_FILLER, by_family.shape[1])
        ceiling = np.partition(beta, -rank, axis=1)[:, -rank].min() / 2
        smoothed = families.frequency + 0.5
        filler = np.minimum(smoothed[is_filler] / smoothed.sum(), ceiling)
        beta *= np.float32(1 - filler.sum())
        beta[:, is_filler] = filler
        return beta
