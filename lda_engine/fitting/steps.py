"""What both trainers do with documents: draw a sample that fits in memory, and sum their words by topic."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts, Shards
from lda_engine.kernels.expectation import Posterior, add_responsibilities
from lda_engine.kernels.table import Table, row_cells
from lda_engine.threads import CELLS_PER_TASK, available_cores, run_tasks

LONGEST_DOCUMENT = 5000  # tokens; longer ones count as this long, so that a few books cannot fill a sample
_MOST_DOCUMENT_CELLS = 32_000_000  # keeps a sample's documents x topics table to 128 MB


class Sample(NamedTuple):
    documents: Counts
    drawn: NDArray[np.bool_]
    """For each of the corpus's documents, whether it is among them."""
    corpus_tokens: float


def draw(
    shards: Shards,
    most_tokens: int,
    n_topics: int,
    rng: np.random.Generator,
    least_odds: NDArray[np.float64] | None = None,
) -> Sample:
    """Documents with words, from all over the corpus. `least_odds` has a floor for each one's chance."""
    n_tokens = n_counted = n_documents = 0.0
    for shard in shards:
        lengths = shard.without_empty().lengths()
        n_tokens += lengths.sum()
        n_counted += np.minimum(lengths, LONGEST_DOCUMENT).sum()
        n_documents += len(lengths)
    share = min(most_tokens / n_counted, _MOST_DOCUMENT_CELLS // row_cells(n_topics) / n_documents)
    parts, flags, first = [], [], 0
    for shard in shards:
        drawn = np.diff(shard.indptr) > 0
        if share < 1:
            floor = 0 if least_odds is None else least_odds[first : first + len(drawn)][drawn]
            drawn[drawn] = rng.random(np.count_nonzero(drawn)) < np.maximum(floor, share)
        flags.append(drawn)
        first += len(drawn)
        parts.append(shard.take(np.flatnonzero(drawn)))
    return Sample(Counts.concatenate(parts), np.concatenate(flags), n_tokens)


def collect(counts: Counts, posterior: Posterior, n_threads: int | None, sums: Table) -> None:
    """`add_responsibilities`, with a range of the words for each thread."""
    worthwhile = len(counts.data) * sums.shape[1] // CELLS_PER_TASK
    n_tasks = max(1, min(n_threads or available_cores(), worthwhile))
    some_words = np.sort(counts.indices[:: len(counts.indices) // 1000 + 1])
    limits = [0, *some_words[np.arange(1, n_tasks) * len(some_words) // n_tasks].tolist(), len(sums)]
    run_tasks(
        lambda part: add_responsibilities(counts, posterior, limits[part], limits[part + 1], sums),
        n_tasks,
        n_tasks,
    )
