"""Grouping documents that have a category, given or guessed: each category gets groups of its own.

A group that the labelled documents avoid is a spare: it holds a subject that no category covers.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lda_engine.fitting.topic_id import settings
from lda_engine.fitting.topic_id.grouping import Group, Grouping, Problem, divide
from lda_engine.fitting.topic_id.options import NO_CATEGORY, Categorised
from lda_engine.kernels.table import Table, as_matrix, by_word, one_hot


def least_odds(categories: NDArray[np.int32]) -> NDArray[np.float64]:
    """Each document's least chance of being in the sample, so that a rare category is there too."""
    sizes = np.bincount(categories + 1)[categories + 1]
    return np.where(categories == NO_CATEGORY, 0, settings.DOCUMENTS_A_CATEGORY / sizes)


def group_by_category(
    problem: Problem, start: Table, known: Categorised, group: Group
) -> tuple[Grouping, NDArray[np.int32]]:
    """The grouping, and each group's category."""
    owners = np.full(problem.n_groups, NO_CATEGORY, np.int32)
    owners[: len(known.of_topic)] = known.of_topic
    if start.any():
        memberships = group(_restricted(problem, known, owners, may_stray=True), start).memberships
        owners = _adopt(as_matrix(memberships, problem.n_groups), known, owners)
    else:
        sizes = np.bincount(known.of_row, minlength=known.n_categories)
        groups, wholes = divide(problem, known.of_row.astype(np.intp), sizes, len(owners) - len(sizes), group)
        memberships, owners = (
            one_hot(groups, len(owners)),
            np.append(np.arange(len(sizes)), wholes).astype("i4"),
        )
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


def _adopt(
    memberships: NDArray[np.float32], known: Categorised, owners: NDArray[np.int32]
) -> NDArray[np.int32]:
    """Give free groups to the categories that use them, and at least one to a category that has none."""
    from scipy.optimize import linear_sum_assignment

    taught, free = known.of_row != NO_CATEGORY, np.flatnonzero(owners == NO_CATEGORY)
    use = np.zeros((known.n_categories, len(free)))
    np.add.at(use, known.of_row[taught], memberships[taught][:, free])
    expected = memberships[:, free].sum(axis=0) * taught.mean()
    lacking = np.setdiff1d(np.arange(known.n_categories), owners)
    owners = owners.copy()
    owners[free] = np.where(
        use.sum(axis=0) > np.maximum(settings.AVOIDED * expected, 0.5), use.argmax(axis=0), NO_CATEGORY
    )
    categories, groups = linear_sum_assignment(use[lacking], maximize=True)
    owners[free[groups]] = lacking[categories]
    return owners


def without_spares(found: Grouping, known: Categorised, owners: NDArray[np.int32]) -> NDArray[np.int32]:
    """Each group's category, or none if it has only guessed documents where labelled ones were due."""
    groups = found.memberships.argmax(axis=1)
    sizes, labelled = (np.bincount(groups, rows, len(owners)) for rows in (None, known.labelled))
    spare = np.zeros(len(owners), np.bool_)
    for category in np.unique(owners[len(known.of_topic) :]):
        own = np.flatnonzero(owners == category)
        shares, n_labelled = sizes[own] / max(sizes[own].sum(), 1), labelled[own].sum()
        avoided = labelled[own] < settings.AVOIDED * shares * n_labelled
        chance = math.comb(len(own), avoided.sum()) * (1 - shares[avoided].sum()) ** n_labelled
        spare[own] = avoided & (chance < settings.BY_CHANCE)
    spare[: len(known.of_topic)] = False
    return np.where(spare, NO_CATEGORY, owners).astype(np.int32)
