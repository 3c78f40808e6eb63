"""The `gibbs` trainer: where a chain starts, when it learns its priors, and the mean of its samples."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts, Shards
from lda_engine.fitting.history import History
from lda_engine.fitting.likelihood import settings
from lda_engine.fitting.likelihood.chain import Chain
from lda_engine.fitting.types import FitOptions, FittedTopics, Start
from lda_engine.kernels.table import Table, as_matrix, by_word, row_cells, zero_table
from lda_engine.progress import Iteration, ProgressCallback


def _whole_counts(counts: Counts, rng: np.random.Generator) -> Counts:
    """Fractions rounded up or down at random, without bias, since a sampler needs tokens."""
    if not (counts.data % 1).any():
        return counts
    rounded = np.floor(counts.data + rng.random(len(counts.data), np.float32))
    return counts._replace(data=rounded if rounded.any() else np.ceil(counts.data))


class _Guidance(NamedTuple):
    """Where learned priors begin, and their floors."""

    loose_alpha: float = settings.FIRST_ALPHA
    eta: float = settings.FIRST_ETA
    least_eta: float = 0.0
    least_share_of_mean_alpha: float = 0.0


def _loose_guidance(shards: Shards, n_words: int, n_topics: int) -> _Guidance:
    """Left to themselves, many topics shrink to a few unrelated documents each, and read badly."""
    lengths = np.concatenate([shard.lengths() for shard in shards])
    mean_length = float(lengths[lengths > 0].mean())
    alpha_sum = settings.LOOSE_SHARE * mean_length
    if n_topics <= settings.MANY_TOPICS:
        return _Guidance(min(alpha_sum / n_topics, 1))
    if mean_length < settings.LONG_DOCUMENT:  # Here tokens need a high eta to move at all.
        return _Guidance(alpha_sum / settings.MANY_TOPICS, least_eta=0.02)
    # Eta weighs 60 tokens a topic, then 200. More would outweigh a small topic's own tokens, and starve it.
    return _Guidance(
        min(alpha_sum / min(n_topics, 250), 1),
        min(60 / n_words, settings.FIRST_ETA),
        min(200 / n_words, 0.02),
        0.5,
    )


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
        whole = [_whole_counts(shard, rng) for shard in shards]
        given = start.alpha if options.alpha is None else options.alpha
        self.first_learning_sweep = settings.FIRST_LEARNING_SWEEP
        self._guidance = _loose_guidance(whole, n_words, options.n_topics) if n_loose_sweeps else _Guidance()
        if given is not None:
            alpha = np.array(given, np.float64)
        elif n_loose_sweeps and start.topic_word is None:
            alpha = np.full(options.n_topics, self._guidance.loose_alpha)
            self.first_learning_sweep = max(n_loose_sweeps, settings.FIRST_LEARNING_SWEEP)
        else:
            alpha = np.full(options.n_topics, settings.FIRST_ALPHA)
        self.chain = Chain(whole, n_words, alpha, options.eta or self._guidance.eta, rng, options.n_threads)
        self._options = options
        self._n_sweeps = self._n_samples = 0
        self._sum = zero_table(n_words, options.n_topics)
        if start.topic_word is not None:
            self._settle_on(start.topic_word)
        if start.topic_word is not None or start.prior_counts is not None:
            self.chain.count(None if start.prior_counts is None else by_word(start.prior_counts))

    def _settle_on(self, topic_word: NDArray[np.floating]) -> None:
        weight = settings.GUIDE_WEIGHT * max(self.chain.n_tokens / len(topic_word), 1000)
        totals = np.maximum(topic_word.sum(axis=1, keepdims=True), 1e-12)
        self.chain.count(by_word(topic_word / totals * weight))
        for _ in range(settings.GUIDED_SWEEPS):
            self.chain.sweep()

    def sweep(self) -> None:
        chain, guidance = self.chain, self._guidance
        chain.sweep()
        self._n_sweeps += 1
        if self._n_sweeps >= self.first_learning_sweep and self._n_sweeps % settings.SWEEPS_PER_LEARNING == 0:
            if self._options.alpha is None:
                chain.learn_alpha()
                chain.alpha = np.maximum(chain.alpha, guidance.least_share_of_mean_alpha * chain.alpha.mean())
            if self._options.eta is None:
                chain.learn_eta()
                chain.eta = max(chain.eta, guidance.least_eta)

    def keep_sample(self) -> None:
        self.chain.add_counts(self._sum)
        self._n_samples += 1

    def mean_counts(self) -> Table:
        """The kept samples' mean, by word, prior counts included."""
        return (self._sum / np.float32(self._n_samples)).clip(min=0)


def _default_sweeps(shards: Shards, n_topics: int) -> int:
    work = sum(shard.data.sum(dtype=np.float64) for shard in shards) * row_cells(n_topics)
    if n_topics > settings.MOST_TOPICS_IN_FULL and work > settings.HUGE_WORK:
        return settings.HUGE_SWEEPS
    return int(np.clip(round(settings.GIBBS_WORK / work, -2), *settings.GIBBS_SWEEPS))


def fit_gibbs(
    shards: Shards, n_words: int, options: FitOptions, start: Start, progress: ProgressCallback
) -> FittedTopics:
    """Burn in, then average the samples of as many sweeps again."""
    default_sweeps = _default_sweeps(shards, options.n_topics)
    history = History(options.max_iter or default_sweeps, options.tol, progress)
    history.keep_alive()
    n_loose_sweeps = int(settings.LOOSE_SHARE_OF_SWEEPS * min(history.max_iter, default_sweeps))
    sampler = Sampler(shards, n_words, options, start, np.random.default_rng(options.seed), n_loose_sweeps)
    sweeps_per_record = min(settings.MOST_SWEEPS_PER_RECORD, max(history.max_iter // 8, 1))
    sweep, burn_in, last = 0, history.max_iter // 2, history.max_iter
    history.start_iterating()
    while sweep < last:
        sweep += 1
        sampler.sweep()
        if sweep > burn_in and (last - sweep) % settings.SWEEPS_PER_SAMPLE == 0:
            sampler.keep_sample()
        if sweep % sweeps_per_record == 0 or sweep == last:
            history.add_perplexity(sweep, sampler.chain.perplexity())
            learning = [row for row in history.records if row.iteration > sampler.first_learning_sweep]
            if options.tol and sweep < burn_in and _fall(learning) < options.tol:
                burn_in, last = sweep, 2 * sweep
        history.keep_alive()
    early = last < history.max_iter
    converged = early or _fall(history.records) < (options.tol or settings.SETTLED_FALL)
    chain, counts = sampler.chain, as_matrix(sampler.mean_counts(), options.n_topics)
    return history.conclude(counts, chain.alpha, chain.eta, converged=converged, by_tolerance=early)


def _fall(records: list[Iteration]) -> float:
    """The relative fall of perplexity from the third quarter of the trace to the last."""
    quarter = len(records) // 4
    if quarter == 0:
        return np.inf
    trace = np.array([record.perplexity for record in records])
    return float(1 - trace[-quarter:].mean() / trace[-2 * quarter : -quarter].mean())
