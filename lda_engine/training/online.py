"""The `online` trainer: online variational Bayes (Hoffman, Blei & Bach 2010), in bounded memory."""

from collections.abc import Iterator

import numpy as np

from lda_engine.counts import Counts, Shards
from lda_engine.progress import ProgressCallback
from lda_engine.training.estimate import Estimate
from lda_engine.training.expectation import Piece, Statistics, add_up, expect
from lda_engine.training.history import History
from lda_engine.training.priors import expected_log_theta
from lda_engine.training.types import Fit, FitOptions, Start
from lda_engine.training.warm_up import warm_up

DEFAULT_PASSES = 20
WARM_UP_TOKENS = 500_000
_TOL_SHARE = 0.05
_FORGETTING = 0.6
_BATCH_ENTRIES = 100_000
_SHARDS_IN_MEMORY, _MOST_SHARDS_MIXED = 4, 64
_PROBE_DOCUMENTS = 1000


class Learner:
    """Moves an estimate towards each batch, by steps that shrink as tokens go by."""

    def __init__(self, estimate: Estimate, n_seen: float) -> None:
        self.estimate, self.n_seen = estimate, n_seen

    def learn(self, batch: Counts, n_threads: int | None) -> Statistics:
        """`batch` has no empty document."""
        estimate, n_tokens = self.estimate, batch.data.sum(dtype=np.float64)
        found = expect(Piece(0, batch), estimate.topics(), estimate.rounds, n_threads)
        self.n_seen += n_tokens
        step = (n_tokens / self.n_seen) ** _FORGETTING
        estimate.counts = estimate.counts * np.float32(1 - step)
        estimate.counts += found.counts * np.float32(step * estimate.n_tokens / n_tokens)
        before = expected_log_theta(estimate.alpha)
        estimate.learn_alpha(before + step * (found.log_theta / found.n_documents - before))
        return found


def fit_online(
    shards: Shards, n_words: int, options: FitOptions, start: Start, progress: ProgressCallback
) -> Fit:
    history = History(options.max_iter or DEFAULT_PASSES, options.tol, progress)
    estimate, sample = warm_up(
        shards, n_words, options, start, history.keep_alive, most_tokens=WARM_UP_TOKENS
    )
    learner, rng = Learner(estimate, sample.data.sum(dtype=np.float64)), np.random.default_rng(options.seed)
    probe = Piece(0, sample.take(rng.permutation(sample.n_documents)[:_PROBE_DOCUMENTS]))

    def one_pass() -> Iterator[Statistics]:
        # A step touches every word's row, so a batch should cost more than that.
        for batch in _batches(shards, max(_BATCH_ENTRIES, 4 * n_words), rng):
            history.keep_alive()
            yield learner.learn(batch, options.n_threads)

    history.start_iterating()
    for _ in range(history.max_iter):
        found = add_up(one_pass())
        # The sum over a pass weighs every document alike, where the running mean favours the last.
        estimate.counts = found.counts
        gamma = expect(probe, estimate.topics(), estimate.rounds, options.n_threads).gamma()
        converged = history.add_gamma(gamma, found.bound / estimate.n_tokens, tol_share=_TOL_SHARE)
        if converged:
            break
    return history.conclude(
        estimate.all_counts(), estimate.alpha, estimate.eta, converged=converged, by_tolerance=converged
    )


def _batches(shards: Shards, entries: int, rng: np.random.Generator) -> Iterator[Counts]:
    """Every document once, mixed from many shards: in a file sorted by subject, absent topics would die."""
    n_groups = -(-len(shards) // _MOST_SHARDS_MIXED)
    for group in np.array_split(rng.permutation(len(shards)), n_groups):
        n_slices = -(-len(group) // _SHARDS_IN_MEMORY)
        for offset in range(n_slices):
            loaded = (shards[number].without_empty() for number in group.tolist())
            mixed = Counts.concatenate([s.take(np.arange(offset, s.n_documents, n_slices)) for s in loaded])
            n_batches = max(round(len(mixed.data) / entries), 1)
            for rows in np.array_split(rng.permutation(mixed.n_documents), n_batches):
                if len(rows):
                    yield mixed.take(rows)
