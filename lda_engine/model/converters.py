"""Models that were trained elsewhere."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lda_engine.errors import InvalidModelError
from lda_engine.limits import Limits
from lda_engine.model.parameters import Parameters, as_probabilities, check_parameters
from lda_engine.text import TextPipeline


def from_arrays(beta: ArrayLike, alpha: ArrayLike, vocabulary: Iterable[str], limits: Limits) -> Parameters:
    try:
        weights, prior = np.asarray(beta, np.float64), np.array(alpha, np.float64)
    except (TypeError, ValueError):
        raise InvalidModelError("beta and alpha must be dense, rectangular arrays of numbers.") from None
    if weights.ndim != 2 or not weights.size:
        raise InvalidModelError(f"beta has the shape {weights.shape}. It must be topics x words.")
    if not (weights.min() >= 0 and weights.max() < 1e30):
        raise InvalidModelError(
            "beta has a negative, NaN or infinite entry. Give probabilities or counts, not their logarithms."
        )
    if not (used := weights.any(axis=1)).all():
        raise InvalidModelError(f"Row {used.argmin()} of beta is all zeros. Remove that topic.")
    if isinstance(vocabulary, (str, Mapping, set, frozenset)):
        # Iterating a word-to-column mapping would silently put the words in another order.
        raise InvalidModelError("The vocabulary must be a list of words, in the order of beta's columns.")

    n_topics = len(weights)
    probabilities = as_probabilities(weights)
    parameters = Parameters(
        beta=probabilities,
        alpha=np.full(n_topics, prior) if prior.ndim == 0 else prior,
        eta=None,
        topic_scale=np.ones(n_topics),
        topic_tokens=np.zeros(n_topics),
        term_frequency=probabilities.mean(axis=0, dtype=np.float64),
        vocabulary=tuple(str(word) if isinstance(word, str) else word for word in vocabulary),
        pipeline=TextPipeline.for_tokens(),
    )
    check_parameters(parameters, limits)
    return parameters


def from_sklearn(lda: Any, vectorizer: Any, limits: Limits) -> Parameters:
    from sklearn.exceptions import NotFittedError

    pipeline = TextPipeline.from_count_vectorizer(vectorizer)
    try:
        vocabulary = vectorizer.get_feature_names_out()
    except NotFittedError:
        raise InvalidModelError("The vectoriser is not fitted. Give the one that made the counts.") from None
    if hasattr(lda, "beta_"):
        return replace(from_arrays(lda.beta_, lda.alpha_, vocabulary, limits), pipeline=pipeline)
    if not hasattr(lda, "exp_dirichlet_component_"):
        raise InvalidModelError(f"This {type(lda).__name__} is not a fitted LatentDirichletAllocation.")

    # scikit-learn infers with exp(E[log beta]), whose rows sum to less than 1, each by its own factor.
    weights = np.asarray(lda.exp_dirichlet_component_, np.float64)
    if weights.shape[1] != len(vocabulary):
        raise InvalidModelError(
            f"The model has {weights.shape[1]:,} words and the vectoriser {len(vocabulary):,}. "
            "Give the vectoriser that made the counts."
        )
    # It adds machine epsilon to each word's normaliser, which silences words that training never saw.
    heard = weights.max(axis=0) > np.finfo(np.float64).eps
    weights = np.maximum(weights[:, heard], 1e-300)
    counts = np.maximum(lda.components_[:, heard] - lda.topic_word_prior_, 0).astype(np.float64)
    parameters = replace(
        from_arrays(weights, lda.doc_topic_prior_, vocabulary[heard], limits),
        eta=float(lda.topic_word_prior_) or None,
        topic_scale=np.minimum(weights.sum(axis=1), 1),
        topic_tokens=counts.sum(axis=1),
        term_frequency=counts.sum(axis=0),
        pipeline=pipeline,
    )
    check_parameters(parameters, limits)
    return parameters
