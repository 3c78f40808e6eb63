"""Trainers: word counts in, topics out."""

from lda_engine.counts import Shards
from lda_engine.progress import ProgressCallback, ignore_progress
from lda_engine.training.gibbs import fit_gibbs
from lda_engine.training.online import fit_online
from lda_engine.training.types import Algorithm, Cluster, FitOptions, FittedTopics, ShardStore, Start
from lda_engine.training.vem import fit_vem

__all__ = ["Algorithm", "Cluster", "FitOptions", "FittedTopics", "ShardStore", "Start", "fit"]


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
    if options.algorithm == "gibbs":
        return fit_gibbs(shards, n_words, options, start, progress)
    if options.algorithm == "online":
        return fit_online(shards, n_words, options, start, progress)
    return fit_vem(shards, n_words, options, start, cluster, progress)
