"""Groups of recent documents that are on a subject which the model's training documents lacked.

A group grows from the strangest neighbourhoods. It is reported only if its words are commoner than they were
in training by more than chance explains, so documents that are merely hard make no subject.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtri, xlogy

from lda_engine.traffic.space import Space

Values = NDArray[np.float64]

_SEED, _NEAR, _STEPS = 12, 15, 12  # documents that start a group, neighbours that vote, and rounds
_MOST_SEEDS, _VAIN_SEEDS = 30, 4
_WORDS, _MEANING, _NEIGHBOURS, _BIAS = 0.55, 0.7, 3.8, -6.7
_OLD_WORDS, _DOUBT, _SURPRISE = -0.65, 1.2, 0.2
"""The log odds that a document belongs to a group, for each standard deviation of each sign."""
_MEMBER = 0.4  # the chance from which a document is listed
_SMALL = 0.04  # of the documents
_FEWEST = 5  # documents
_SUPPORT = 0.06  # of a group's documents: a word that fewer have says little of its subject
_CHANCE = 0.3  # what a word gains from the group having been chosen for its strangeness
_EVIDENCE = 4.2  # standard deviations; usual traffic seldom passes 3.5
_SHOWN_WORDS, _FEW_WORDS = 8, 500
_TOKENS_IF_UNKNOWN = 3  # an import is taken to have learned from so many times the traffic


class Group(NamedTuple):
    evidence: float
    words: list[str]
    rows: NDArray[np.intp]
    """The most typical first."""


def new_subjects(
    space: Space, topic_words: NDArray[np.float32], frequency: Values, trust: Values
) -> list[Group]:
    """The best supported first, and no document in two.

    `topic_words` and `frequency` are the model's counts. `trust` has rows of how sure it is of each document.
    """
    if len(space.meanings) < _FEWEST:
        return []
    search, found, n_vain = _Search(space, topic_words, frequency, trust), [], 0
    nearest = space.neighbours[0]
    seeds = np.column_stack((np.arange(len(nearest)), nearest[:, : min(_SEED, len(nearest) // 5)]))
    strangeness = search.strangeness[seeds].mean(axis=1)
    for _ in range(_MOST_SEEDS):
        seed = seeds[start := strangeness.argmax()]
        group = search.described(search.grown(seed))
        strangeness[[*seed, *nearest[start], *group.rows]] = -np.inf
        if group.evidence > _EVIDENCE:
            found.append(group)
        elif (n_vain := n_vain + 1) == _VAIN_SEEDS:
            break
        if strangeness.max() == -np.inf:
            break
    subjects, taken = [], np.zeros(len(nearest), np.bool_)
    for group in sorted(found, key=lambda group: -group.evidence):
        rest = search.described(group.rows[~taken[group.rows]])
        if rest.evidence > _EVIDENCE and 3 * len(rest.rows) > 2 * len(group.rows):
            subjects.append(rest)
            taken[rest.rows] = True
    return subjects


class _Search:
    def __init__(
        self, space: Space, topic_words: NDArray[np.float32], frequency: Values, trust: Values
    ) -> None:
        self._space, counts, n_words = space, space.counts, len(space.ids)
        self._has = counts._replace(data=np.ones_like(counts.data)).to_sparse(n_words)
        self._rows = np.repeat(np.arange(counts.n_documents), np.diff(counts.indptr))
        tokens, self._uses = np.bincount(counts.indices, counts.data), np.bincount(counts.indices)
        is_old = space.ids < len(frequency)
        scale = 1 if frequency.sum() > 2 else _TOKENS_IF_UNKNOWN * tokens.sum() / frequency.sum()
        # A word that the model left out was rarer than its rare words, if it has any.
        unseen = max(scale * np.quantile(frequency, 0.1) * 0.6 * (len(frequency) > _FEW_WORDS), 0.7)
        before, ratio = np.full(n_words, unseen), tokens.sum() / (scale * frequency.sum())
        before[is_old] = np.maximum(scale * frequency[space.ids[is_old]], unseen)
        self._usual = (before + tokens) / (tokens.sum() * (1 + 1 / ratio))

        # The G-test of each word, by documents, since a text repeats its words.
        now, then = self._uses, before * self._uses / tokens
        rate = (now + then) / (1 + ratio)
        self._rise = (xlogy(now, now / (rate * ratio)) + xlogy(then, then / rate)) * np.sign(
            now - then * ratio
        )

        topics = np.zeros((len(topic_words), n_words), np.float32)
        topics[:, is_old] = topic_words[:, space.ids[is_old]] * scale
        sizes = topic_words.sum(axis=1, keepdims=True) * scale
        lift = np.log((topics / self._usual + sizes.mean()) / (sizes + sizes.mean()), dtype=np.float32)
        old_words = (space.words @ lift.T).max(axis=1)
        doubt = -sum(map(_normal_scores, trust))
        # A document's own use of a word does not count.
        surprise = space.words @ np.log((now + 0.5) / (then * ratio + 1.5))
        self._signs = np.array([old_words, doubt, surprise])
        self.strangeness = doubt / len(trust) + _normal_scores(surprise) / 2
        self._has_words = np.diff(counts.indptr) > 0
        self.strangeness[~self._has_words] = self.strangeness.min()

    def grown(self, seed: NDArray[np.intp]) -> NDArray[np.intp]:
        """The documents that are more like each other than like any topic. None vouches for itself."""
        words, meanings = self._space.words, self._space.meanings
        near, share = self._space.neighbours[0][:, :_NEAR], np.zeros(len(meanings))
        weights = np.array([_WORDS, _MEANING, _OLD_WORDS, _DOUBT, _SURPRISE])
        share[seed] = 1
        for _ in range(_STEPS):
            uses = share @ self._has
            others = np.maximum(uses[words.indices] - share[self._rows], 0) / (uses.sum() + 1e-9)
            lift = np.log1p(others / self._usual[words.indices]) - np.log(2)
            centre = share.astype(np.float32) @ meanings
            along = meanings @ centre
            by_meaning = (along - share) / np.sqrt(np.maximum(centre @ centre - 2 * share * along, 0) + 1)
            by_words = np.bincount(self._rows, lift * words.data, len(share))
            signs = _standardised(np.vstack((by_words, by_meaning * bool(meanings.size), self._signs)), share)
            odds = weights @ signs + _NEIGHBOURS * share[near].mean(axis=1) + _BIAS
            odds += np.log(max(share.mean() / _SMALL, 1))  # any document is likelier to be in a large group
            share += 0.7 * (expit(odds) * self._has_words - share)
        return np.argsort(-share, kind="stable")[: np.count_nonzero(share > _MEMBER)]

    def described(self, rows: NDArray[np.intp]) -> Group:
        uses = self._has[rows].sum(axis=0)
        own = uses / self._uses * (uses >= max(3, _SUPPORT * len(rows)))
        evidence = own @ (self._rise - _CHANCE) / np.sqrt(own @ own + 3) * (len(rows) >= _FEWEST)
        merit = own * self._rise
        best = np.argsort(-merit, kind="stable")[: min(_SHOWN_WORDS, np.count_nonzero(merit > 0))]
        return Group(float(evidence), [self._space.shown[word] for word in best.tolist()], rows)


def _normal_scores(values: Values) -> Values:
    """By rank, with ties sharing theirs."""
    ordered = np.sort(values)
    ranks = ordered.searchsorted(values) + ordered.searchsorted(values, "right")
    scores: Values = ndtri(ranks / (2 * len(values)))
    return scores


def _standardised(signs: Values, share: Values) -> Values:
    """As if the group were a small part of the documents, or a large one would hide itself."""
    weights = 1 - share * max(1 - _SMALL / (share.mean() + 1e-9), 0)
    centred = signs - np.average(signs, axis=1, weights=weights, keepdims=True)
    scores: Values = centred / np.sqrt(np.average(centred**2, axis=1, weights=weights, keepdims=True) + 1e-12)
    return scores
