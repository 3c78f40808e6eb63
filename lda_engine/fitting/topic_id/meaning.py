"""What vectors add to the grouping: texts that mean the same lie close, whatever their words."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.fitting.topic_id import settings
from lda_engine.kernels.grouping import score_vectors, spread
from lda_engine.kernels.table import Table, zero_table

Vectors = NDArray[np.float32]


class Meaning(NamedTuple):
    vectors: Vectors
    """A row for each document, whose length is its weight. Zeros if it has none."""
    mass: NDArray[np.float32]
    """How far each document moves its group's direction."""
    weight: float
    """Beside the words, if the two agree well."""

    @classmethod
    def of_words(cls, vectors: Vectors, documents: Counts) -> Self:
        """From sums of word vectors, which blur as a text grows, while its words say more."""
        n_words = np.maximum(np.diff(documents.indptr), settings.SHORT_TEXT)[:, None]
        weighted = unit_rows(vectors) * np.sqrt(settings.SHORT_TEXT / n_words, dtype=np.float32)
        return cls(weighted, np.ones(len(vectors), np.float32), settings.WORD_MEANING)

    @classmethod
    def of_sentences(cls, vectors: Vectors) -> Self:
        """From a sentence encoder's."""
        reduced = unit_rows(vectors @ main_directions(vectors, settings.SENTENCE_DIRECTIONS))
        return cls(reduced, np.ones(len(vectors), np.float32), settings.SENTENCE_MEANING)

    def take(self, rows: NDArray[np.intp]) -> Self:
        return self._replace(vectors=self.vectors[rows], mass=self.mass[rows])

    def scores(self, memberships: Table, by_words: Table, n_groups: int) -> Table | None:
        """In standard deviations of the words' scores. They count as far as they agree with those.

        So vectors that do not know a corpus's language or jargon do no harm.
        """
        scores, centroids = np.empty_like(by_words), zero_table(self.vectors.shape[1] + 1, n_groups)
        n_agreeing = score_vectors(self.vectors, self.mass, memberships, by_words, centroids, scores)
        lengths = np.sqrt(np.einsum("dj,dj->d", self.vectors, self.vectors))
        trust = np.interp(n_agreeing / (np.count_nonzero(lengths) or 1), settings.AGREEMENT, (0, 1))
        if not trust:
            return None
        unit = max(spread(scores, n_groups), 1e-6)
        scores *= np.float32(self.weight * trust * lengths.mean() / unit)
        return scores


def of_vocabulary(documents: Counts, word_vectors: Vectors) -> Meaning | None:
    """None unless most of the documents' words have a vector."""
    matrix, has_vector = documents.to_sparse(len(word_vectors)), np.count_nonzero(word_vectors, axis=1) > 0
    uses = matrix.sum(axis=0)
    if uses @ has_vector <= uses.sum() / 2:
        return None
    # What all of a corpus's texts have in common says nothing about their topics.
    centred = (word_vectors - uses @ word_vectors / (uses @ has_vector)) * has_vector[:, None]
    some = unit_rows(matrix[:: documents.n_documents // settings.DIRECTION_DOCUMENTS + 1] @ centred)
    return Meaning.of_words(matrix @ (centred @ main_directions(some, settings.WORD_DIRECTIONS)), documents)


def main_directions(vectors: Vectors, n: int) -> Vectors:
    """A column for each of the `n` along which the vectors vary most, with zeros if there are not so many."""
    directions = np.zeros((vectors.shape[1], n), np.float32)
    directions[:, : vectors.shape[1]] = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :n]
    return directions


def unit_rows(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    return unit
