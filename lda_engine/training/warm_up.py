"""Where the variational trainers begin: topics found on a sample of the corpus.

From random topics, EM stops at the first optimum that it meets. For likelihood, a short Gibbs run walks out
of those at a small part of the cost of an E-step a sweep, and it learns eta too. For the topic id, `routing`
groups the documents.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts, Shards
from lda_engine.kernels.table import by_word, row_cells
from lda_engine.training.estimate import Estimate
from lda_engine.training.gibbs import SWEEPS_PER_SAMPLE, Sampler
from lda_engine.training.routing import RoutingEstimate
from lda_engine.training.types import NO_CATEGORY, Categorised, FitOptions, Start

_DOCUMENTS_A_CATEGORY = 200  # a sample has about so many of each category, or all there are
_LONGEST_DOCUMENT = 5000  # tokens; longer ones are thinned, so that a few books cannot fill the sample
_MOST_DOCUMENT_CELLS = 32_000_000  # keeps the sampler's documents x topics table to 128 MB
_WORK = 5e9
"""Tokens x topics x sweeps: about a second."""
_SWEEPS = (150, 600)  # topics need sweeps to form at any size, and EM does the polishing
_SWEEPS_FROM_GIVEN_TOPICS = 40  # nothing has to form, so these only adapt the topics and learn the priors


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
    sample, rows, n_tokens = _draw(shards, most_tokens, _MOST_DOCUMENT_CELLS // cells, start, rng)
    if options.families is not None:
        return RoutingEstimate(
            sample, n_tokens, options.families, options, start.about(rows), keep_alive
        ), sample
    share = sample.data.sum(dtype=np.float64) / n_tokens
    prior = start.prior_counts
    sampler = Sampler(
        [sample],
        n_words,
        options,
        start if prior is None else replace(start, prior_counts=prior * share),
        rng,
    )
    n_sweeps = int(np.clip(_WORK / (sampler.chain.n_tokens * cells), *_SWEEPS))
    if start.topic_word is not None and start.topic_word.any(axis=1).all():
        n_sweeps = _SWEEPS_FROM_GIVEN_TOPICS
    for remaining in range(n_sweeps - 1, -1, -1):
        sampler.sweep()
        if remaining < n_sweeps // 4 and remaining % SWEEPS_PER_SAMPLE == 0:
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


def _draw(
    shards: Shards, most_tokens: int, most_documents: int, start: Start, rng: np.random.Generator
) -> tuple[Counts, NDArray[np.intp], float]:
    """Documents from all over the corpus, long ones thinned; their rows; and the corpus's tokens."""
    n_tokens = n_thinned = n_documents = 0.0
    for shard in shards:
        lengths = shard.without_empty().lengths()
        n_tokens += lengths.sum()
        n_thinned += np.minimum(lengths, _LONGEST_DOCUMENT).sum()
        n_documents += len(lengths)
    share, parts = min(most_tokens / n_thinned, most_documents / n_documents), []
    flags, first, least_odds = [], 0, _least_odds(start.categorised)
    for shard in shards:
        drawn = np.diff(shard.indptr) > 0
        if share < 1:
            odds = (
                share
                if least_odds is None
                else np.maximum(least_odds[first : first + len(drawn)][drawn], share)
            )
            drawn[drawn] = rng.random(np.count_nonzero(drawn)) < odds
        flags.append(drawn)
        first += len(drawn)
        shard = shard.take(np.flatnonzero(drawn))
        thinning = _LONGEST_DOCUMENT / np.maximum(shard.lengths(), _LONGEST_DOCUMENT)
        parts.append(
            shard._replace(data=shard.data * np.repeat(thinning, np.diff(shard.indptr)).astype("f4"))
        )
    return Counts.concatenate(parts), np.flatnonzero(np.concatenate(flags)), n_tokens


def _least_odds(known: Categorised | None) -> NDArray[np.float64] | None:
    if known is None:
        return None
    sizes = np.bincount(known.of_row + 1)[known.of_row + 1]
    return np.where(known.of_row == NO_CATEGORY, 0, _DOCUMENTS_A_CATEGORY / sizes)
