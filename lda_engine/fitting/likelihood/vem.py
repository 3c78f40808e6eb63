"""The `vem` trainer: a warm-up, finished by variational EM (Blei, Ng & Jordan 2003, section 5).

The warm-up finds the topics and takes most of the time. EM fits them to the whole corpus.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack

from lda_engine.counts import Shards
from lda_engine.fitting.history import History
from lda_engine.fitting.likelihood import settings
from lda_engine.fitting.likelihood.expectation import Statistics, add_up, expect, pieces_of
from lda_engine.fitting.likelihood.warm_up import warm_up
from lda_engine.fitting.types import Cluster, FitOptions, FittedTopics, Start
from lda_engine.kernels.table import Topics
from lda_engine.progress import ProgressCallback


def fit_vem(
    shards: Shards,
    n_words: int,
    options: FitOptions,
    start: Start,
    cluster: Cluster | None,
    progress: ProgressCallback,
) -> FittedTopics:
    history = History(options.max_iter or settings.VEM_ITERATIONS, options.tol, progress)

    def by_piece(topics: Topics, rounds: int) -> Iterator[Statistics]:
        for piece in pieces_of(shards):
            history.keep_alive()
            yield expect(piece, topics, rounds, options.n_threads)

    with ExitStack() as stack:
        e_step: Callable[[Topics, int], Iterator[Statistics]] = by_piece
        if cluster is not None:
            from lda_engine.fitting.likelihood.cluster import resident_shards  # Dask is an extra.

            e_step = stack.enter_context(resident_shards(cluster, shards, history.keep_alive)).expect
        estimate, _ = warm_up(
            shards, n_words, options, start, history.keep_alive, most_tokens=settings.VEM_WARM_UP_TOKENS
        )
        history.start_iterating()
        for _iteration in range(history.max_iter):
            found = add_up(e_step(estimate.topics(), estimate.rounds))
            estimate.counts = found.counts
            estimate.learn_alpha(found.log_theta / found.n_documents, estimate.n_tokens / found.n_documents)
            converged = history.add_gamma(
                found.gamma(), found.bound / estimate.n_tokens, tol_share=settings.VEM_TOL_SHARE
            )
            if converged:
                break
    return history.conclude(
        estimate.word_topic(), estimate.alpha, estimate.eta, converged=converged, by_tolerance=converged
    )
