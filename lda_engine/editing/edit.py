"""`merge` and `split`: new rows of beta for the topics that are named, and the same rows for the others."""

from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from lda_engine.corpus import build_corpus
from lda_engine.corpus.subsets import Subset, choose_documents
from lda_engine.documents import Document
from lda_engine.editing.profiles import counted_profiles, merged_profiles
from lda_engine.editing.records import edited_model
from lda_engine.editing.rows import arranged, edited_parameters
from lda_engine.editing.splitting import portions_of
from lda_engine.errors import InvalidOptionsError
from lda_engine.evaluation import measures
from lda_engine.limits import Limits
from lda_engine.model.model import Model
from lda_engine.model.parameters import check_size
from lda_engine.options import TrainOptions
from lda_engine.profiling import topics_of
from lda_engine.progress import ProgressCallback
from lda_engine.text import TextOptions


def edit(
    parent: Model,
    documents: Iterable[Document],
    options: TrainOptions,
    *,
    limits: Limits,
    n_threads: int | None,
    scratch: Path | None,
    progress: ProgressCallback,
) -> Model:
    """The options have been checked against the parent."""
    before, read, split = parent.parameters, iter(documents), options.split or {}
    n_topics = (
        parent.n_topics
        + sum(split.values())
        - len(split)
        - sum(len(keys) - 1 for keys in options.merge or ())
    )
    check_size(n_topics, len(before.vocabulary), limits)
    if not (first := list(islice(read, 1))):
        if split:
            raise InvalidOptionsError(
                "`split` divides a topic's documents, and there are none. Give it some.",
                "nothing_to_train_on",
            )
        rows = arranged(parent, options, {})
        return edited_model(
            parent, options, rows, edited_parameters(before, rows), merged_profiles(parent, rows)
        )

    with TemporaryDirectory(prefix="lda-", dir=scratch) as folder:
        corpus = build_corpus(
            chain(first, read),
            TextOptions(),
            scratch=Path(folder),
            extend=(before.pipeline, before.vocabulary),
            limits=limits,
            n_threads=n_threads,
            progress=progress,
        )
        old = topics_of(corpus.shards, before, n_threads, progress)
        chosen, _, _ = choose_documents(corpus, 0, old)
        portions = {
            k: portions_of(
                parent, k, Subset((corpus.shards, chosen & (old == k))), options, n_threads, progress
            )
            for k in map(parent.topic_keys.index, split)
        }
        rows = arranged(parent, options, portions)
        parameters = edited_parameters(before, rows)
        new = topics_of(corpus.shards, parameters, n_threads, progress)
        profiles = counted_profiles(parent, rows, parameters, corpus, old, new)
        coherence = measures.coherence(parameters.top_word_ids, len(corpus.vocabulary), corpus.shards)
    # A new part has no earlier id, and the last is for the documents without a topic.
    earlier_ids = np.array([*(-2 if row.is_new else row.sources[0] for row in rows), -1])
    return edited_model(
        parent, options, rows, parameters, profiles, coherence, np.mean(earlier_ids[new] != old).item()
    )
