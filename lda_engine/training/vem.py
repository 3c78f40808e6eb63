"""Variational EM."""

import time

import numpy as np

from lda_engine.counts import Counts, Shards
from lda_engine.kernels.table import Topics, by_word, pad_alpha
from lda_engine.progress import Iteration, Progress, ProgressCallback
from lda_engine.training.expectation import expect
from lda_engine.training.priors import fit_alpha
from lda_engine.training.types import Fit, FitOptions, Start


def fit_vem(
    shards: Shards, n_words: int, options: FitOptions, start: Start, progress: ProgressCallback
) -> Fit:
    began, n_topics = time.perf_counter(), options.n_topics
    counts = Counts.concatenate(shards)
    counts = counts.take(np.flatnonzero(np.diff(counts.indptr)))
    n_tokens, eta = counts.data.sum(), options.eta or 0.05
    topic_word = np.random.default_rng(options.seed).gamma(10, 0.1, (n_topics, n_words))
    if start.topic_word is not None:
        topic_word = np.where(start.topic_word.any(axis=1, keepdims=True), start.topic_word, topic_word)
    prior = 0 if start.prior_counts is None else start.prior_counts
    topic_word = topic_word + prior
    alpha = np.asarray(
        next(a for a in (options.alpha, start.alpha, np.full(n_topics, 0.1)) if a is not None), float
    )
    history, previous = [], 0.0
    max_iter, tol = options.max_iter or 60, options.tol or 0.01
    for iteration in range(1, max_iter + 1):
        beta = (topic_word + eta) / (topic_word + eta).sum(axis=1, keepdims=True)
        stats = expect(counts, Topics(by_word(beta), pad_alpha(alpha), n_topics), 10, options.n_threads)
        topic_word = stats.expected[:, :n_topics].T + prior
        if options.alpha is None:
            alpha = np.clip(fit_alpha(alpha, stats.log_theta / counts.n_documents), 1e-3, 2)
        change = float(np.sqrt(np.mean((stats.gamma - previous)[:, :n_topics] ** 2)))
        previous = stats.gamma
        history.append(
            Iteration(
                iteration=iteration,
                seconds=time.perf_counter() - began,
                bound=float(stats.bound / n_tokens),
                gamma_change=change,
            )
        )
        progress(
            Progress(stage="training", iteration=iteration, max_iter=max_iter, tol=tol, record=history[-1])
        )
        if change < tol and iteration > 10:
            break
    return Fit(
        topic_word=np.ascontiguousarray(topic_word, np.float32),
        alpha=alpha,
        eta=eta,
        history=tuple(history),
        converged=change < tol,
        stop_reason="tolerance" if change < tol else "max_iter",
        max_iter=max_iter,
        tol=tol,
    )
