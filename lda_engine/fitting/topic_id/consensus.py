"""The grouping that several others agree on (Strehl & Ghosh 2002): k-means on the groups that each gave."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.fitting.topic_id import settings
from lda_engine.threads import run_tasks


def consensus(
    votes: NDArray[np.int32],
    given: NDArray[np.bool_],
    rng: np.random.Generator,
    n_threads: int | None,
) -> NDArray[np.intp]:
    """Each document's group. `votes` is documents x voters.

    A group marked in `given` has the same number with every voter, and keeps it.
    """
    (n_documents, n_voters), n_groups = votes.shape, len(given)
    columns = votes + np.arange(n_voters, dtype=np.int32) * n_groups
    weights = np.full(votes.shape, n_voters**-0.5, np.float32)
    ballots = Counts(np.arange(n_documents + 1) * n_voters, columns.ravel(), weights.ravel())
    rows = rng.permutation(n_documents)[: max(settings.BALLOTS, settings.BALLOTS_A_GROUP * n_groups)]
    sample = ballots.take(rows).to_sparse(n_voters * n_groups)
    starts = [_first_centres(sample, given, rng) for _ in range(settings.K_MEANS_STARTS)]
    runs = run_tasks(lambda start: _k_means(sample, starts[start]), settings.K_MEANS_STARTS, n_threads)
    _, centres = max(runs, key=lambda run: run[0])
    groups: NDArray[np.intp] = (ballots.to_sparse(len(centres)) @ centres).argmax(axis=1)
    return groups


def _first_centres(ballots: Any, given: NDArray[np.bool_], rng: np.random.Generator) -> NDArray[np.float32]:
    """A column for each group, by greedy k-means++ (Arthur & Vassilvitskii 2007)."""
    n_groups = len(given)
    centres = np.tile(np.diag(given), (ballots.shape[1] // n_groups, 1)).astype(np.float32)
    centres /= np.sqrt(len(centres) / n_groups, dtype=np.float32)
    nearest = (ballots @ centres).max(axis=1)
    for group in np.flatnonzero(~given):
        odds = np.square(1 - nearest, dtype=np.float64) + 1e-12
        candidates = (
            ballots[rng.choice(len(odds), settings.K_MEANS_CANDIDATES, p=odds / odds.sum())].toarray().T
        )
        closeness = np.maximum(ballots @ candidates, nearest[:, None])
        best = closeness.sum(axis=0).argmax()
        centres[:, group], nearest = candidates[:, best], closeness[:, best]
    return centres


def _k_means(ballots: Any, centres: NDArray[np.float32]) -> tuple[float, NDArray[np.float32]]:
    """The sum of each ballot's cosine to its centre, and the centres."""
    n_ballots = ballots.shape[0]
    for _ in range(settings.K_MEANS_ROUNDS):
        groups = (ballots @ centres).argmax(axis=1).astype(np.int32)
        members = Counts(np.arange(n_ballots + 1), groups, np.ones(n_ballots, np.float32))
        sums = (ballots.T @ members.to_sparse(centres.shape[1])).toarray(order="C") + 1e-3 * centres
        lengths = np.linalg.norm(sums, axis=0)
        centres = sums / lengths
    return float(lengths.sum()), centres
