"""How alike topics are, whatever their vocabularies."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lda_engine.documents import Document
from lda_engine.evaluation.top_words import LeadingWords
from lda_engine.text import Encoder, TextPipeline

SAME_TOPIC = 0.4
"""The least similarity of a match: below the 0.5 of a topic that halves, above the 0.33 of a third."""


def similarities(first: Sequence[LeadingWords], second: Sequence[LeadingWords]) -> NDArray[np.float64]:
    """(len(first), len(second)) the weight that two topics have in common: the sum of the smaller weights.

    It is linear in mixing, so a topic that is now three tenths its old subject scores 0.3.
    """
    common = np.zeros((len(first), len(second)))
    left, right = _by_word(first), _by_word(second)
    for word in left:
        if word in right:
            (rows, row_weights), (columns, column_weights) = left[word], right[word]
            common[np.ix_(rows, columns)] += np.minimum.outer(row_weights, column_weights)
    return np.minimum(common, 1)


def _by_word(topics: Sequence[LeadingWords]) -> dict[str, tuple[list[int], list[float]]]:
    index: dict[str, tuple[list[int], list[float]]] = {}
    for topic_id, topic in enumerate(topics):
        for word, weight in topic.items():
            topic_ids, weights = index.setdefault(word, ([], []))
            topic_ids.append(topic_id)
            weights.append(weight)
    return index


def word_ids_in(
    terms: Sequence[str], source: TextPipeline, vocabulary: Sequence[str], pipeline: TextPipeline
) -> NDArray[np.intp]:
    """Where another model's terms are in `vocabulary`, or -1.

    A term that is not there as it stands is read again by `pipeline`, so that topics are still
    recognised after stemming is switched on, or when text follows tokens.
    """
    position = {word: index for index, word in enumerate(vocabulary)}
    ids = np.array([position.get(term, -1) for term in terms], np.intp)
    missing = np.flatnonzero(ids < 0)
    if len(missing):
        texts = [Document(text=source.display(terms[index])) for index in missing.tolist()]
        encoded = Encoder(pipeline, vocabulary).encode(texts)
        one_word = (encoded.n_tokens == 1) & (encoded.n_known == 1)
        ids[missing[one_word]] = encoded.counts.indices[encoded.counts.indptr[:-1][one_word]]
    return ids


def translated(
    topics: Sequence[LeadingWords], source: TextPipeline, vocabulary: Sequence[str], pipeline: TextPipeline
) -> list[LeadingWords]:
    """The topics in the terms of `vocabulary`. A word that it lacks stays, and counts as a difference."""
    terms = list({term: None for topic in topics for term in topic})
    ids = word_ids_in(terms, source, vocabulary, pipeline)
    renamed = {term: vocabulary[index] for term, index in zip(terms, ids, strict=True) if index >= 0}
    results: list[LeadingWords] = [{} for _ in topics]
    for result, topic in zip(results, topics, strict=True):
        for term, weight in topic.items():
            word = renamed.get(term, term)
            result[word] = min(result.get(word, 0.0) + weight, 1.0)
    return results
