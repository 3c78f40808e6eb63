"""Trainers: word counts in, topics out."""

from lda_engine.counts import Shards
from lda_engine.progress import ProgressCallback, ignore_progress
from lda_engine.training.types import Algorithm, Cluster, Fit, FitOptions, ShardStore, Start
from lda_engine.training.vem import fit_vem

__all__ = ["Algorithm", "Cluster", "Fit", "FitOptions", "ShardStore", "Start", "fit"]


def fit(
    shards: Shards,
    n_words: int,
    options: FitOptions,
    *,
    start: Start | None = None,
    cluster: Cluster | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Fit:
    return fit_vem(shards, n_words, options, start or Start(), progress)
