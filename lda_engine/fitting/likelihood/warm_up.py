"""Where the variational trainers begin: topics found on a sample of the corpus.

From random topics, EM stops at the first optimum that it meets. A short Gibbs run walks out of those at a
small part of the cost of an E-step a sweep, and it learns eta too.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lda_engine.counts import Counts, Shards
from lda_engine.fitting.likelihood import settings
from lda_engine.fitting.likelihood.estimate import Estimate
from lda_engine.fitting.likelihood.gibbs import Sampler
from lda_engine.fitting.steps import LONGEST_DOCUMENT, draw
from lda_engine.fitting.types import FitOptions, Start
from lda_engine.kernels.table import by_word, row_cells


def warm_up(
    shards: Shards,
    n_words: int,
    options: FitOptions,
    start: Start,
    keep_alive: Callable[[], None],
    *,
    most_tokens: int,
) -> tuple[Estimate, Counts]:
    """The first estimate, scaled to the whole corpus, and the sample that it came from."""
    keep_alive()
    rng, cells = np.random.default_rng(options.seed), row_cells(options.n_topics)
    sample, _, n_tokens = draw(shards, most_tokens, options.n_topics, rng)
    thinning = LONGEST_DOCUMENT / np.maximum(sample.lengths(), LONGEST_DOCUMENT)
    sample.data[:] *= np.repeat(thinning, np.diff(sample.indptr)).astype(np.float32)
    share = sample.data.sum(dtype=np.float64) / n_tokens
    prior = start.prior_counts
    sampler = Sampler(
        [sample],
        n_words,
        options,
        start if prior is None else replace(start, prior_counts=prior * share),
        rng,
    )
    n_sweeps = int(
        np.clip(settings.WARM_UP_WORK / (sampler.chain.n_tokens * cells), *settings.WARM_UP_SWEEPS)
    )
    if start.topic_word is not None and start.topic_word.any(axis=1).all():
        n_sweeps = settings.SWEEPS_FROM_GIVEN_TOPICS
    for remaining in range(n_sweeps - 1, -1, -1):
        sampler.sweep()
        if remaining < n_sweeps // 4 and remaining % settings.SWEEPS_PER_SAMPLE == 0:
            sampler.keep_sample()
        keep_alive()

    counts = sampler.mean_counts() / np.float32(share)
    if prior is not None:
        prior = by_word(prior)
        counts = np.maximum(counts - prior, 0)
    estimate = Estimate(
        counts, prior, sampler.chain.alpha, sampler.chain.eta, n_tokens, learns_alpha=options.alpha is None
    )
    return estimate, sample
