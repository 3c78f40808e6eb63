"""The `online` trainer: a warm-up, then stepwise EM (Liang & Klein 2009; Cappé & Moulines 2009).

Each batch's expected counts are blended into a running mean, so memory does not grow with the corpus.
"""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts, Shards
from lda_engine.fitting.history import History
from lda_engine.fitting.likelihood import settings
from lda_engine.fitting.likelihood.estimate import Estimate
from lda_engine.fitting.likelihood.expectation import Piece, Statistics, add_up, expect
from lda_engine.fitting.likelihood.priors import expected_log_theta
from lda_engine.fitting.likelihood.warm_up import warm_up
from lda_engine.fitting.types import FitOptions, FittedTopics, Start
from lda_engine.kernels.table import by_word
from lda_engine.progress import ProgressCallback


class Learner:
    """Moves an estimate towards each batch, by steps that shrink as tokens go by."""

    def __init__(self, estimate: Estimate, n_seen: float) -> None:
        self.estimate, self.n_seen = estimate, n_seen

    @classmethod
    def from_counts(
        cls, topic_word: NDArray[np.floating], alpha: NDArray[np.float64], eta: float, *, learns_alpha: bool
    ) -> Self:
        """One that goes on from K x V counts, as if it had seen their tokens once."""
        counts = by_word(topic_word)
        n_tokens = float(counts.sum(dtype=np.float64))
        return cls(Estimate(counts, None, alpha, eta, n_tokens, learns_alpha=learns_alpha), n_tokens)

    def to_dict(self) -> dict[str, Any]:
        """Plain arrays and numbers, which outlast a change to these classes."""
        return self.estimate.to_dict() | {"n_seen": float(self.n_seen)}

    @classmethod
    def from_dict(cls, state: dict[str, Any]) -> Self:
        return cls(Estimate.from_dict(state), state["n_seen"])

    def learn(self, batch: Counts, n_threads: int | None) -> Statistics:
        """`batch` has no empty document."""
        estimate, n_tokens = self.estimate, batch.data.sum(dtype=np.float64)
        found = expect(Piece(0, batch), estimate.topics(), estimate.rounds, n_threads)
        self.n_seen += n_tokens
        step = (n_tokens / self.n_seen) ** settings.FORGETTING
        estimate.counts = estimate.counts * np.float32(1 - step)
        estimate.counts += found.counts * np.float32(step * estimate.n_tokens / n_tokens)
        before = expected_log_theta(estimate.alpha)
        estimate.learn_alpha(
            before + step * (found.log_theta / found.n_documents - before), n_tokens / found.n_documents
        )
        return found


def fit_online(
    shards: Shards, n_words: int, options: FitOptions, start: Start, progress: ProgressCallback
) -> FittedTopics:
    history = History(options.max_iter or settings.ONLINE_PASSES, options.tol, progress)
    estimate, sample = warm_up(
        shards, n_words, options, start, history.keep_alive, most_tokens=settings.ONLINE_WARM_UP_TOKENS
    )
    learner, rng = Learner(estimate, sample.data.sum(dtype=np.float64)), np.random.default_rng(options.seed)
    probe = Piece(0, sample.take(rng.permutation(sample.n_documents)[: settings.PROBE_DOCUMENTS]))

    def one_pass() -> Iterator[Statistics]:
        # A step touches every word's row, so a batch should cost more than that.
        for batch in _batches(shards, max(settings.BATCH_ENTRIES, 4 * n_words), rng):
            history.keep_alive()
            yield learner.learn(batch, options.n_threads)

    history.start_iterating()
    for _ in range(history.max_iter):
        found = add_up(one_pass())
        # The sum over a pass weighs every document alike, where the running mean favours the last.
        estimate.counts = found.counts
        gamma = expect(probe, estimate.topics(), estimate.rounds, options.n_threads).gamma()
        converged = history.add_gamma(
            gamma, found.bound / estimate.n_tokens, tol_share=settings.ONLINE_TOL_SHARE
        )
        if converged:
            break
    return history.conclude(
        estimate.word_topic(), estimate.alpha, estimate.eta, converged=converged, by_tolerance=converged
    )


def _batches(shards: Shards, entries: int, rng: np.random.Generator) -> Iterator[Counts]:
    """Every document once, mixed from many shards: in a file sorted by subject, absent topics would die."""
    n_groups = -(-len(shards) // settings.MOST_SHARDS_MIXED)
    for group in np.array_split(rng.permutation(len(shards)), n_groups):
        n_slices = -(-len(group) // settings.SHARDS_IN_MEMORY)
        for offset in range(n_slices):
            loaded = (shards[number].without_empty() for number in group.tolist())
            mixed = Counts.concatenate([s.take(np.arange(offset, s.n_documents, n_slices)) for s in loaded])
            n_batches = max(round(len(mixed.data) / entries), 1)
            for rows in np.array_split(rng.permutation(mixed.n_documents), n_batches):
                if len(rows):
                    yield mixed.take(rows)
