"""What training saw of each topic's documents. Shares, default labels, themes and suggestions rest on it."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import Field

from lda_engine.model.descriptions import FrozenRecord
from lda_engine.options import Label

MOST_PHRASES = 20
MEANING_SIZE = 48
_OWN = 1.25  # the power of `own`: "playoff" names a sport better than the commoner "game"
_ONE_SIDED = 0.4  # on a topic's lesser phrases, so that no one topic names a whole group


class Use(NamedTuple):
    """Of a phrase, by a topic or a theme."""

    weight: Annotated[float, Field(ge=0, le=100)]
    """The share of its documents that have the phrase, times how well that reads as a name."""
    own: Annotated[float, Field(ge=0, le=1)]
    """The share of the documents with the phrase that are its."""

    @property
    def merit(self) -> float:
        return self.weight * math.pow(self.own, _OWN)


Phrases = dict[Label, Use]


class Profile(FrozenRecord):
    n_documents: float = Field(ge=0, le=1e18)
    """After an update, the earlier ones count as far as they are remembered."""
    label: Label | None = None
    """None if its documents share no phrase."""
    phrases: Phrases = Field(default_factory=dict, max_length=MOST_PHRASES)
    meaning: tuple[Annotated[float, Field(ge=-1, le=1)], ...] = Field((), max_length=MEANING_SIZE)
    """Where word vectors put the topic among the others."""
    sides: tuple[Label, Label] | None = None
    """If its documents fall in two camps: some words of each."""
    is_junk: bool = False
    """Whether its documents are hardly in the corpus's language."""


def pooled(phrases: Sequence[Phrases], sizes: Sequence[float]) -> Phrases:
    """The best phrases of several topics taken together."""
    weights, own, total = defaultdict[str, float](float), defaultdict[str, float](float), sum(sizes) or 1
    spelling, topics_with = dict[str, str](), Counter(text.casefold() for texts in phrases for text in texts)
    for of_topic, size in zip(phrases, sizes, strict=True):
        best = max((use.merit for use in of_topic.values()), default=0)
        for text, use in of_topic.items():
            first = spelling.setdefault(text.casefold(), text)
            speaks_for_more = use.merit == best or topics_with[text.casefold()] > 1
            weights[first] += use.weight * size / total * (1 if speaks_for_more else _ONE_SIDED)
            own[first] += use.own
    uses = {text: Use(min(weight, 100), min(own[text], 1)) for text, weight in weights.items()}
    return dict(sorted(uses.items(), key=lambda entry: -entry[1].merit)[:MOST_PHRASES])
