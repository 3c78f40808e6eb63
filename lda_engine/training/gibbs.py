"""The `gibbs` trainer: burn in, then average the samples of as many sweeps again."""

import numpy as np

from lda_engine.counts import Shards
from lda_engine.progress import Iteration, ProgressCallback
from lda_engine.training.history import History
from lda_engine.training.sampler import Sampler
from lda_engine.training.types import Fit, FitOptions, Start

DEFAULT_SWEEPS = 1000
_SWEEPS_PER_SAMPLE = 4
_MOST_SWEEPS_PER_RECORD = 25
_SETTLED_FALL = 0.01


def fit_gibbs(
    shards: Shards, n_words: int, options: FitOptions, start: Start, progress: ProgressCallback
) -> Fit:
    history = History(options.max_iter or DEFAULT_SWEEPS, options.tol, progress)
    history.keep_alive()
    sampler = Sampler(shards, n_words, options, start, np.random.default_rng(options.seed))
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
            if options.tol and sweep < burn_in and _fall(history.records) < options.tol:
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
