"""Group a sample of whole documents, count each group's words, and count the other documents after them.

Fitting for likelihood shares a document's words among topics, and so forms topics of style and of
everyday words, which then win the documents that they should not.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts, Shards
from lda_engine.evaluation.measures import ROUGH_TOL, pieces
from lda_engine.families import Families, damped
from lda_engine.fitting.history import WATCHED_CELLS, History
from lda_engine.fitting.steps import Sample, draw
from lda_engine.fitting.topic_id import settings
from lda_engine.fitting.topic_id.grouping import Grouping, Problem, add_members, fill_unused, group
from lda_engine.fitting.topic_id.meaning import Meaning, of_vocabulary
from lda_engine.fitting.topic_id.options import NO_CATEGORY, TopicIdOptions
from lda_engine.fitting.topic_id.teaching import group_by_category, least_odds, without_spares
from lda_engine.fitting.topic_id.weighting import weighted_beta
from lda_engine.fitting.types import FittedTopics, Start
from lda_engine.inference import EStep, as_probabilities
from lda_engine.kernels.table import Table, as_matrix, by_word, one_hot, zero_table
from lda_engine.progress import ProgressCallback


@dataclass(frozen=True, kw_only=True)
class GroupedTopics(FittedTopics):
    families: Families

    @cached_property
    def beta(self) -> NDArray[np.float32]:
        return as_probabilities(weighted_beta(self.topic_word, self.families, self.eta))


def fit_for_topic_id(
    shards: Shards, options: TopicIdOptions, start: Start, progress: ProgressCallback
) -> GroupedTopics:
    history = History(options.max_iter or settings.MOST_ITERATIONS, options.tol, progress)
    history.keep_alive()
    n_topics, known, rng = options.n_topics, options.categorised, np.random.default_rng(options.seed)
    odds = None if known is None else least_odds(known.of_row)
    sample = draw(shards, settings.SAMPLE_TOKENS, n_topics, rng, odds)
    found, categories, converged = _group_sample(sample, options, start, rng, history)

    families = options.families.with_filler(found.problem.documents, found.counts)
    alpha = np.full(n_topics, settings.ALPHA_SUM / n_topics if options.alpha is None else options.alpha, "f8")
    mean_count = sample.corpus_tokens / (n_topics * families.matrix.shape[1])
    eta = options.eta or min(settings.ETA_SHARE * mean_count, settings.MOST_ETA)
    prior = np.float32(0) if start.prior_counts is None else start.prior_counts.astype(np.float32)

    tally = _Tally(options)
    tally.add(sample.documents, found.memberships)
    if not sample.drawn.all():
        so_far = tally.counts() * np.float32(sample.corpus_tokens / tally.tokens.sum()) + prior
        e_step = EStep(as_probabilities(weighted_beta(so_far, families, eta)), alpha)
        _count_the_rest(shards, ~sample.drawn, e_step, categories, options, tally, history)

    return GroupedTopics(
        topic_word=tally.counts() + prior,
        alpha=alpha,
        eta=eta,
        history=tuple(history.records),
        converged=converged,
        stop_reason="tolerance" if converged else "max_iter",
        max_iter=history.max_iter,
        tol=history.tol,
        families=families,
        contrast=settings.CONTRAST,
        categories=categories,
    )


def _group_sample(
    sample: Sample, options: TopicIdOptions, start: Start, rng: np.random.Generator, history: History
) -> tuple[Grouping, NDArray[np.int32] | None, bool]:
    """The groups, each one's category if documents have any, and whether they settled."""
    families, known, rows = options.families, options.categorised, np.flatnonzero(sample.drawn)
    documents = damped(families.merge(sample.documents))
    if known is not None:
        known = known._replace(of_row=known.of_row[rows], labelled=known.labelled[rows])

    def by_family(topic_word: NDArray[np.floating] | None) -> Table:
        """On the scale of `documents`."""
        if topic_word is None:
            return zero_table(families.matrix.shape[1], options.n_topics)
        return by_word(topic_word @ families.matrix * (documents.data.sum() / sample.corpus_tokens))

    problem = Problem(
        documents=documents,
        prior=by_family(start.prior_counts),
        n_groups=options.n_topics,
        meanings=_meanings(sample, options),
        n_threads=options.n_threads,
    )
    first, grouped = by_family(start.topic_word), partial(group, rng=rng, keep_alive=history.keep_alive)
    if known is None:
        found = grouped(problem, first)
        converged = _settle(found, sample.documents, history)
        return fill_unused(found, first, grouped), None, converged
    found, categories = group_by_category(problem, first, known, grouped)
    found.refine(history.keep_alive)
    converged = _settle(found, sample.documents, history)
    return found, without_spares(found, known, categories), converged


def _meanings(sample: Sample, options: TopicIdOptions) -> tuple[Meaning, ...]:
    meanings = []
    if options.word_vectors is not None:
        meanings.append(of_vocabulary(damped(sample.documents), options.word_vectors))
    if options.embedded is not None:
        meanings.append(Meaning.of_sentences(options.embedded.of(np.flatnonzero(sample.drawn))))
    return tuple(filter(None, meanings))


def _settle(found: Grouping, documents: Counts, history: History) -> bool:
    """The recorded iterations: documents move until they hardly do. Gamma is their tokens in each group."""
    n_groups = found.problem.n_groups
    lengths = documents.lengths()[: WATCHED_CELLS // n_groups + 1, None].astype(np.float32)
    history.start_iterating()
    for number in range(history.max_iter):
        # Two documents that are alike would else swap their groups for ever, each drawn to the other's.
        found.step(settings.REFINING[-1], emphasise=True, inertia=settings.INERTIA * (number > 1))
        gamma = as_matrix(found.memberships, n_groups)[: len(lengths)] * lengths
        if history.add_gamma(gamma, None, tol_share=settings.TOL_SHARE):
            return True
    return False


class _Tally:
    """The words of the documents that each topic has been given."""

    def __init__(self, options: TopicIdOptions) -> None:
        self._options = options
        self._damped = zero_table(len(options.families.of_word), options.n_topics)
        self.tokens = np.zeros(options.n_topics)

    def add(self, documents: Counts, memberships: Table) -> None:
        add_members(damped(documents), memberships, self._damped, self._options.n_threads)
        self.tokens += np.einsum("d,dk->k", documents.lengths(), as_matrix(memberships, len(self.tokens)))

    def counts(self) -> NDArray[np.float32]:
        """K x V, with each topic's damped counts scaled back to its tokens."""
        counts = as_matrix(self._damped, len(self.tokens)).T.copy()
        counts *= (self.tokens / np.maximum(counts.sum(axis=1, dtype=np.float64), 1e-12))[:, None]
        return counts


def _count_the_rest(
    shards: Shards,
    left: NDArray[np.bool_],
    e_step: EStep,
    categories: NDArray[np.int32] | None,
    options: TopicIdOptions,
    tally: _Tally,
    history: History,
) -> None:
    """Each document that is `left` counts for its likeliest topic, within its category if it has one."""
    first = 0
    for piece in pieces(shards):
        history.keep_alive()
        within = np.flatnonzero(left[first : first + piece.n_documents])
        documents, rows = piece.take(within), first + within
        first += piece.n_documents
        gamma, _ = e_step(documents, n_threads=options.n_threads, tol=ROUGH_TOL)
        if options.categorised is not None:
            own = options.categorised.of_row[rows, None]
            gamma *= (own == categories) | (own == NO_CATEGORY) | (categories == NO_CATEGORY)
        tally.add(documents, one_hot(gamma.argmax(axis=1), options.n_topics))
