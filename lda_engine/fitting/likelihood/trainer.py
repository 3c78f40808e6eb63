"""The three algorithms that fit for likelihood. `vem` and `online` begin with `warm_up.py`."""

from lda_engine.counts import Shards
from lda_engine.fitting.likelihood.gibbs import fit_gibbs
from lda_engine.fitting.likelihood.online import fit_online
from lda_engine.fitting.likelihood.vem import fit_vem
from lda_engine.fitting.types import Cluster, FitOptions, FittedTopics, Start
from lda_engine.progress import ProgressCallback


def fit_for_likelihood(
    shards: Shards,
    n_words: int,
    options: FitOptions,
    start: Start,
    cluster: Cluster | None,
    progress: ProgressCallback,
) -> FittedTopics:
    if options.algorithm == "gibbs":
        return fit_gibbs(shards, n_words, options, start, progress)
    if options.algorithm == "online":
        return fit_online(shards, n_words, options, start, progress)
    return fit_vem(shards, n_words, options, start, cluster, progress)
