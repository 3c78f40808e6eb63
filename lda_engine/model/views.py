"""Ways to look at topics: their words by relevance, a map, and a word's topics."""

from html import escape

import numpy as np
from numpy.typing import NDArray

from lda_engine.evaluation.top_words import top_indices
from lda_engine.inference import SMALLEST_PROBABILITY
from lda_engine.model.descriptions import Topic, WordTopic, WordWeight
from lda_engine.model.parameters import Parameters

_MAP_WORDS = 10_000  # the rest are light in every topic, and hardly move a distance
_MAP_ROUNDS = 200  # a picture needs no exact optimum
_MAP_WORK = 10_000_000
"""Pairs of topics x rounds: about a tenth of a second."""
_LEAST_OCCURRENCES = 0.5  # expected counts are fractions; under this they round to none
_LEAST_SHARE = 0.01  # for an import, which has no counts to tell use from smoothing


def ranked_words(parameters: Parameters, topic_id: int, top_n: int, relevance: float) -> list[WordWeight]:
    row, marginal = parameters.beta[topic_id], parameters.marginal
    return [
        WordWeight(word=parameters.word(i), weight=row.item(i), corpus_weight=marginal.item(i))
        for i in parameters.shown_words(topic_id, top_n, relevance)
    ]


def map_coordinates(parameters: Parameters) -> NDArray[np.float64]:
    """Metric scaling of the topics' Hellinger distances, by SMACOF from the classical solution.

    Classical scaling alone spends both axes on a few outliers, and heaps the other topics together.
    scikit-learn's SMACOF would stall a server for the second that its import takes.
    """
    roots = np.sqrt(parameters.beta[:, top_indices(parameters.beta.max(axis=0), _MAP_WORDS)] / 2)
    roots -= roots.mean(axis=0)
    products = (roots @ roots.T).astype(np.float64)
    variances, axes = np.linalg.eigh(products)
    coordinates = np.zeros((len(roots), 2))
    for column, (variance, axis) in enumerate(zip(variances[:-3:-1], axes.T[:-3:-1], strict=True)):
        # An eigenvector's sign is arbitrary; fixing it keeps the picture from flipping.
        coordinates[:, column] = axis * np.sign(axis[np.abs(axis).argmax()]) * np.sqrt(max(variance, 0))
    wanted = _distances(products)
    for _ in range(min(_MAP_ROUNDS, _MAP_WORK // wanted.size)):
        drawn = _distances(coordinates @ coordinates.T)
        stretch = np.divide(wanted, drawn, out=np.zeros_like(drawn), where=drawn > 1e-6)
        coordinates = (stretch.sum(axis=1, keepdims=True) * coordinates - stretch @ coordinates) / len(roots)
    return coordinates


def _distances(products: NDArray[np.float64]) -> NDArray[np.float64]:
    """The distances between points, from their inner products."""
    squares = products.diagonal()
    distances: NDArray[np.float64] = np.sqrt(np.maximum(squares[:, None] + squares - 2 * products, 0))
    return distances


def topics_of_word(parameters: Parameters, word: str, top_k: int) -> list[WordTopic]:
    """The word is tried as a token, then read as text, so "Courts" finds the stem "court".

    Smoothing gives every topic some weight for every word. Only the topics that really use it are listed.
    """
    if not (found := sorted(set(parameters.encoder.word_ids(word)))):
        return []
    weights = parameters.beta[:, found].astype(np.float64)
    if parameters.counts is not None:
        occurrences = parameters.counts.to_sparse(len(parameters.vocabulary))[:, found].toarray()
        occurrences = occurrences + SMALLEST_PROBABILITY * (parameters.shares[:, None] + 1e-9)
        if parameters.contrast < 1:  # such counts are damped
            occurrences *= (parameters.term_frequency[found] + 1e-9) / occurrences.sum(axis=0)
        least = _LEAST_OCCURRENCES
    else:
        occurrences = weights * parameters.shares[:, None]
        occurrences /= occurrences.sum(axis=0)
        least = _LEAST_SHARE
    shares = occurrences / occurrences.sum(axis=0)
    # A word that is spread thinly still has a home.
    used = (occurrences >= least) | (occurrences == occurrences.max(axis=0))
    best = top_indices((weights * used).ravel(), min(top_k, int(used.sum())))
    topics, columns = np.unravel_index(best, weights.shape)
    return [
        WordTopic(topic_id=int(k), word=parameters.word(found[i]), weight=weights[k, i], share=shares[k, i])
        for k, i in zip(topics, columns, strict=True)
    ]


def html_table(caption: str, topics: list[Topic]) -> str:
    columns = {
        "id": [str(topic.topic_id) for topic in topics],
        "key": [topic.topic_key for topic in topics],
        "label": [topic.label for topic in topics],
        "category": [topic.category or "" for topic in topics],
        "documents": ["ignored" if topic.ignored else f"{topic.document_share:.1%}" for topic in topics],
        "words": [", ".join(entry.word for entry in topic.words) for topic in topics],
    }
    shown = {name: cells for name, cells in columns.items() if any(cells)}
    head = "".join(f"<th>{name}</th>" for name in shown)
    body = "".join(
        "<tr>" + "".join(f'<td style="text-align: left">{escape(cell)}</td>' for cell in row) + "</tr>"
        for row in zip(*shown.values(), strict=True)
    )
    # The classes keep MathJax from reading two dollar signs as a formula.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{escape(caption)}</caption>'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    )
