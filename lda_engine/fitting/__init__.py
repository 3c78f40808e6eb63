"""Word counts in, topics out: by `topic_id/` for the likeliest topic, or by `likelihood/` for mixtures."""

from lda_engine.counts import Shards
from lda_engine.fitting.likelihood.trainer import fit_for_likelihood
from lda_engine.fitting.topic_id.options import TopicIdOptions
from lda_engine.fitting.topic_id.trainer import fit_for_topic_id
from lda_engine.fitting.types import Algorithm, Cluster, FitOptions, FittedTopics, ShardStore, Start
from lda_engine.progress import ProgressCallback, ignore_progress

__all__ = [
    "Algorithm",
    "Cluster",
    "FitOptions",
    "FittedTopics",
    "ShardStore",
    "Start",
    "TopicIdOptions",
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
    """Fit topics to a corpus in which some document has words. The kind of `options` chooses the trainer."""
    if isinstance(options, TopicIdOptions):
        return fit_for_topic_id(shards, options, start or Start(), progress)
    return fit_for_likelihood(shards, n_words, options, start or Start(), cluster, progress)
