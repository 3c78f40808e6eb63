"""Whether a topic holds two subjects: two sets of its top words that keep to different documents."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.documents import MAX_LABEL_LENGTH
from lda_engine.model.parameters import Parameters

_WORDS, _WORDS_A_SIDE = 20, 3
_LEAST_DOCUMENTS = 40
_SMALLER_SIDE = 0.15  # of the documents
_APART = 0.3  # the sides meet in under this share of the documents in which they would by chance
_TOGETHER = 1.3  # times what chance gives; synonyms avoid each other too, but bring no company


def sides_of(
    documents: Counts, topic_ids: NDArray[np.intp], parameters: Parameters
) -> list[tuple[str, str] | None]:
    """For each topic, some words of each side, if it has two."""
    n_words = max(len(parameters.vocabulary), documents.indices.max() + 1)
    matrix, found = documents.to_sparse(n_words), list[tuple[str, str] | None]()
    for k in range(len(parameters.beta)):
        rows, sides = np.flatnonzero(topic_ids == k), None
        if len(rows) >= _LEAST_DOCUMENTS:
            words = parameters.shown_words(k, _WORDS)
            if columns := _sides(matrix[rows][:, words].toarray() > 0):
                first, second = (", ".join(map(parameters.word, words[np.sort(side)])) for side in columns)
                sides = first[:MAX_LABEL_LENGTH], second[:MAX_LABEL_LENGTH]
        found.append(sides)
    return found


def _sides(present: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]] | None:
    """The words at the two ends of the direction in which the documents differ most."""
    if present.shape[1] < 2 * _WORDS_A_SIDE:
        return None
    scaled = present / np.sqrt(np.maximum(present.sum(axis=1, keepdims=True), 1) * (present.sum(axis=0) + 5))
    order = np.argsort(np.linalg.eigh(np.cov(scaled.T))[1][:, -1])
    sides = order[:_WORDS_A_SIDE], order[-_WORDS_A_SIDE:]
    first, second = (present[:, side].any(axis=1) for side in sides)
    for side in sides:
        rates, n_present = present[:, side].mean(axis=0), present[:, side].sum(axis=1)
        if (n_present * (n_present - 1)).mean() <= _TOGETHER * (rates.sum() ** 2 - rates @ rates):
            return None
    apart = (first & second).mean() < _APART * first.mean() * second.mean()
    return sides if apart and min(first.mean(), second.mean()) >= _SMALLER_SIDE else None
