"""A Gibbs chain run as a trainer: where it starts, when it learns its priors, and its mean."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts, Shards
from lda_engine.kernels.table import by_word
from lda_engine.training.chain import Chain
from lda_engine.training.types import FitOptions, Start

FIRST_ALPHA, FIRST_ETA = 0.1, 0.05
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


class Sampler:
    def __init__(
        self, shards: Shards, n_words: int, options: FitOptions, start: Start, rng: np.random.Generator
    ) -> None:
        given = start.alpha if options.alpha is None else options.alpha
        alpha = np.full(options.n_topics, FIRST_ALPHA) if given is None else np.array(given, np.float64)
        whole = [whole_counts(shard, rng) for shard in shards]
        self.chain = Chain(whole, n_words, alpha, options.eta or FIRST_ETA, rng, options.n_threads)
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
        if self._n_sweeps >= _FIRST_LEARNING_SWEEP and self._n_sweeps % _SWEEPS_PER_LEARNING == 0:
            if self._options.alpha is None:
                self.chain.learn_alpha()
            if self._options.eta is None:
                self.chain.learn_eta()

    def keep_sample(self) -> None:
        self._sum += self.chain.word_topic
        self._n_samples += 1

    def mean_counts(self) -> NDArray[np.float32]:
        """The kept samples' mean, a padded row a word, prior counts included."""
        return np.maximum(self._sum / np.float32(self._n_samples), np.float32(0))
