"""Ways to look at topics: their words by relevance, a map, and a word's topics."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.model.parameters import Parameters, top_indices
from lda_engine.model.records import WordTopic, WordWeight

_MAP_WORDS = 10_000


def ranked_words(parameters: Parameters, topic_id: int, top_n: int, relevance: float) -> list[WordWeight]:
    """A topic's words by Sievert & Shirley (2014): log p(w|k) - (1 - relevance) log p(w)."""
    row, marginal = parameters.beta[topic_id], parameters.marginal
    scores = row if relevance == 1 else row * marginal ** np.float32(relevance - 1)
    return [
        WordWeight(word=parameters.word(i), weight=row.item(i), corpus_weight=marginal.item(i))
        for i in top_indices(scores, top_n)
    ]


def map_coordinates(parameters: Parameters) -> NDArray[np.float64]:
    """Classical scaling of the topics' Hellinger distances, which is the PCA of the roots of beta."""
    roots = np.sqrt(parameters.beta[:, top_indices(parameters.beta.max(axis=0), _MAP_WORDS)] / 2)
    roots -= roots.mean(axis=0)
    variances, axes = np.linalg.eigh((roots @ roots.T).astype(np.float64))
    coordinates = np.zeros((len(roots), 2))
    for column, (variance, axis) in enumerate(zip(variances[:-3:-1], axes.T[:-3:-1], strict=True)):
        # An eigenvector's sign is arbitrary; fixing it keeps the picture from flipping.
        coordinates[:, column] = axis * np.sign(axis[np.abs(axis).argmax()]) * np.sqrt(max(variance, 0))
    return coordinates


def topics_of_word(parameters: Parameters, word: str, top_k: int) -> list[WordTopic]:
    """The word is tried as a token, then read as text, so "Courts" finds the stem "court"."""
    if not (found := sorted(set(parameters.encoder.word_ids(word)))):
        return []
    weights = parameters.beta[:, found].astype(np.float64)
    occurrences = weights * parameters.shares[:, None]
    shares = occurrences / occurrences.sum(axis=0)
    topics, columns = np.unravel_index(top_indices(weights.ravel(), top_k), weights.shape)
    return [
        WordTopic(topic_id=int(k), word=parameters.word(found[i]), weight=weights[k, i], share=shares[k, i])
        for k, i in zip(topics, columns, strict=True)
    ]
