"""Names for topics and themes, from the phrases that their documents use."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from lda_engine.model.profiles import Phrases

_SAYS_ENOUGH = 0.3  # the merit from which a phrase of several words needs no second beside it
_NEARLY_AS_GOOD = 0.45  # of a word's merit: a phrase that has the word and so much takes its place
_WORTH_ADDING = 0.3  # of the first phrase's merit, and less beside a weak one
_STEM = 5  # letters: words that begin alike so far say the same
_UNITS = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+")  # a Chinese character counts as a word


def distinct_labels(groups: Sequence[Phrases], taken: Iterable[str] = ()) -> list[str | None]:
    """A label for each, or None if none is left for it. The one with the best phrase chooses first."""
    used, labels = {_stems(label) for label in taken}, list[str | None]([None] * len(groups))
    best = [max((use.merit for use in phrases.values()), default=0) for phrases in groups]
    for at in sorted(range(len(groups)), key=lambda at: -best[at]):
        labels[at] = label = next((one for one in _proposals(groups[at]) if _stems(one) not in used), None)
        used.add(_stems(label or ""))
    return labels


def _proposals(phrases: Phrases) -> Iterator[str]:
    ranked = sorted(phrases, key=lambda text: -phrases[text].merit)
    merits: dict[str, float] = {}
    for text in ranked:
        least = _NEARLY_AS_GOOD * phrases[text].merit
        fuller = (other for other in ranked if _stems(other) > _stems(text) and phrases[other].merit >= least)
        merits.setdefault(text if " " in text else next(fuller, text), phrases[text].merit)
    for place, (first, merit) in enumerate(merits.items()):
        if phrases[first].merit >= _SAYS_ENOUGH and " " in first:
            yield first
        for second in [*merits][place + 1 :]:
            says_more = _stems(first).isdisjoint(_stems(second)) and not _within(first, second)
            if says_more and merits[second] >= _WORTH_ADDING * merit * min(merit / _SAYS_ENOUGH, 1):
                both = _stems(first) | _stems(second)
                yield from (text for text in ranked if _stems(text) >= both)
                yield f"{first} & {second}"
        yield first
    yield from ranked


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s")[:_STEM] for word in _UNITS.findall(text.casefold()))


def _within(first: str, second: str) -> bool:
    shorter, longer = sorted((first.casefold(), second.casefold()), key=len)
    return shorter in longer
