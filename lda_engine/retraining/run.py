"""One training run's inputs, as every way of fitting needs them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lda_engine.corpus import Corpus
from lda_engine.counts import Counts, Shards
from lda_engine.evaluation.holdout import sample
from lda_engine.options import TrainOptions
from lda_engine.progress import ProgressCallback
from lda_engine.training import Cluster, FitOptions, FittedTopics, Start, fit

SAMPLE_ENTRIES = 2_000_000  # two shards' worth, so that trial fits cost the same on any larger corpus


@dataclass(frozen=True, kw_only=True)
class TrainingRun:
    corpus: Corpus
    shards: Shards
    """The corpus without the held-out documents."""
    options: TrainOptions
    n_threads: int | None
    cluster: Cluster | None
    progress: ProgressCallback

    @property
    def n_words(self) -> int:
        return len(self.corpus.vocabulary)

    @cached_property
    def sample(self) -> Counts:
        """Enough documents for trial fits, in bounded memory."""
        return sample(self.shards, SAMPLE_ENTRIES, self.options.seed)

    def fit_options(self, n_topics: int) -> FitOptions:
        options = self.options
        alpha = options.alpha_sum / n_topics if options.alpha_sum else options.alpha
        return FitOptions(
            n_topics=n_topics,
            algorithm=options.algorithm,
            seed=options.seed,
            max_iter=options.max_iter,
            tol=options.tol,
            alpha=None if alpha is None else np.full(n_topics, alpha, np.float64),
            eta=options.eta_sum / self.n_words if options.eta_sum else options.eta,
            n_threads=self.n_threads,
        )

    def fit(self, options: FitOptions, start: Start | None) -> FittedTopics:
        return fit(
            self.shards, self.n_words, options, start=start, cluster=self.cluster, progress=self.progress
        )
