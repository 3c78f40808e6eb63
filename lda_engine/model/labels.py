"""Names for topics and themes, from the phrases that their documents use."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from lda_engine.model.profiles import Phrases

_SAYS_ENOUGH = 0.15  # the merit from which a phrase of several words needs no second beside it
_NEARLY_AS_GOOD = 0.45  # of a word's merit: a phrase that has the word and so much takes its place
_WORTH_ADDING, _WORTH_TRYING = 0.3, 0.1  # of the first phrase's merit: a second one, and a fuller one
_MOST_WORDS = 5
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


def is_state(word: str) -> bool:
    """Such as "declined" or "pending", which says what became of a thing, and names none."""
    return bool(re.fullmatch("[a-z]{3,}(?:[^e]ed|ing)", word))


def _proposals(phrases: Phrases) -> Iterator[str]:
    ranked = sorted(phrases, key=lambda text: -phrases[text].merit)

    def fuller(text: str, share: float) -> list[str]:
        least = share * phrases[text].merit
        return [other for other in ranked if _stems(other) > _stems(text) and phrases[other].merit >= least]

    merits: dict[str, float] = {}
    for text in ranked:
        merits.setdefault(
            text if " " in text else [*fuller(text, _NEARLY_AS_GOOD), text][0], phrases[text].merit
        )

    def pairs(first: str, share: float) -> Iterator[str]:
        for second, merit in merits.items():
            says_more = _stems(first).isdisjoint(_stems(second)) and not _within(first, second)
            if says_more and merit >= share * merits[first] and f"{first} {second}".count(" ") < _MOST_WORDS:
                yield from (text for text in ranked if _stems(text) >= _stems(first) | _stems(second))
                thing, other = sorted((first, second), key=is_state)
                yield f"{thing} ({other})" if is_state(other) else f"{thing} & {other}"

    for first in merits:
        if phrases[first].merit >= _SAYS_ENOUGH and " " in first:
            yield first
        yield from pairs(first, 0 if is_state(first) else _WORTH_ADDING * (2 if " " in first else 1))
        yield first
        yield from fuller(first, _WORTH_TRYING)
        yield from pairs(first, 0)
    yield from ranked


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s")[:_STEM] for word in _UNITS.findall(text.casefold()))


def _within(first: str, second: str) -> bool:
    shorter, longer = sorted((first.casefold(), second.casefold()), key=len)
    return shorter in longer
