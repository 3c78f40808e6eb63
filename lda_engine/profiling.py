"""Reads the training documents once more, to note what each topic's are like."""

import numpy as np

from lda_engine.evaluation.measures import pieces
from lda_engine.fitting.run import TrainingRun
from lda_engine.model.model import Model
from lda_engine.model.parameters import Parameters
from lda_engine.model.profiles import Profile
from lda_engine.progress import Progress


def profiles_of(run: TrainingRun, parameters: Parameters, updated: Model | None) -> tuple[Profile, ...]:
    """`updated` is the model that the documents were added to, if any."""
    sizes = np.zeros(len(parameters.alpha))
    for piece in pieces(run.corpus.shards):
        run.progress(Progress(stage="evaluating"))
        gamma, _ = parameters.e_step(piece.without_empty(), n_threads=run.n_threads)
        sizes += np.bincount(gamma.argmax(axis=1), minlength=len(sizes))
    if updated:
        before, corpus = updated.parameters, updated.info.corpus
        guessed = corpus.n_documents if corpus else sizes.sum()
        total = sum(profile.n_documents for profile in before.profiles) or guessed
        sizes[: updated.n_topics] += (run.options.decay or 1) * total * before.document_shares
    return tuple(Profile(n_documents=size) for size in sizes)
