"""Grouping documents of which some, or all, have a category: each category gets groups of its own.

Groups begin as a category's or as free. A free group that categorised documents turn out to use joins their
category. One that they avoid is a spare: it holds a subject that no category covers.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lda_engine.fitting.topic_id import settings
from lda_engine.fitting.topic_id.grouping import Group, Grouping, Problem, add_members, divide
from lda_engine.fitting.topic_id.options import NO_CATEGORY, Categorised
from lda_engine.kernels.table import Table, as_matrix, by_word, one_hot, zero_table


def least_odds(categories: NDArray[np.int32]) -> NDArray[np.float64]:
    """Each document's least chance of being in the sample, so that a rare category is there too."""
    sizes = np.bincount(categories + 1)[categories + 1]
    return np.where(categories == NO_CATEGORY, 0, settings.DOCUMENTS_A_CATEGORY / sizes)


def weights_of(categories: NDArray[np.int32]) -> NDArray[np.float32]:
    taught = categories != NO_CATEGORY
    weight = np.clip(settings.TAUGHT_SHARE * (~taught).sum() / max(taught.sum(), 1), 1, settings.MOST_WEIGHT)
    return np.where(taught, weight, 1).astype(np.float32)


def group_by_category(
    problem: Problem, start: Table, known: Categorised, group: Group
) -> tuple[Grouping, NDArray[np.int32]]:
    """The grouping, and each group's category."""
    owners = np.full(problem.n_groups, NO_CATEGORY, np.int32)
    owners[: len(known.of_topic)] = known.of_topic
    if start.any():
        memberships = group(_restricted(problem, known, owners, may_stray=True), start).memberships
    else:
        memberships, owners = _from_scratch(problem, known, group)
    owners = _adopt(as_matrix(memberships, problem.n_groups), known, owners)
    return Grouping(_restricted(problem, known, owners, may_stray=False), memberships), owners


def _restricted(
    problem: Problem, known: Categorised, owners: NDArray[np.int32], *, may_stray: bool
) -> Problem:
    """A categorised document may be only in its category's groups, or perhaps also in free ones."""
    allowed = owners[:, None] == np.arange(known.n_categories)
    allowed |= (owners == NO_CATEGORY)[:, None] & may_stray
    allowed |= ~allowed.any(axis=0)
    table = by_word(np.column_stack((np.ones(len(owners)), allowed)))
    return replace(problem, allowed=table, kinds=known.of_row + np.int32(1))


def _from_scratch(problem: Problem, known: Categorised, group: Group) -> tuple[Table, NDArray[np.int32]]:
    """First a group for each category beside the free ones; then each category's is divided."""
    documents, n_categories, taught = problem.documents, known.n_categories, known.of_row != NO_CATEGORY
    n_free = round((problem.n_groups - n_categories) * (1 - taught.mean()))
    owners = np.append(np.arange(n_categories), np.full(n_free, NO_CATEGORY)).astype(np.int32)
    coarse = known.of_row.astype(np.intp)
    if not taught.all():
        start = zero_table(len(problem.prior), len(owners))
        add_members(documents, one_hot(known.of_row, len(owners)) * taught[:, None], start, problem.n_threads)
        whole = replace(problem, prior=np.zeros_like(start), n_groups=len(owners))
        found = group(_restricted(whole, known, owners, may_stray=True), start)
        coarse = found.memberships.argmax(axis=1)

    sizes = np.bincount(coarse, minlength=len(owners)) * (owners != NO_CATEGORY)
    groups, wholes = divide(problem, coarse, sizes, problem.n_groups - len(owners), group)
    return one_hot(groups, problem.n_groups), np.append(owners, owners[wholes])


def _adopt(
    memberships: NDArray[np.float32], known: Categorised, owners: NDArray[np.int32]
) -> NDArray[np.int32]:
    """Give free groups to the categories that use them, and at least one to a category that has none."""
    from scipy.optimize import linear_sum_assignment

    taught, free = known.of_row != NO_CATEGORY, np.flatnonzero(owners == NO_CATEGORY)
    use = np.zeros((known.n_categories, len(free)))
    np.add.at(use, known.of_row[taught], memberships[taught][:, free])
    expected = memberships[:, free].sum(axis=0) * taught.mean()
    lacking = np.setdiff1d(known.of_row[taught], owners)
    owners = owners.copy()
    owners[free] = np.where(
        use.sum(axis=0) > np.maximum(settings.AVOIDED * expected, 0.5), use.argmax(axis=0), NO_CATEGORY
    )
    categories, groups = linear_sum_assignment(use[lacking], maximize=True)
    owners[free[groups]] = lacking[categories]
    return owners


def sharpen(
    problem: Problem, counts: NDArray[np.float32], eta: float, contrast: float, keep_alive: Callable[[], None]
) -> NDArray[np.float32]:
    """`counts` (words x groups), moved so that they tell the documents' categories apart better.

    Counting credits a word to every category that uses it, also where other words have already decided.
    This is logistic regression whose weights are the logarithms of beta (Greiner & Zhou 2002).
    """
    assert problem.allowed is not None and problem.kinds is not None
    taught = np.flatnonzero(problem.kinds)
    weighted = problem.documents.take(taught).to_sparse(len(counts))
    lengths = np.sqrt(weighted.power(2).sum(axis=1))[:, None] + np.float32(1e-12)
    allowed = as_matrix(problem.allowed, problem.n_groups)[problem.kinds[taught]]
    used = counts.sum(axis=1, keepdims=True) > 0
    logs = counted = np.log1p(counts / np.float32(eta))
    squares = np.full_like(logs, 0.3)
    for _ in range(settings.SHARPENING_STEPS):
        beta = np.exp(logs * contrast) * used
        totals = beta.sum(axis=0)
        scores = weighted @ ((logs - np.log(totals) / contrast) * used) / lengths
        odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
        wanted = odds * allowed
        errors = wanted / wanted.sum(axis=1, keepdims=True) - odds / odds.sum(axis=1, keepdims=True)
        gradient = weighted.T @ errors * used
        gradient -= beta * (gradient.sum(axis=0) / totals) + settings.LOYALTY * (logs - counted)
        squares += gradient**2
        logs = np.maximum(logs + settings.SHARPENING_RATE * gradient / np.sqrt(squares), 0)
        keep_alive()
    sharpened: NDArray[np.float32] = np.float32(eta) * np.expm1(logs)
    return sharpened
