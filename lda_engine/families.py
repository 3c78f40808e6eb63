"""What words say about topics: which are forms of one word, how telling each is, and which are filler."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.kernels.grouping import divergences
from lda_engine.kernels.table import Table, by_word

FILLER = -1
"""The family of a word that is common to all topics alike."""

_FILLER_MARGIN, _MOST_FILLER_SPECIFICITY = 0.12, 0.3
"""Filler is within this margin of the least specific words, and under this bound. No fixed bar would do:
in short texts, or beside another language, even "please" leans towards some topics."""
_LEADERS, _SUBJECT_LIFT = 2, 2.0  # so many words lead a topic; a subject is so much commoner in it
_GATHERED = 0.3  # of its uses; "please" may lead a small topic or two, but is mostly elsewhere
_FILLER_DOCUMENTS = 8  # an even spread over fewer is chance
_MOST_FILLER = 0.5  # of all words' weight: where subjects hardly differ, the more telling half must stay


def damped(documents: Counts) -> Counts:
    """Logarithms of the counts, at unit length, so that no repeated word or long document rules a topic."""
    values = np.log1p(documents.data)
    squares = documents._replace(data=values * values).lengths()
    return documents._replace(
        data=values / np.repeat(np.sqrt(squares, dtype="f4"), np.diff(documents.indptr))
    )


def specificity(counts: Table, doubt: float = 0.0) -> NDArray[np.float32]:
    """Each word's KL(p(topic | word) || p(topic)), over the entropy of the topics; 1 if there is one topic.

    A count of `doubt` that is spread evenly over the corpus keeps a rare word from looking telling.
    """
    totals = counts.sum(axis=0, dtype=np.float64)
    shares = totals / (totals.sum() or 1)
    entropy = float(-shares @ np.log(shares + 1e-30))
    if entropy < 1e-3:
        return np.ones(len(counts), np.float32)
    divergence = np.empty(len(counts), np.float32)
    divergences(counts, shares.astype(np.float32), doubt, divergence)
    return divergence / np.float32(entropy) + np.float32(1e-6)


def _subjects(counts: Table) -> NDArray[np.intp]:
    """The words that gather in topics which they lead.

    A word that a third of all documents have cannot be specific, however well it marks those topics.
    """
    totals, uses = counts.sum(axis=0, dtype=np.float64), counts.sum(axis=1, dtype=np.float64)
    gathered, rank = np.zeros(len(counts)), min(_LEADERS, len(counts))
    for topic in np.flatnonzero(totals):
        leaders = np.argpartition(counts[:, topic], -rank)[-rank:]
        inside, elsewhere = counts[leaders, topic], totals.sum() - totals[topic]
        is_commoner = inside * elsewhere > _SUBJECT_LIFT * (uses[leaders] - inside) * totals[topic]
        gathered[leaders] += inside * is_commoner
    return np.flatnonzero(gathered > _GATHERED * uses)


@dataclass(frozen=True, eq=False)
class Families:
    """Words that count as one, such as "card" and "cards"."""

    of_word: NDArray[np.int32]
    """(V,) numbers from 0."""
    frequency: NDArray[np.number]
    """(V,) each word's occurrences."""
    spared: NDArray[np.intp] = field(default_factory=lambda: np.zeros(0, np.intp))
    """Words that a user asked for, which are never filler."""
    filler: NDArray[np.integer] = field(default_factory=lambda: np.zeros(0, np.intp))
    """The families that no list of top words shows."""

    @cached_property
    def matrix(self) -> Any:
        """Sparse, words x families."""
        rows = Counts(np.arange(len(self.of_word) + 1), self.of_word, np.ones(len(self.of_word), np.float32))
        return rows.to_sparse(self.of_word.max() + 1)

    @property
    def shown(self) -> NDArray[np.int32]:
        """`of_word` with `FILLER` for filler, unless that would leave no word."""
        is_filler = np.isin(self.of_word, self.filler)
        return self.of_word if is_filler.all() else np.where(is_filler, np.int32(FILLER), self.of_word)

    @cached_property
    def share_of_family(self) -> NDArray[np.float32]:
        weights = self.frequency + 0.5  # an update's documents lack many of the model's words
        shares: NDArray[np.float32] = (weights / (weights @ self.matrix)[self.of_word]).astype(np.float32)
        return shares

    def merge(self, documents: Counts) -> Counts:
        """The documents in families."""
        return Counts.from_sparse(documents.to_sparse(len(self.of_word)) @ self.matrix)

    def with_filler(self, documents: Counts, counts: Table) -> Self:
        """With the filler marked. `documents` are merged, and `counts` has their words in each topic."""
        telling, weights = specificity(counts), counts.sum(axis=1)
        common = np.bincount(documents.indices, minlength=len(counts)) >= _FILLER_DOCUMENTS
        common[self.filler], weights[self.filler] = False, 0
        suspects = np.flatnonzero(common & (telling < _MOST_FILLER_SPECIFICITY))
        suspects = suspects[np.argsort(telling[suspects], kind="stable")]
        suspects = suspects[telling[suspects] < telling[suspects[:1]].sum() + _FILLER_MARGIN]
        suspects = np.setdiff1d(suspects, _subjects(counts * common[:, None]), assume_unique=True)
        return self.hiding(suspects[np.cumsum(weights[suspects]) <= _MOST_FILLER * weights.sum()])

    def with_filler_of(self, documents: Counts, topic_ids: NDArray[np.intp]) -> Self:
        """The same for documents that are not merged, from the likeliest topic of each."""
        merged = damped(self.merge(documents))
        counts = merged.sums(topic_ids, topic_ids.max() + 1, self.matrix.shape[1])
        return self.with_filler(merged, by_word(counts))

    def hiding(self, families: NDArray[np.integer]) -> Self:
        """With these families as filler too."""
        return replace(
            self, filler=np.setdiff1d(np.union1d(self.filler, families), self.of_word[self.spared])
        )

    def share_out(self, by_family: NDArray[np.float32]) -> NDArray[np.float32]:
        """From K x families to K x V, by each word's share of its family."""
        return by_family.take(self.of_word, axis=1) * self.share_of_family
