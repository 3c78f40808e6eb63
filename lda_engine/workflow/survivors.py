"""Which of a model's topics still have a subject in a new corpus."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.evaluation.measures import pieces, word_probabilities
from lda_engine.inference import EStep
from lda_engine.model.identity import leading_words_of
from lda_engine.model.model import Model
from lda_engine.model.parameters import as_probabilities
from lda_engine.progress import Progress
from lda_engine.retraining.matching import SAME_TOPIC, match
from lda_engine.training import FitOptions, Start, fit
from lda_engine.workflow.task import Task

_TRIAL_ITERATIONS = 10
_SMOOTHING = np.float32(0.01)
_ROUGH_TOL = 1e-2
_UNCHANGED = 0.85
"""A high bar, because a topic that is held still draws its own words out of any text."""


def surviving_topics(task: Task, parent: Model, earlier: NDArray[np.float32]) -> dict[int, float]:
    """The topics that are still themselves after a short trial on the new documents, and their tokens there.

    Left in place, the others would drift to whatever is nearest, not to what the corpus newly needs.
    `earlier` is the parent's word counts over the new vocabulary.
    """
    task.progress(Progress(stage="training"))
    options = FitOptions(
        n_topics=parent.n_topics, seed=task.options.seed, max_iter=_TRIAL_ITERATIONS, n_threads=task.n_threads
    )
    start = Start(topic_word=earlier, alpha=parent.alpha.copy())
    trial = fit([task.sample], task.n_words, options, start=start).topic_word
    shares = _recognised(task, parent, trial, SAME_TOPIC)
    if len(shares) < parent.n_topics:
        # A diffuse topic wanders off in a trial even on its own corpus.
        shares = _recognised(task, parent, _held_still(task, parent, earlier), _UNCHANGED) | shares
    n_tokens = task.corpus.term_frequency.sum() * (1 - task.options.holdout)
    return {k: share * n_tokens for k, share in shares.items() if share > 0 and earlier[k].any()}


def _recognised(task: Task, parent: Model, counts: NDArray[np.float32], least: float) -> dict[int, float]:
    """The parent's topics that match a row of `counts` at least so well, and that row's share of tokens."""
    beta, tokens = as_probabilities(counts + _SMOOTHING), counts.sum(axis=1, dtype=np.float64)
    shares, corpus = tokens / tokens.sum(), task.corpus
    topics = leading_words_of(beta, shares.astype(np.float32) @ beta, corpus.vocabulary)
    matching = match(parent, topics, corpus.vocabulary, corpus.pipeline)
    return {old: shares[new] for old, new in matching.pairs.items() if matching.similarity[old, new] >= least}


def _held_still(task: Task, parent: Model, earlier: NDArray[np.float32]) -> NDArray[np.float32]:
    """(K, V) the new documents' words, shared out among the earlier topics as they stand."""
    beta = as_probabilities(earlier + _SMOOTHING)
    e_step, beta_by_word = EStep(beta, parent.alpha), np.ascontiguousarray(beta.T)
    sums = np.zeros_like(beta_by_word)
    for piece in pieces([task.sample]):
        gamma, _ = e_step(piece, n_threads=task.n_threads, tol=_ROUGH_TOL)
        ratios = (piece.data / word_probabilities(piece, gamma, beta_by_word)).astype(np.float32)
        theta = (gamma / gamma.sum(axis=1, keepdims=True)).astype(np.float32)
        sums += piece._replace(data=ratios).to_sparse(task.n_words).T @ theta
    return beta * sums.T
