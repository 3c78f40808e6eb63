"""Edits that seem worth a look: twins to merge, mixed topics to split, and junk to set aside."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from lda_engine.errors import listed
from lda_engine.evaluation.measures import DEAD_SHARE
from lda_engine.evaluation.similarity import similarities
from lda_engine.model.contents import Contents
from lda_engine.model.descriptions import Suggestion

_MOST = 5  # of each kind
_SHOWN = 3  # words
_TWINS = 0.25  # of the weight of their leading words; distinct subjects seldom share a fifth


def suggestions(model: Contents) -> list[Suggestion]:
    order = np.argsort(-model.document_shares, kind="stable").tolist()
    shown = [k for k in order if model.topic_keys[k] not in model.ignored]
    kinds = _twins(model, shown), _mixed(model, shown), _junk(model, shown)
    return [suggestion for kind in kinds for suggestion in islice(kind, _MOST)]


def _twins(model: Contents, shown: list[int]) -> Iterator[Suggestion]:
    """Never topics that a user has told apart by their categories, and each topic once."""
    parameters, keys, paired = model.parameters, model.topic_keys, set[int]()
    words = [parameters.leading_words[k] for k in shown]
    alike = np.triu(similarities(words, words), 1)
    for at in sorted(np.argwhere(alike >= _TWINS).tolist(), key=lambda at: -alike[*at]):
        first, second = (shown[place] for place in at)
        one, other = (words[place] for place in at)
        ranked = (Counter(one) & Counter(other)).most_common(_SHOWN)
        common = [parameters.pipeline.display(term) for term, _ in ranked]
        same_category = model.categories.get(keys[first]) == model.categories.get(keys[second])
        if same_category and paired.isdisjoint((first, second)):
            paired |= {first, second}
            detail = f"Both lead with the same words: {listed(common)}."
            yield Suggestion(action="merge", topic_keys=(keys[first], keys[second]), detail=detail)


def _mixed(model: Contents, shown: list[int]) -> Iterator[Suggestion]:
    for k in shown if (profiles := model.parameters.profiles) else ():
        if (sides := profiles[k].sides) and not profiles[k].is_junk:
            detail = f"Its documents say either “{sides[0]}” or “{sides[1]}”, and seldom both."
            yield Suggestion(action="split", topic_keys=(model.topic_keys[k],), detail=detail)


def _junk(model: Contents, shown: list[int]) -> Iterator[Suggestion]:
    profiles = model.parameters.profiles
    for k in shown:
        key = model.topic_keys[k]
        if profiles and profiles[k].is_junk:
            detail = "Its documents are hardly in the language of the others, or are not prose."
        elif model.document_shares[k] * len(shown) < DEAD_SHARE and key not in model.categories:
            detail = "It has almost no documents."
        else:
            continue
        yield Suggestion(action="ignore", topic_keys=(key,), detail=detail)
