"""Which of a model's topics are an earlier model's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lda_engine.model.identity import LeadingWords, leading_words
from lda_engine.model.model import Model
from lda_engine.retraining.similarity import similarities, translated
from lda_engine.text import TextPipeline

SAME_TOPIC = 0.4
"""The least similarity of a match: below the 0.5 of a topic that halves, above the 0.33 of a third."""

_FEW_MATCHES = 0.2
_BEYOND_DOUBT = 0.7


@dataclass(frozen=True)
class Matching:
    pairs: dict[int, int]
    """Earlier topic to new topic."""
    similarity: NDArray[np.float64]
    """(earlier, new)."""
    earlier: Sequence[LeadingWords]
    origins: Sequence[LeadingWords]
    """The earlier topics, now and when they got their keys, in the new model's terms."""


def match(
    parent: Model, topics: Sequence[LeadingWords], vocabulary: Sequence[str], pipeline: TextPipeline
) -> Matching:
    """Pair topics one to one, leaving out any that has no true match."""
    from scipy.optimize import linear_sum_assignment

    both = translated(
        [*leading_words(parent._parameters), *parent._origins],
        parent._parameters.pipeline,
        vocabulary,
        pipeline,
    )
    earlier, origins = both[: parent.n_topics], both[parent.n_topics :]
    similarity = similarities(earlier, topics)
    # Small steps add up, so a topic must also still resemble what it was when it got its key.
    allowed = (similarity >= SAME_TOPIC) & (similarities(origins, topics) >= SAME_TOPIC)
    # Scoring only the excess stops two weak matches from displacing a strong one. Twins keep their places.
    score = np.where(allowed, (similarity - SAME_TOPIC) ** 2 + 1e-9 * (1 + np.eye(*similarity.shape)), 0)
    rows, columns = linear_sum_assignment(score, maximize=True)
    pairs = {int(old): int(new) for old, new in zip(rows, columns, strict=True) if allowed[old, new]}
    if len(pairs) < _FEW_MATCHES * min(similarity.shape):
        # The corpus is another one. Any two in one language share a topic or so of everyday words.
        pairs = {old: new for old, new in pairs.items() if similarity[old, new] >= _BEYOND_DOUBT}
    return Matching(pairs, similarity, earlier, origins)
