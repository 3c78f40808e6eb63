"""Trainers: word counts in, topics out."""

from dataclasses import replace

import numpy as np

from lda_engine.counts import Shards
from lda_engine.kernels.table import by_word
from lda_engine.progress import Progress, ProgressCallback, ignore_progress
from lda_engine.training.gibbs import fit_gibbs
from lda_engine.training.online import fit_online
from lda_engine.training.routing import ALPHA_SUM
from lda_engine.training.types import (
    NO_CATEGORY,
    Algorithm,
    Categorised,
    Cluster,
    Embedded,
    FitOptions,
    FittedTopics,
    ShardStore,
    Start,
)
from lda_engine.training.vem import WARM_UP_TOKENS, fit_vem
from lda_engine.training.warm_up import warm_up
from lda_engine.training.words import FILLER, Families, damped

__all__ = [
    "ALPHA_SUM",
    "FILLER",
    "NO_CATEGORY",
    "Algorithm",
    "Categorised",
    "Cluster",
    "Embedded",
    "Families",
    "FitOptions",
    "FittedTopics",
    "ShardStore",
    "Start",
    "damped",
    "fit",
]


def fit(
    shards: Shards,
    n_words: int,
    options: FitOptions,
    *,
    start: Start | None = None,
    cluster: Cluster | None = None,
    progress: ProgressCallback = ignore_progress,
) -> FittedTopics:
    """Fit topics to a corpus in which some document has words. Only `vem` uses `cluster`."""
    start = start or Start()
    if options.algorithm == "gibbs" and options.families is not None:
        return _sample_around_groups(shards, n_words, options, start, progress)
    if options.algorithm == "gibbs":
        return fit_gibbs(shards, n_words, options, start, progress)
    if options.algorithm == "online":
        return fit_online(shards, n_words, options, start, progress)
    return fit_vem(shards, n_words, options, start, cluster, progress)


def _sample_around_groups(
    shards: Shards, n_words: int, options: FitOptions, start: Start, progress: ProgressCallback
) -> FittedTopics:
    """`gibbs` for the topic id. Free sweeps would undo the groups, so their counts hold it as a prior."""
    alive = Progress(stage="training")
    estimate, _ = warm_up(
        shards, n_words, options, start, lambda: progress(alive), most_tokens=WARM_UP_TOKENS
    )
    held = estimate.word_topic().T
    options = replace(options, alpha=estimate.alpha, eta=estimate.eta)
    found = fit_gibbs(shards, n_words, options, Start(topic_word=held, prior_counts=held), progress)
    sampled = by_word(np.maximum(found.topic_word - held, 0))
    estimate.counts = sampled * (estimate.counts.sum(axis=0) / np.maximum(sampled.sum(axis=0), 1e-12))
    return estimate.complete(replace(found, topic_word=estimate.word_topic().T.copy()))
