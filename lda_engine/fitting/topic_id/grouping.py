"""Sorting whole documents into groups, one for each topic.

A grouping is a mixture of unigrams, fitted by annealed EM, in which each document is scored against the
groups without itself: else its rare words would hold it wherever it began. Single runs end in different
optima, so several vote, and the outcome is refined with weight on the telling words.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.families import specificity
from lda_engine.fitting.steps import collect
from lda_engine.fitting.topic_id import settings
from lda_engine.fitting.topic_id.consensus import consensus
from lda_engine.fitting.topic_id.meaning import Meaning
from lda_engine.kernels.expectation import Posterior
from lda_engine.kernels.grouping import move_memberships, score_documents, spread
from lda_engine.kernels.table import Table, as_matrix, by_word, one_hot, row_cells, zero_table
from lda_engine.threads import available_cores, run_on_documents, run_tasks


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem:
    documents: Counts
    """Damped."""
    prior: Table
    """Counts that the groups hold throughout."""
    n_groups: int
    meanings: tuple[Meaning, ...] = ()
    lean: Table | None = None
    """What else speaks for each document's groups, in standard deviations of its words' scores."""
    allowed: Table | None = None
    kinds: NDArray[np.int32] | None = None
    """Each document's row of `allowed`, which has a 1 for each group that the document may be in."""
    n_voters: int | None = None
    n_threads: int | None

    @cached_property
    def doubt(self) -> float:
        return settings.DOUBT * float(self.documents.data.mean() if len(self.documents.data) else 1)


class Grouping:
    """Documents' soft memberships, and the word counts that these give each group."""

    def __init__(self, problem: Problem, memberships: Table, start: Table | None = None) -> None:
        """The groups begin with the words of their members, plus the counts in `start`."""
        self.problem, self.memberships = problem, memberships
        self.counts = zero_table(len(problem.prior), problem.n_groups)
        self._count()
        if start is not None:
            self.counts += start
        frequency = self.counts.sum(axis=1)
        self._rarity = frequency.sum() / (frequency + np.float32(problem.doubt))
        self._scores = zero_table(problem.documents.n_documents, problem.n_groups)
        self._allowed = (
            by_word(np.ones((problem.n_groups, 1))) if problem.allowed is None else problem.allowed
        )
        self._kinds = np.zeros(len(memberships), np.int32) if problem.kinds is None else problem.kinds

    def step(self, sharpness: float, *, emphasise: bool = False, inertia: float = 0) -> None:
        """Move all documents at once. Each keeps the share `inertia` of the memberships that it had."""
        problem, scores = self.problem, self._scores
        emphasis = self.emphasis() if emphasise else np.ones_like(self._rarity)
        totals = self.counts.sum(axis=0)
        totals += np.float32(settings.BULK * totals.sum() / problem.n_groups)

        def score(start: int, stop: int) -> None:
            documents, memberships = problem.documents.rows(start, stop), self.memberships[start:stop]
            score_documents(
                documents, emphasis, self.counts, totals, self._rarity, memberships, scores[start:stop]
            )

        run_on_documents(score, problem.documents, row_cells(problem.n_groups), problem.n_threads)
        unit = max(spread(scores, problem.n_groups), 1e-6)
        others = [meaning.scores(self.memberships, scores, problem.n_groups) for meaning in problem.meanings]
        for other in (*others, problem.lean):
            if other is not None:
                scores += other * np.float32(unit)
        unit = max(spread(scores, problem.n_groups), 1e-6)
        before = self.memberships.copy() if inertia else None
        move_memberships(scores, sharpness / unit, self._allowed, self._kinds, self.memberships)
        if before is not None:
            self.memberships += np.float32(inertia) * (before - self.memberships)
        self._count()

    def refine(self, keep_alive: Callable[[], None]) -> None:
        for sharpness in settings.REFINING:
            self.step(sharpness, emphasise=True)
            keep_alive()

    def emphasis(self) -> NDArray[np.float32]:
        """A weight for each word: how much it tells about these groups."""
        return np.sqrt(specificity(self.counts, self.problem.doubt))

    def _count(self) -> None:
        problem = self.problem
        self.counts[:] = problem.prior
        add_members(problem.documents, self.memberships, self.counts, problem.n_threads)


Group = Callable[[Problem, Table], Grouping]


def add_members(documents: Counts, memberships: Table, counts: Table, n_threads: int | None) -> None:
    """counts += documents.T @ memberships."""
    collect(documents, Posterior(memberships, memberships, documents.data), n_threads, counts)


def group(
    problem: Problem, start: Table, rng: np.random.Generator, keep_alive: Callable[[], None]
) -> Grouping:
    """A group that has counts in `start` begins there, and keeps its number. The others begin at random."""
    given = as_matrix(start, problem.n_groups).sum(axis=0) > 0
    if given.all():
        found = Grouping(problem, zero_table(problem.documents.n_documents, problem.n_groups), start)
    else:
        votes = _vote(problem, start, given, rng, keep_alive)
        found = Grouping(problem, one_hot(consensus(votes, given, rng, problem.n_threads), problem.n_groups))
    found.refine(keep_alive)
    return found


def fill_unused(found: Grouping, start: Table, group: Group) -> Grouping:
    """Divide the largest groups to fill the empty ones. A group that began from `start` is neither.

    Between clear subjects, the differences within one are too slight to keep a group alive.
    """
    problem, groups = found.problem, found.memberships.argmax(axis=1)
    given = as_matrix(start, problem.n_groups).sum(axis=0) > 0
    sizes = np.bincount(groups, minlength=problem.n_groups)
    if not len(unused := np.flatnonzero((sizes == 0) & ~given)):
        return found
    parts, _ = divide(problem, groups, np.where(given, 0, sizes), len(unused), group)
    numbers = np.append(np.arange(problem.n_groups), unused)
    return Grouping(problem, one_hot(numbers[parts], problem.n_groups))


def divide(
    problem: Problem, groups: NDArray[np.intp], sizes: NDArray[np.intp], n_more: int, group: Group
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Divide the groups with the largest `sizes`, to have `n_more`, which are numbered after the others.

    Returns each document's group, and for each new group the one that it came from.
    """
    n_parts, parts, wholes = np.ones(len(sizes), np.intp), groups.copy(), list[int]()
    for _ in range(n_more):
        n_parts[(sizes / n_parts).argmax()] += 1
    for whole, n_groups in enumerate(n_parts.tolist()):
        numbers = np.append(whole, len(sizes) + len(wholes) + np.arange(n_groups - 1))
        wholes += [whole] * (n_groups - 1)
        if n_groups > 1 and sizes[whole]:
            rows, empty = np.flatnonzero(groups == whole), zero_table(len(problem.prior), n_groups)
            documents = problem.documents.take(rows)
            part = Problem(
                documents=documents,
                prior=empty,
                n_groups=n_groups,
                meanings=tuple(meaning.take(rows) for meaning in problem.meanings),
                n_voters=settings.DIVIDING_VOTERS,
                n_threads=problem.n_threads,
            )
            parts[rows] = numbers[group(part, empty).memberships.argmax(axis=1)]
    return parts, np.array(wholes, np.intp)


def _vote(
    problem: Problem,
    start: Table,
    given: NDArray[np.bool_],
    rng: np.random.Generator,
    keep_alive: Callable[[], None],
) -> NDArray[np.int32]:
    """Documents x voters: the group that each independent run gives a document."""
    documents, n_groups, cells = problem.documents, problem.n_groups, row_cells(problem.n_groups)
    n_voters = problem.n_voters or int(
        np.clip(settings.VOTING_WORK / (len(documents.data) * cells + 1), *settings.VOTERS)
    )
    room = settings.VOTING_CELLS // (cells * (len(start) + 2 * documents.n_documents))
    n_threads = problem.n_threads or available_cores()
    at_once = max(min(n_threads, room, n_voters), 1)
    problem = replace(problem, n_threads=n_threads // at_once)
    if given.any():
        # The first steps are so soft that a start alone would melt away.
        held = start * (documents.data.sum() / n_groups / np.maximum(start.sum(axis=0), 1e-12))
        problem = replace(problem, prior=(problem.prior + held).astype(np.float32))
    votes = []
    for first in range(0, n_voters, at_once):
        voters = [
            Grouping(problem, one_hot(rng.integers(n_groups, size=documents.n_documents), n_groups))
            for _ in range(min(at_once, n_voters - first))
        ]
        for sharpness in settings.FORMING:
            run_tasks(lambda at: voters[at].step(sharpness), len(voters), n_threads)  # noqa: B023
            keep_alive()
        votes += [voter.memberships.argmax(axis=1).astype(np.int32) for voter in voters]
    return np.column_stack(votes)
