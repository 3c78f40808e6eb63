"""Models that were trained elsewhere. The objects are read by their attributes, so no peer is imported."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lda_engine.errors import InvalidModelError
from lda_engine.inference import as_probabilities
from lda_engine.limits import Limits
from lda_engine.model.mallet import read_state
from lda_engine.model.parameters import Parameters, check_parameters, sparse_counts
from lda_engine.model.stems import refuse_stems
from lda_engine.text import TextPipeline

_NO_STEMS = "none"


def from_arrays(
    beta: ArrayLike, alpha: ArrayLike, vocabulary: Iterable[str], stemmer: str | None, limits: Limits
) -> Parameters:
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
    if stemmer is None:
        refuse_stems(parameters.vocabulary)
    elif stemmer.strip().lower() == _NO_STEMS:
        stemmer = None
    return replace(parameters, pipeline=TextPipeline.for_import(parameters.vocabulary, stemmer))


def from_sklearn(lda: Any, vectorizer: Any, limits: Limits) -> Parameters:
    from sklearn.exceptions import NotFittedError

    pipeline = TextPipeline.from_count_vectorizer(vectorizer)
    try:
        vocabulary = vectorizer.get_feature_names_out()
    except NotFittedError:
        raise InvalidModelError("The vectoriser is not fitted. Give the one that made the counts.") from None
    if hasattr(lda, "beta_"):
        return replace(from_arrays(lda.beta_, lda.alpha_, vocabulary, _NO_STEMS, limits), pipeline=pipeline)
    if not hasattr(lda, "exp_dirichlet_component_"):
        raise InvalidModelError(f"This {type(lda).__name__} is not a fitted LatentDirichletAllocation.")

    weights = np.asarray(lda.exp_dirichlet_component_, np.float64)
    if weights.shape[1] != len(vocabulary):
        raise InvalidModelError(
            f"The model has {weights.shape[1]:,} words and the vectoriser {len(vocabulary):,}. "
            "Give the vectoriser that made the counts."
        )
    # It adds machine epsilon to each word's normaliser, which silences words that training never saw.
    heard = weights.max(axis=0) > np.finfo(np.float64).eps
    weights, eta = np.maximum(weights[:, heard], 1e-300), lda.topic_word_prior_
    counts = lda.components_[:, heard] - eta
    parameters = _variational(
        weights, counts, lda.doc_topic_prior_, eta, vocabulary[heard], _NO_STEMS, limits
    )
    return replace(parameters, pipeline=pipeline)


def from_gensim(lda: Any, stemmer: str | None, limits: Limits) -> Parameters:
    if hasattr(lda, "stable_topics"):
        lda = lda.classic_model_representation or lda.generate_gensim_representation()
        if lda is None:
            raise InvalidModelError(
                "The EnsembleLda has no stable topic. Call its recluster with a larger eps."
            )
    if not hasattr(lda, "expElogbeta") or hasattr(lda, "author2doc"):
        raise _wrong_class(lda, "gensim's LdaModel, LdaMulticore or EnsembleLda")
    if lda.state is None or lda.id2word is None or lda.expElogbeta is None:
        raise InvalidModelError(
            "The gensim model was loaded in part. Keep its .state, .id2word and .npy files beside it."
        )
    if type(lda.id2word).__name__ in ("FakeDict", "HashDictionary"):
        raise InvalidModelError("The gensim model has no words. Set its id2word to the corpus's Dictionary.")
    # An ensemble hands out its topics in a model that is set to make no passes.
    if lda.passes and not lda.num_updates:
        raise InvalidModelError("The gensim model is not trained.")
    # A plain dict may leave ids out.
    ids = sorted(lda.id2word.keys())
    if ids[-1] + 1 != lda.num_terms:
        raise InvalidModelError(
            f"The gensim model has {lda.num_terms:,} words and its id2word {ids[-1] + 1:,}. "
            "Set id2word to the Dictionary as it was in training."
        )
    vocabulary = [lda.id2word[id_] for id_ in ids]
    weights, counts = np.asarray(lda.expElogbeta[:, ids], np.float64), lda.state.sstats[:, ids]
    # gensim adds epsilon to each word's normaliser. In float32 that outweighs the smoothing, and silences a
    # word whose topics the document lacks. The same floor under each weight has that effect here.
    weights += np.finfo(lda.expElogbeta.dtype).eps
    return _variational(weights, counts, lda.alpha, np.mean(lda.eta), vocabulary, stemmer, limits)


def from_tomotopy(lda: Any, stemmer: str | None, limits: Limits) -> Parameters:
    # Every model of tomotopy's is a subclass of its LDAModel.
    kinds = [kind.__name__ for kind in type(lda).__mro__ if kind.__module__.startswith("tomotopy")]
    if kinds[:1] != ["LDAModel"]:
        raise _wrong_class(lda, "tomotopy's LDAModel")
    if not lda.global_step:
        raise InvalidModelError("The tomotopy model is not trained.")
    if lda.tw:
        raise InvalidModelError(
            "The tomotopy model weighs its terms, which plain LDA cannot do, so its answers would change. "
            "Train it with tw=TermWeight.ONE, or give its topics to Model.from_arrays."
        )
    smoothed = np.array([lda.get_topic_word_dist(k, normalize=False) for k in range(lda.k)], np.float64)
    counts = np.maximum(smoothed - lda.eta, 0).round(3)
    return _sampled(counts, lda.alpha, lda.eta, list(lda.used_vocabs), stemmer, limits)


def from_mallet(path: Path, stemmer: str | None, limits: Limits) -> Parameters:
    return _sampled(*read_state(path, limits), stemmer, limits)


def _wrong_class(lda: Any, wanted: str) -> InvalidModelError:
    return InvalidModelError(
        f"This {type(lda).__name__} is not {wanted}. Convert it to one, or use Model.from_arrays."
    )


def _variational(
    weights: NDArray[np.float64],
    counts: NDArray[np.floating],
    alpha: ArrayLike,
    eta: float,
    vocabulary: Iterable[str],
    stemmer: str | None,
    limits: Limits,
) -> Parameters:
    """`weights` is exp(E[log beta]), whose rows sum to less than 1, each by its own factor."""
    parameters, sums = from_arrays(weights, alpha, vocabulary, stemmer, limits), weights.sum(axis=1)
    scaled = replace(parameters, topic_scale=sums / max(sums.max(), 1))
    return _with_counts(scaled, np.maximum(counts, 0), eta, limits)


def _sampled(
    counts: NDArray[np.float64],
    alpha: ArrayLike,
    eta: float,
    vocabulary: list[str],
    stemmer: str | None,
    limits: Limits,
) -> Parameters:
    parameters = from_arrays(counts + eta, alpha, vocabulary, stemmer, limits)
    return _with_counts(parameters, counts, eta, limits)


def _with_counts(
    parameters: Parameters, counts: NDArray[np.floating], eta: float, limits: Limits
) -> Parameters:
    """So that the topics have their shares, and an update their weight."""
    parameters = replace(
        parameters,
        eta=float(eta) or None,
        counts=sparse_counts(counts),
        topic_tokens=counts.sum(axis=1, dtype=np.float64),
        term_frequency=counts.sum(axis=0, dtype=np.float64),
    )
    check_parameters(parameters, limits)
    return parameters
