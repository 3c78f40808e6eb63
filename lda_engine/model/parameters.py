"""A model's numbers, and the kernels built from them. Copies that differ in labels share one of these."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lda_engine.inference import EStep
from lda_engine.text import Encoder, TextPipeline

SMALLEST_PROBABILITY = 1e-30
"""Stored probabilities are raised to this, so that no word is impossible and none is subnormal."""

TOP_WORDS = 10
LABEL_WORDS = 3
_BYTES_PER_WORD = 250  # a string, and its entries in the tuple and the encoder's tables


def as_probabilities(weights: NDArray[np.floating]) -> NDArray[np.float32]:
    """Rows scaled to sum to 1, in the stored precision."""
    beta = np.empty(weights.shape, np.float32)
    np.divide(weights, weights.sum(axis=1, keepdims=True, dtype=np.float64), out=beta, casting="same_kind")
    return np.maximum(beta, SMALLEST_PROBABILITY, out=beta)


def top_indices(scores: NDArray[np.floating], n: int) -> NDArray[np.intp]:
    """The positions of the `n` highest scores, highest first; among equals, the earlier."""
    n = min(n, len(scores))
    contenders = np.flatnonzero(scores >= np.partition(scores, -n)[-n])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:n]]


def top_words(beta: NDArray[np.floating], n: int = TOP_WORDS) -> NDArray[np.intp]:
    """Word ids, (K, n), heaviest first."""
    return np.array([top_indices(row, n) for row in beta])


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Parameters:
    beta: NDArray[np.float32]
    """(K, V)."""
    alpha: NDArray[np.float64]
    eta: float | None
    topic_scale: NDArray[np.float64]
    """(K,) factors on beta's rows in the E-step: 1, except for scikit-learn's models."""
    topic_tokens: NDArray[np.float64]
    """(K,) tokens behind each topic, which with beta and eta give its word counts. Zeros if unknown."""
    term_frequency: NDArray[np.float64]
    """(V,) occurrences of each word; for an import, its probability."""
    vocabulary: tuple[str, ...]
    pipeline: TextPipeline

    def __post_init__(self) -> None:
        for _, array in self.arrays():
            array.flags.writeable = False

    def arrays(self) -> Iterator[tuple[str, NDArray[np.floating]]]:
        for field in fields(self):
            if isinstance(value := getattr(self, field.name), np.ndarray):
                yield field.name, value

    def reordered(self, order: NDArray[np.intp]) -> Self:
        """A copy whose topic `i` is this one's topic `order[i]`."""
        return replace(
            self,
            beta=self.beta[order],
            alpha=self.alpha[order],
            topic_scale=self.topic_scale[order],
            topic_tokens=self.topic_tokens[order],
        )

    def word_counts(self, tokens_if_unknown: float) -> NDArray[np.float32]:
        """(K, V) expected counts, which undo beta = (counts + eta) / (tokens + V eta)."""
        if not self.topic_tokens.any():
            return self.beta * (self.shares * tokens_if_unknown).astype(np.float32)[:, None]
        eta = self.eta or 0.0
        counts = self.beta * (self.topic_tokens + eta * len(self.vocabulary)).astype(np.float32)[:, None]
        counts -= np.float32(eta)
        np.maximum(counts, 0, out=counts)
        return counts

    def word(self, word_id: int | np.integer) -> str:
        return self.pipeline.display(self.vocabulary[word_id])

    @cached_property
    def shares(self) -> NDArray[np.float64]:
        weights = self.topic_tokens if self.topic_tokens.any() else self.alpha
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
    def top_words(self) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(map(self.word, row)) for row in top_words(self.beta))

    @cached_property
    def default_labels(self) -> tuple[str, ...]:
        return tuple(", ".join(words[:LABEL_WORDS]) for words in self.top_words)

    @cached_property
    def e_step(self) -> EStep:
        unscaled = (self.topic_scale == 1).all()
        return EStep(self.beta if unscaled else self.beta * self.topic_scale[:, None], self.alpha)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.pipeline, self.vocabulary)

    @property
    def nbytes(self) -> int:
        n_topics, n_words = self.beta.shape
        kernel_table = 4 * n_words * (n_topics + 16)  # padded to whole vectors
        arrays = sum(array.nbytes for _, array in self.arrays())
        return int(arrays + kernel_table + _BYTES_PER_WORD * n_words)
