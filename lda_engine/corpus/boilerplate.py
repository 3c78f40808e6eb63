"""Finds boilerplate: passages that recur in documents which otherwise have nothing in common."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lda_engine.text.boilerplate import (
    BREAK,
    CLAUSE,
    ERASED,
    FREE,
    HASH,
    KEY,
    LINE,
    OFFSET,
    REACH,
    SLOT,
    START,
    STATE,
    STRETCH,
    WORD,
    Words,
    split,
)

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

# How many texts a passage must be in: a number, and a share of all. People often choose the same few words,
# so a short passage needs more.
_FEWEST, _LEAST_SHARE = 4, 0.001
_FEWEST_SHORT, _LEAST_SHARE_SHORT = 8, 0.01
_LONG = 10 * WORD
# How much more alike than others the texts of a passage may be. Those of one subject are several times so.
_MOST_ALIKE, _MOST_ALIKE_SHORT = 2.0, 1.4
_CHANCE = 0.3  # the variance of two texts' cosine, over its mean
_MOSTLY, _SELDOM = 0.7, 0.15
_SLOT_SHARE = 1 / 3  # of a word's uses; with fewer in slots, it is an ordinary word
# Any corpus has a few stock phrases. So little sways no topic, and is not worth the search in every text.
_NOTABLE_SHARE = 0.03


class Passage(NamedTuple):
    """Where to see an example."""

    text: int
    start: int
    n_texts: int


class Boilerplate(NamedTuple):
    keys: list[int]
    share: float
    """Of a text's words, on average."""
    examples: list[Passage]
    """The bulkiest first."""


def find_boilerplate(texts: Sequence[str], categories: Sequence[str | None]) -> Boilerplate | None:
    """A passage that goes with one of the texts' `categories` is no boilerplate."""
    numbers: dict[str | None, int] = {None: -1}
    labels = np.array([numbers.setdefault(name, len(numbers)) for name in categories])
    sample = _Sample(split(texts))
    keys = _Keys(sample, sample.table[:, KEY], sample.table[:, KEY] != 0)
    passages = keys.recur(_FEWEST, _LEAST_SHARE)
    passages &= keys.share(_bridges(sample, keys)) < _MOSTLY
    stands_apart = sample.states(keys.values[passages]) == ERASED
    passages &= keys.share(stands_apart) >= _MOSTLY
    passages &= keys.share(sample.is_all(stands_apart)) < _SELDOM  # what people send alone is a message
    if not passages.any():
        return None

    free = sample.states(keys.values[passages]) == FREE
    has_own_words = sample.has_stretch(free)[sample.text]
    is_escorted = keys.share(has_own_words) >= 0.5
    # Where everything recurs, a text's rarest clause is taken for its message.
    core = free | (~has_own_words & _rarest_clauses(sample, keys, passages & is_escorted))
    subjects = _Subjects(sample, core, labels)
    passage_sizes = keys.passage_sizes()
    is_long = passage_sizes >= _LONG
    passages &= keys.share(core) < _SELDOM
    passages &= is_escorted | (is_long & (keys.share(sample.on_later_line(core)) >= _MOSTLY))
    passages &= is_long | keys.recur(_FEWEST_SHORT, _LEAST_SHARE_SHORT)
    passages &= subjects.differ(keys, passages, is_long)

    states = sample.states(keys.values[passages])
    share = float(np.average(states == ERASED, weights=1 / np.bincount(sample.text)[sample.text]))
    if share < _NOTABLE_SHARE:
        return None
    slots = _slot_words(sample, states, labels)
    return Boilerplate(
        [*keys.values[passages].tolist(), *slots.tolist()], share, keys.examples(passages, passage_sizes)
    )


class _Sample:
    """The words of all texts. Each array has a value for each word."""

    def __init__(self, words: Words) -> None:
        self._words, self.table, self.n_texts = words, words.table[:-1], len(words.ends)
        self.text = np.repeat(np.arange(self.n_texts), np.diff(words.ends, prepend=0))
        self.clause = np.cumsum(self.table[:, BREAK] >= CLAUSE) - 1
        self.sizes = np.diff(words.table[:, OFFSET])
        self.key_sizes = words.table[self.table[:, REACH], OFFSET] - self.table[:, OFFSET]

    def states(self, keys: Ints) -> Ints:
        self._words.mark(keys.tolist())
        return self.table[:, STATE].copy()

    def is_all(self, chosen: Mask) -> Mask:
        """Whether a word's text is one clause, all of chosen words."""
        n_clauses = np.bincount(self.text, self.table[:, BREAK] >= CLAUSE)
        return np.asarray((n_clauses == 1) & (np.bincount(self.text, ~chosen) == 0))[self.text]

    def has_stretch(self, chosen: Mask) -> Mask:
        """For each text, whether one clause has a stretch's worth of the chosen words."""
        enough = np.bincount(self.clause, self.sizes * chosen)[self.clause] >= STRETCH
        return np.bincount(self.text[enough], minlength=self.n_texts) > 0

    def on_later_line(self, chosen: Mask) -> Mask:
        """Whether a chosen word stands on an earlier line of the same text."""
        line = np.cumsum(self.table[:, BREAK] == LINE)
        first = np.full(self.n_texts, len(line))
        np.minimum.at(first, self.text[chosen], line[chosen])
        return np.asarray(line > first[self.text])


class _Keys:
    """The distinct values that some words have. Each array has an entry for each value."""

    def __init__(self, sample: _Sample, values: Ints, chosen: Mask) -> None:
        self._sample, self.words = sample, np.flatnonzero(chosen)
        self.values, self.numbers = np.unique(values[chosen], return_inverse=True)
        # `return_index` would need a stable sort, which takes several times as long.
        self._firsts = np.full(len(self.values), len(self.words))
        np.minimum.at(self._firsts, self.numbers, np.arange(len(self.words)))
        self.texts = csr_array(
            (np.ones(len(self.words), np.bool_), (self.numbers, sample.text[chosen])),
            (len(self.values), sample.n_texts),
        )
        self.n_texts = np.diff(self.texts.indptr)
        self.n_uses = np.bincount(self.numbers)

    def recur(self, fewest: int, share: float) -> Mask:
        return np.asarray(self.n_texts >= max(fewest, share * self._sample.n_texts))

    def share(self, chosen: Mask) -> NDArray[np.float64]:
        """Of each key's uses, those at the chosen words."""
        return np.bincount(self.numbers, chosen[self.words]) / self.n_uses

    def at_words(self, values: NDArray[np.integer | np.bool_]) -> Ints:
        """For each word its key's value, or 0."""
        spread = np.zeros(len(self._sample.text), np.int64)
        spread[self.words] = values[self.numbers]
        return spread

    def passage_sizes(self) -> NDArray[np.float64]:
        """Keys that are in the very same texts are of one passage."""
        firsts = self.words[self._firsts]
        opens = self._sample.table[firsts, BREAK] >= CLAUSE
        passages = self._passages()
        sizes = np.where(opens, self._sample.key_sizes[firsts], self._sample.sizes[firsts])
        return np.bincount(passages, sizes)[passages].astype(np.float64)

    def examples(self, chosen: Mask, sizes: NDArray[np.float64]) -> list[Passage]:
        firsts = self.words[self._firsts]
        order = np.lexsort((firsts, -sizes * self.n_texts))
        order = order[chosen[order]]
        order = order[np.sort(np.unique(self._passages()[order], return_index=True)[1])]
        texts, starts = self._sample.text[firsts[order]], self._sample.table[firsts[order], START]
        return [*map(Passage, texts.tolist(), starts.tolist(), self.n_texts[order].tolist())]

    def _passages(self) -> Ints:
        codes = np.random.default_rng(0).integers(2**44, size=self._sample.n_texts)
        return np.unique(self.texts @ codes, return_inverse=True)[1]


def _bridges(sample: _Sample, keys: _Keys) -> Mask:
    """The words whose keys overlap a far commoner one, as where a signature follows with no full stop."""
    n_texts = keys.at_words(keys.n_texts)
    bridges = np.zeros(len(n_texts), np.bool_)
    for step in range(1, STRETCH // WORD):
        overlap = sample.clause[step:] == sample.clause[:-step]
        bridges[:-step] |= overlap & (_SELDOM * n_texts[step:] > n_texts[:-step])
        bridges[step:] |= overlap & (_SELDOM * n_texts[:-step] > n_texts[step:])
    return bridges


def _rarest_clauses(sample: _Sample, keys: _Keys, is_escorted: Mask) -> Mask:
    """The words of each text's rarest clause. One that is short, or often beside free text, comes last."""
    opens = sample.table[:, BREAK] >= CLAUSE
    ranks = keys.at_words(keys.n_texts), sample.key_sizes < STRETCH, keys.at_words(is_escorted), sample.text
    order = np.lexsort([rank[opens] for rank in ranks])
    return np.isin(sample.clause, order[np.unique(sample.text[opens][order], return_index=True)[1]])


class _Subjects:
    """What each text is about: the tf-idf of its own words, and its category."""

    def __init__(self, sample: _Sample, own: Mask, categories: Ints) -> None:
        words = _Keys(sample, sample.table[:, HASH], own)
        weights = np.log(sample.n_texts / words.n_texts) * (words.n_texts > 1)
        by_words = csr_array(words.texts.T * weights)
        norms = np.sqrt(by_words.power(2).sum(axis=1))
        labelled = np.flatnonzero(categories >= 0)
        by_category = csr_array(
            (np.ones(len(labelled)), (labelled, categories[labelled])), (sample.n_texts, categories.max() + 2)
        )
        self._views = csr_array(by_words / np.maximum(norms, 1e-9)[:, None]), by_category

    def differ(self, keys: _Keys, chosen: Mask, lenient: Mask) -> Mask:
        """Whether the texts of each chosen key are about as unlike each other as any are."""
        rows = np.flatnonzero(chosen)
        different = chosen.copy()
        # In pieces, since a key's sum may hold most of the vocabulary.
        for part in np.array_split(rows, len(rows) // 500 + 1):
            for vectors in self._views:
                (usual,), _ = _likeness(csr_array(np.ones((1, vectors.shape[0]))), vectors)
                likeness, n_pairs = _likeness(keys.texts[part], vectors)
                chance = np.sqrt(usual * _CHANCE / n_pairs)
                most = np.where(
                    lenient[part], _MOST_ALIKE * usual + 2 * chance, _MOST_ALIKE_SHORT * usual + chance
                )
                different[part] &= likeness <= most + 1e-9
        return different


def _likeness(groups: csr_array, vectors: csr_array) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The mean cosine of two texts of each group, and the number of such pairs. Vectors are 1 long, or 0."""
    n = groups @ vectors.power(2).sum(axis=1)
    n_pairs = np.maximum(n * (n - 1) / 2, 1)
    return np.maximum((groups @ vectors).power(2).sum(axis=1) - n, 0) / 2 / n_pairs, n_pairs


def _in_usual_slots(sample: _Sample, states: Ints) -> Mask:
    """The words beside a passage that usually has a slot there. A writer's short sentence is none."""
    hashes, is_slot = sample.table[:, HASH], states == SLOT
    run = np.cumsum(~is_slot | (np.diff(sample.text, prepend=-1) > 0))
    usual = np.zeros(len(is_slot), np.bool_)
    for step in (1, -1):
        # A passage's edge is known by its two outermost words.
        edges = _Keys(sample, 2 * hashes + np.roll(hashes, step), states == ERASED)
        borders = np.roll(is_slot, -step) & (np.roll(sample.text, -step) == sample.text)
        usual |= np.roll(borders & (edges.at_words(edges.share(borders) >= 0.5) > 0), step)
    return np.asarray(is_slot & np.isin(run, run[usual]))


def _slot_words(sample: _Sample, states: Ints, categories: Ints) -> Ints:
    """The names, days and places that fill the passages' slots. A value that tells the subject is none."""
    hashes = sample.table[:, HASH]
    in_slots, anywhere = (
        _Keys(sample, hashes, _in_usual_slots(sample, states)),
        _Keys(sample, hashes, states != ERASED),
    )
    chosen = (
        in_slots.n_uses >= _SLOT_SHARE * anywhere.n_uses[np.searchsorted(anywhere.values, in_slots.values)]
    )
    chosen &= in_slots.n_texts > 1
    subjects = _Subjects(sample, states == FREE, categories)
    return in_slots.values[subjects.differ(in_slots, chosen, lenient=chosen)]
