"""A Gibbs chain run as a trainer: where it starts, when it learns its priors, and its mean."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts, Shards
from lda_engine.kernels.table import by_word
from lda_engine.training.chain import Chain
from lda_engine.training.types import FitOptions, Start

_FIRST_ALPHA, _FIRST_ETA = 0.1, 0.05
_LOOSE_SHARE = 0.3
"""A loose alpha sums to this share of the mean document's tokens."""
_FIRST_LEARNING_SWEEP, _SWEEPS_PER_LEARNING = 10, 5
_GUIDED_SWEEPS = 10
_GUIDE_WEIGHT = 4
"""While tokens settle on given topics, each of these weighs as much as this many average topics."""


def whole_counts(counts: Counts, rng: np.random.Generator) -> Counts:
    """Fractions rounded up or down at random, without bias, since a sampler needs tokens."""
    if not (counts.data % 1).any():
        return counts
    rounded = np.floor(counts.data + rng.random(len(counts.data), np.float32))
    return counts._replace(data=rounded if rounded.any() else np.ceil(counts.data))


def _loose_alpha(shards: Shards, n_topics: int) -> float:
    lengths = np.concatenate([shard.lengths() for shard in shards])
    return float(min(_LOOSE_SHARE * lengths[lengths > 0].mean() / n_topics, 1))


class Sampler:
    def __init__(
        self,
        shards: Shards,
        n_words: int,
        options: FitOptions,
        start: Start,
        rng: np.random.Generator,
        n_loose_sweeps: int = 0,
    ) -> None:
        """From random topics, the first `n_loose_sweeps` hold alpha high, which lets tokens move freely."""
        whole = [whole_counts(shard, rng) for shard in shards]
        given = start.alpha if options.alpha is None else options.alpha
        self.first_learning_sweep = _FIRST_LEARNING_SWEEP
        if given is not None:
            alpha = np.array(given, np.float64)
        elif n_loose_sweeps and start.topic_word is None:
            alpha = np.full(options.n_topics, _loose_alpha(whole, options.n_topics))
            self.first_learning_sweep = max(n_loose_sweeps, _FIRST_LEARNING_SWEEP)
        else:
            alpha = np.full(options.n_topics, _FIRST_ALPHA)
        self.chain = Chain(whole, n_words, alpha, options.eta or _FIRST_ETA, rng, options.n_threads)
        self._options = options
        self._n_sweeps = self._n_samples = 0
        self._sum = np.zeros_like(self.chain.word_topic)
        if start.topic_word is not None:
            self._settle_on(start.topic_word)
        if start.topic_word is not None or start.prior_counts is not None:
            self.chain.count(None if start.prior_counts is None else by_word(start.prior_counts))

    def _settle_on(self, topic_word: NDArray[np.floating]) -> None:
        weight = _GUIDE_WEIGHT * max(self.chain.n_tokens / len(topic_word), 1000)
        totals = np.maximum(topic_word.sum(axis=1, keepdims=True), 1e-12)
        self.chain.count(by_word(topic_word / totals * weight))
        for _ in range(_GUIDED_SWEEPS):
            self.chain.sweep()

    def sweep(self) -> None:
        self.chain.sweep()
        self._n_sweeps += 1
        if self._n_sweeps >= self.first_learning_sweep and self._n_sweeps % _SWEEPS_PER_LEARNING == 0:
            if self._options.alpha is None:
                self.chain.learn_alpha()
            if self._options.eta is None:
                self.chain.learn_eta()

    def keep_sample(self) -> None:
        self._sum += self.chain.word_topic
        self._n_samples += 1

    def mean_counts(self) -> NDArray[np.float32]:
        """The kept samples' mean, a padded row a word, prior counts included."""
        return (self._sum / np.float32(self._n_samples)).clip(min=0)
