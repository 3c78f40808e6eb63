"""A model's numbers, what is derived from them, and the checks that they pass."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.documents import MAX_LABEL_LENGTH, MAX_TOKEN_LENGTH
from lda_engine.errors import InvalidModelError, Notice
from lda_engine.evaluation.measures import topic_warnings
from lda_engine.evaluation.top_words import TOP_WORDS, LeadingWords, leading_words, shown_words
from lda_engine.families import FILLER
from lda_engine.inference import SMALLEST_PROBABILITY, EStep
from lda_engine.kernels.likeness import Centroids
from lda_engine.kernels.table import most_table_bytes
from lda_engine.limits import Limits
from lda_engine.model.profiles import Profile
from lda_engine.router import NO_COLUMN, Router
from lda_engine.text import Encoder, TextPipeline

LABEL_WORDS = 3  # short enough for a legend or a table cell
_USED, _OWN_WORD = 0.3, 1.5
"""A topic's own word has so many tokens there, at so many times its rate elsewhere."""
_LONE_CHARACTER = 0.2  # most are scraps of a name or a longer word, above all in Chinese
_LEAST_COUNT = 1e-3  # of a token; soft assignments leave a trace of most words in most topics
_BYTES_PER_WORD = 250  # a string, and its entries in the tuple and the encoder's tables
_RANGES = {
    "beta": (SMALLEST_PROBABILITY / 2, 1.0),
    "alpha": (1e-12, 1e12),
    "topic_scale": (1e-300, 1.0),
    "topic_tokens": (0.0, 1e24),
    "term_frequency": (0.0, 1e24),
}


def sparse_counts(topic_word: NDArray[np.floating]) -> Counts | None:
    """K x V counts as a model keeps them, if there are any."""
    counts = Counts.from_sparse(np.where(topic_word > _LEAST_COUNT * min(topic_word.max(), 1), topic_word, 0))
    return counts if len(counts.data) else None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Parameters:
    """Copies of a model that differ in labels share one of these, and so its caches."""

    beta: NDArray[np.float32]
    """(K, V) what inference reads. Training derives it from `counts`."""
    counts: Counts | None = None
    """A row for each topic, with its tokens of each word: what retraining reads. An import may have none."""
    alpha: NDArray[np.float64]
    eta: float | None
    topic_scale: NDArray[np.float64]
    """(K,) factors on beta's rows in the E-step: 1, except for scikit-learn's models."""
    topic_tokens: NDArray[np.float64]
    """(K,) tokens behind each topic. Zeros if unknown."""
    term_frequency: NDArray[np.float64]
    """(V,) occurrences of each word; for an import, its probability."""
    word_families: NDArray[np.int32] | None = None
    """(V,) a number that a word shares with its inflections, or -1 for filler. Only training gives them."""
    contrast: float = 1.0
    """The power to which the smoothed counts were raised to give beta. Under 1 if fitted for the topic id."""
    vocabulary: tuple[str, ...]
    pipeline: TextPipeline
    router: Router | None = None
    """What gives the categories, in a model that was taught them."""
    likeness_bar: float | None = None
    """The likeness to its topics at which a text's confidence is halved. Only training gives it."""
    profiles: tuple[Profile, ...] = ()
    """One for each topic, or none at all. Only training gives them."""

    def __post_init__(self) -> None:
        for _, array in self.arrays():
            array.flags.writeable = False

    def arrays(self) -> Iterator[tuple[str, NDArray[np.number]]]:
        for field in fields(self):
            if isinstance(value := getattr(self, field.name), np.ndarray):
                yield field.name, value

    def reordered(self, order: NDArray[np.intp]) -> Self:
        """A copy whose topic `i` is this one's topic `order[i]`."""
        return replace(
            self,
            beta=self.beta[order],
            counts=self.counts and self.counts.take(order),
            router=self.router and self.router.for_topics(self.router.column_of_topic[order]),
            alpha=self.alpha[order],
            topic_scale=self.topic_scale[order],
            topic_tokens=self.topic_tokens[order],
            profiles=self.profiles and tuple(self.profiles[k] for k in order),
        )

    def word_counts(self, tokens_if_unknown: float) -> NDArray[np.float32]:
        """(K, V) `counts`, or else beta's words shared out over so many tokens."""
        if self.counts is None:
            return self.beta * (self.shares * tokens_if_unknown).astype(np.float32)[:, None]
        counts: NDArray[np.float32] = self.counts.to_sparse(len(self.vocabulary)).toarray()
        return counts

    def topic_warnings(self) -> list[Notice]:
        """Not of taught categories' topics, which are as small or as alike as the categories are."""
        free = self.router.column_of_topic == NO_COLUMN if self.router else np.ones(len(self.alpha), np.bool_)
        return topic_warnings(self.leading_words, self.shares, self.topic_tokens, free)

    def word(self, word_id: int | np.integer) -> str:
        """As it is shown. An import, or a model of release 1, may hold words of any length."""
        return _shortened(self.pipeline.display(self.vocabulary[word_id]), MAX_TOKEN_LENGTH)

    @cached_property
    def shares(self) -> NDArray[np.float64]:
        weights = self.topic_tokens if self.topic_tokens.any() else self.alpha
        shares: NDArray[np.float64] = weights / weights.sum()
        shares.flags.writeable = False
        return shares

    @cached_property
    def document_shares(self) -> NDArray[np.float64]:
        """Without profiles, a learned alpha stands in, since it counts each document once; else tokens do."""
        weights = np.array([profile.n_documents for profile in self.profiles])
        if not weights.any():
            is_learned = len(np.unique(self.alpha)) == len(self.alpha)
            weights = self.alpha if is_learned else self.shares
        shares: NDArray[np.float64] = weights / weights.sum()
        shares.flags.writeable = False
        return shares

    @cached_property
    def marginal(self) -> NDArray[np.float32]:
        """(V,) p(word), smoothed as beta is: against raw counts, topics would seem rich in rare words."""
        marginal: NDArray[np.float32] = self.shares.astype(np.float32) @ self.beta
        return marginal

    @cached_property
    def precise_beta(self) -> NDArray[np.float64]:
        beta = self.beta.astype(np.float64)
        beta /= beta.sum(axis=1, keepdims=True)
        beta.flags.writeable = False
        return beta

    @cached_property
    def top_word_ids(self) -> NDArray[np.intp]:
        return np.array([self.shown_words(k, TOP_WORDS) for k in range(len(self.beta))])

    def shown_words(self, topic_id: int, n: int, relevance: float = 1) -> NDArray[np.intp]:
        """By Sievert & Shirley (2014): log p(w|k) - (1 - relevance) log p(w)."""
        row, claims = self.beta[topic_id], None
        # Such a beta makes some words heavy in all topics. Without profiles, labels rest on those words.
        if self.contrast < 1 and self.counts and self.profiles:
            own, claims = self.counts.rows(topic_id, topic_id + 1), np.full_like(row, 1e-6)
            words, used = own.indices, own.data
            share, elsewhere = self.shares[topic_id], self._word_totals[words] - used
            words = words[(used >= _USED) & (used * (1 - share) >= _OWN_WORD * elsewhere * share)]
            claims[words] = self._wholeness[words]
        scores = row if relevance == 1 else row * self.marginal ** np.float32(relevance - 1)
        return shown_words(scores, n, self.word_families, claims)

    @cached_property
    def _word_totals(self) -> NDArray[np.float64]:
        assert self.counts
        return np.bincount(self.counts.indices, self.counts.data, len(self.vocabulary)).astype(np.float64)

    @cached_property
    def _wholeness(self) -> NDArray[np.float32]:
        return np.array([1 if word[1:] else _LONE_CHARACTER for word in self.vocabulary], np.float32)

    @cached_property
    def top_words(self) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(map(self.word, row)) for row in self.top_word_ids)

    @cached_property
    def leading_words(self) -> tuple[LeadingWords, ...]:
        return leading_words(self.beta, self.marginal, self.vocabulary)

    @cached_property
    def default_labels(self) -> tuple[str, ...]:
        """A phrase of the topic's documents or, where they share none, some of its words."""
        phrases = [profile.label for profile in self.profiles] or [None] * len(self.alpha)
        return tuple(phrase or self._word_labels[k] for k, phrase in enumerate(phrases))

    @cached_property
    def _word_labels(self) -> tuple[str, ...]:
        """The top words that most set each topic apart, and more of them where two labels would be alike."""
        if self.word_families is None:
            return tuple(self._label(row[:LABEL_WORDS]) for row in self.top_word_ids.tolist())
        ids = self.top_word_ids
        weights = np.take_along_axis(self.beta, ids, axis=1)
        ranks = np.argsort(-weights * np.log(np.maximum(weights / self.marginal[ids], 1)), kind="stable")
        labels, taken = [], set()
        for row in np.take_along_axis(ids, ranks, axis=1).tolist():
            size = next(
                (n for n in range(LABEL_WORDS, len(row)) if frozenset(row[:n]) not in taken), LABEL_WORDS
            )
            taken.add(frozenset(row[:size]))
            labels.append(self._label(row[:size]))
        return tuple(labels)

    def _label(self, word_ids: list[int]) -> str:
        return _shortened(", ".join(map(self.word, word_ids)), MAX_LABEL_LENGTH)

    @cached_property
    def e_step(self) -> EStep:
        unscaled = (self.topic_scale == 1).all()
        return EStep(self.beta if unscaled else self.beta * self.topic_scale[:, None], self.alpha)

    @cached_property
    def centroids(self) -> Centroids:
        return Centroids.of(self.beta, self.shares, self.term_frequency, 1 / self.contrast)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.pipeline, self.vocabulary, self.router)

    @property
    def nbytes(self) -> int:
        n_topics, n_words = self.beta.shape
        arrays = sum(array.nbytes for _, array in self.arrays())
        arrays += sum(array.nbytes for array in self.counts or ()) + (
            self.router.nbytes if self.router else 0
        )
        return int(arrays + most_table_bytes(n_words, n_topics) + _BYTES_PER_WORD * n_words)


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def check_size(n_topics: int, n_words: int, limits: Limits) -> None:
    limits.check("max_topics", n_topics, "The number of topics")
    limits.check("max_model_cells", n_topics * n_words, f"{n_topics:,} topics times {n_words:,} words")


def check_parameters(parameters: Parameters, limits: Limits) -> None:
    """What every model passes, whether it was trained, converted or read from a file."""
    if parameters.beta.ndim != 2 or not parameters.beta.size:
        raise InvalidModelError(f"beta has the shape {parameters.beta.shape}. It must be topics x words.")
    n_topics, n_words = parameters.beta.shape
    check_size(n_topics, n_words, limits)
    _check_vocabulary(parameters.vocabulary, n_words)

    shapes = {"beta": (n_topics, n_words), "term_frequency": (n_words,), "word_families": (n_words,)}
    ranges = _RANGES | {"word_families": (FILLER, n_words - 1)}
    for name, array in parameters.arrays():
        if array.shape != (shape := shapes.get(name, (n_topics,))):
            raise InvalidModelError(
                f"{name} has the shape {array.shape}. "
                f"With {n_topics} topics and {n_words} words it must be {shape}."
            )
        low, high = ranges[name]
        if not (array.min() >= low and array.max() <= high):  # NaN fails too
            raise InvalidModelError(
                f"{name} ranges from {array.min():g} to {array.max():g}. "
                f"It must be within {low:g} to {high:g}."
            )
    if len(parameters.profiles) not in (0, n_topics):
        raise InvalidModelError(f"There are {len(parameters.profiles)} profiles for {n_topics} topics.")
    if parameters.counts is not None:
        _check_counts(parameters.counts, n_topics, n_words)
    if parameters.router is not None:
        _check_router(parameters.router, n_topics)
    if parameters.word_families is not None and parameters.word_families.max() == FILLER:
        raise InvalidModelError("word_families marks every word as filler.")
    if np.abs(parameters.beta.sum(axis=1, dtype=np.float64) - 1).max() > 1e-4:
        raise InvalidModelError("A row of beta does not sum to 1. Divide each row by its sum.")
    if parameters.eta is not None and not 0 < parameters.eta <= 1e12:
        raise InvalidModelError(f"eta is {parameters.eta:g}. It must be above 0 and at most 1e12.")


def _check_counts(counts: Counts, n_topics: int, n_words: int) -> None:
    indptr, words, values = counts
    if not (
        indptr.shape == (n_topics + 1,)
        and indptr[0] == 0
        and (indptr[1:] >= indptr[:-1]).all()
        and words.shape == values.shape == (indptr[-1],)
        and ((words >= 0) & (words < n_words) & (values > 0) & (values <= 1e24)).all()
    ):
        raise InvalidModelError(
            f"The word counts are not a sparse matrix of {n_topics} topics and {n_words} words, above 0."
        )


def _check_router(router: Router, n_topics: int) -> None:
    keys, columns = router.keys, router.column_of_topic
    if not (
        keys.ndim == router.bias.ndim == 1
        and router.weights.shape == (len(keys), len(router.bias))
        and router.rarity.shape == keys.shape
        and (keys[1:] > keys[:-1]).all()
        and np.isfinite(router.weights).all()
        and (np.abs(router.bias) < 1e6).all()
        and ((router.rarity == 0) | ((router.rarity >= 0.1) & (router.rarity < 100))).all()
        and columns.shape == (n_topics,)
        and columns.min() >= NO_COLUMN
        and 0 <= columns.max() < len(router.bias) <= 2 * n_topics + 1000
    ):
        raise InvalidModelError(
            "The router's tensors do not fit each other or the topics, or are out of range."
        )


def _check_vocabulary(vocabulary: tuple[str, ...], n_words: int) -> None:
    if len(vocabulary) != n_words:
        raise InvalidModelError(
            f"beta has {n_words:,} columns, but the vocabulary has {len(vocabulary):,} words. "
            "beta must be topics x words; transpose it if it is words x topics."
        )
    try:
        "".join(vocabulary).encode()
    except (TypeError, UnicodeEncodeError):
        raise InvalidModelError("Every word of the vocabulary must be a string of valid Unicode.") from None
    if len(set(vocabulary)) != n_words:
        word, _ = Counter(vocabulary).most_common(1)[0]
        raise InvalidModelError(f"The vocabulary has {word[:50]!r} more than once. Sum its columns into one.")
