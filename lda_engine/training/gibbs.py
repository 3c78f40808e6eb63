"""The `gibbs` trainer: burn in, then average the samples of as many sweeps again."""

import numpy as np

from lda_engine.counts import Shards
from lda_engine.kernels.simd import padded
from lda_engine.progress import Iteration, ProgressCallback
from lda_engine.training.history import History
from lda_engine.training.sampler import Sampler
from lda_engine.training.types import Fit, FitOptions, Start

_WORK = 9e9
"""Tokens x topics x sweeps. A small problem gets more sweeps: they are cheap, and its samples noisy."""
_SWEEPS = (600, 1500)
_LOOSE_SHARE_OF_SWEEPS = 0.3
_SWEEPS_PER_SAMPLE = 4
_MOST_SWEEPS_PER_RECORD = 25
_SETTLED_FALL = 0.01


def fit_gibbs(
    shards: Shards, n_words: int, options: FitOptions, start: Start, progress: ProgressCallback
) -> Fit:
    n_tokens = sum(shard.data.sum(dtype=np.float64) for shard in shards)
    default_sweeps = int(np.clip(round(_WORK / (n_tokens * padded(options.n_topics)), -2), *_SWEEPS))
    history = History(options.max_iter or default_sweeps, options.tol, progress)
    history.keep_alive()
    n_loose_sweeps = int(_LOOSE_SHARE_OF_SWEEPS * min(history.max_iter, default_sweeps))
    sampler = Sampler(shards, n_words, options, start, np.random.default_rng(options.seed), n_loose_sweeps)
    sweeps_per_record = min(_MOST_SWEEPS_PER_RECORD, max(history.max_iter // 8, 1))
    sweep, burn_in, last = 0, history.max_iter // 2, history.max_iter
    history.start_iterating()
    while sweep < last:
        sweep += 1
        sampler.sweep()
        if sweep > burn_in and (last - sweep) % _SWEEPS_PER_SAMPLE == 0:
            sampler.keep_sample()
        if sweep % sweeps_per_record == 0 or sweep == last:
            history.add_perplexity(sweep, sampler.chain.perplexity())
            learning = [row for row in history.records if row.iteration > sampler.first_learning_sweep]
            if options.tol and sweep < burn_in and _fall(learning) < options.tol:
                burn_in, last = sweep, 2 * sweep
        history.keep_alive()
    early = last < history.max_iter
    converged = early or _fall(history.records) < (options.tol or _SETTLED_FALL)
    chain = sampler.chain
    return history.conclude(
        sampler.mean_counts(), chain.alpha, chain.eta, converged=converged, by_tolerance=early
    )


def _fall(records: list[Iteration]) -> float:
    """The relative fall of perplexity from the third quarter of the trace to the last."""
    quarter = len(records) // 4
    if quarter == 0:
        return np.inf
    trace = np.array([record.perplexity for record in records])
    return float(1 - trace[-quarter:].mean() / trace[-2 * quarter : -quarter].mean())
