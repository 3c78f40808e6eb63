"""Dividing one topic's documents, by the trainer for the topic id."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus.subsets import sample
from lda_engine.counts import Shards
from lda_engine.editing.rows import families_in
from lda_engine.errors import InvalidOptionsError
from lda_engine.evaluation import measures
from lda_engine.fitting import TopicIdOptions, fit
from lda_engine.fitting.run import SAMPLE_ENTRIES
from lda_engine.inference import EStep
from lda_engine.model.model import Model
from lda_engine.options import TrainOptions
from lda_engine.progress import Progress, ProgressCallback
from lda_engine.vectors import word_vectors

_DOCUMENTS_A_PART = 2  # at least
_DOUBT = 0.2  # of a token: a word that a split topic's documents lack is shared out as the others are


def portions_of(
    parent: Model,
    topic_id: int,
    own: Shards,
    options: TrainOptions,
    n_threads: int | None,
    progress: ProgressCallback,
) -> NDArray[np.float32]:
    """(n_parts, V) each part's share of each word, with the part that has most documents first."""
    before, seed, n_parts = (
        parent.parameters,
        options.seed,
        (options.split or {})[parent.topic_keys[topic_id]],
    )
    n_documents = sum(shard.n_documents for shard in own)
    cannot = f"The topic {parent.label(topic_id)!r} cannot be split into {n_parts}"
    if n_documents < _DOCUMENTS_A_PART * n_parts:
        raise InvalidOptionsError(
            f"{cannot}, as only {n_documents} of the documents are its. Give more, or ask for fewer parts."
        )
    documents = sample(own, SAMPLE_ENTRIES, seed)
    documents = documents.where(documents.indices < len(before.vocabulary))
    fitting = TopicIdOptions(
        n_topics=n_parts,
        seed=seed,
        n_threads=n_threads,
        families=families_in(before),
        word_vectors=word_vectors([*map(before.word, range(len(before.vocabulary)))])
        if any(profile.meaning for profile in before.profiles)
        else None,
    )
    found = fit(
        [documents],
        len(before.vocabulary),
        fitting,
        progress=lambda _: progress(Progress(stage="training")),
    )
    parts = measures.likeliest_topics(EStep(found.beta, found.alpha), documents, n_threads)
    if not (sizes := np.bincount(parts, minlength=n_parts)).all():
        raise InvalidOptionsError(f"{cannot}, as its documents are too much alike.")
    counts = found.topic_word[np.argsort(-sizes, kind="stable")]
    counts += _DOUBT * counts.sum(axis=1, keepdims=True) / counts.sum()
    portions: NDArray[np.float32] = counts / counts.sum(axis=0)
    return portions
