"""Where a `refit` and an `update` start.

A topic starts from the parent's if that survives, else from seed words, else from the documents that
the other topics explain worst.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.evaluation.measures import (
    ROUGH_TOL,
    document_of_entry,
    likeliest_topics,
    pieces,
    word_probabilities,
)
from lda_engine.evaluation.similarity import SAME_TOPIC, word_ids_in
from lda_engine.evaluation.top_words import leading_words
from lda_engine.families import FILLER, damped
from lda_engine.fitting import FittedTopics, Start, fit
from lda_engine.fitting.fresh import Seeds, fit_fresh
from lda_engine.fitting.run import TrainingRun
from lda_engine.fitting.topic_id.weighting import weighted_beta
from lda_engine.inference import EStep, as_probabilities
from lda_engine.model.model import Model
from lda_engine.progress import Progress
from lda_engine.retraining.inheritance import fitted_for
from lda_engine.retraining.matching import FEW_MATCHES, Matching, match

REFIT_MEMORY = 1.5
"""In a refit, the weight of a surviving topic's earlier words, as a multiple of its new tokens.

Above 1, so that they outweigh the new ones and documents keep their topics.
"""
_ROUTING_MEMORY = 2.0  # the same for the topic id, where a document moves whole and takes its words along
_TRIAL_ITERATIONS = 10  # the trial only has to show which topics drift away, not where they end
_UNCHANGED = 0.85
"""A high bar, because a topic that is held still draws its own words out of any text."""
_FEW_DOCUMENTS, _AS_DUE, _SOME_LIKENESS = 100, 0.45, 0.1
"""A topic whose subject has gone mostly gets under a third of its share, from the strays of others."""
_SPARE_PROPOSALS = 4  # some proposals only repeat a known topic, so there must be a choice
_SMOOTHING = np.float32(0.01)  # a word that is new to a topic must not be impossible in it


def updating(run: TrainingRun, parent: Model) -> TrainingRun:
    """With what an update takes over from the parent, and with `decay` filled in."""
    before, families = parent.parameters, run.families
    n_new = run.corpus.term_frequency.sum()
    # A fixed default would let frequent small updates wipe the model out.
    decay = run.options.decay or float(1 - n_new / ((before.topic_tokens.sum() or n_new) + n_new) / 2)
    frequency = families.frequency.astype(np.float64)
    frequency[: len(before.term_frequency)] += decay * before.term_frequency
    if before.word_families is not None:
        # The new documents, often on one theme, cannot show what is filler.
        families = families.hiding(families.of_word[np.flatnonzero(before.word_families == FILLER)])
    options = run.options.model_copy(update={"decay": decay})
    return replace(run, options=options, families=replace(families, frequency=frequency))


def fit_refit(run: TrainingRun, n_topics: int, seeds: Seeds, parent: Model) -> FittedTopics:
    """Train on this corpus, holding on to those of the parent's topics whose subject is still in it."""
    earlier = _earlier_counts(run, parent)
    tokens = _surviving_topics(run, parent, earlier)
    if not tokens:
        return fit_fresh(run, n_topics, seeds)
    named = {*parent.labels, *parent.categories, *parent.info.seeded.values()}
    survivors = sorted(tokens, key=lambda k: (parent.topic_keys[k] not in named, -tokens[k]))[:n_topics]
    gaps = iter(sorted(set(range(n_topics)) - set(survivors)))
    row_of = {k: k if k < n_topics else next(gaps) for k in survivors}

    # EM has many optima that are about as good, and without a prior it wanders among them for no gain.
    memory = np.zeros((n_topics, run.n_words), np.float32)
    alpha = np.full(n_topics, np.median(parent.parameters.alpha))
    weight = _ROUTING_MEMORY if run.for_topic_id else REFIT_MEMORY
    for k, row in row_of.items():
        memory[row] = earlier[k] * (weight * tokens[k] / earlier[k].sum(dtype=np.float64))
        alpha[row] = parent.parameters.alpha[k]
    counts, options = memory.copy(), run.fit_options(n_topics)
    settled = {label: row_of[k] for label, k in _seeded_topics(parent).items() if k in row_of}
    seeded = seeds.plant(run, counts, settled)
    _fill_free_topics(run, counts, alpha)
    start = Start(topic_word=counts, alpha=alpha, prior_counts=memory)
    found = seeds.fit(run, options, start, seeded)

    # Scaled back to this corpus's tokens, so that kept and new topics' shares compare.
    total = np.maximum(found.topic_word.sum(axis=1, dtype=np.float64), 1e-12)
    own = np.maximum(total - memory.sum(axis=1, dtype=np.float64), np.minimum(total, 1))
    return replace(found, topic_word=found.topic_word * (own / total).astype(np.float32)[:, None])


def fit_update(run: TrainingRun, n_topics: int, seeds: Seeds, parent: Model) -> FittedTopics:
    """Train on the new documents, with the parent's decayed word counts as a prior."""
    memory = np.zeros((n_topics, run.n_words), np.float32)
    assert run.options.decay is not None
    memory[: parent.n_topics] = _earlier_counts(run, parent) * np.float32(run.options.decay)

    counts, alpha = memory.copy(), np.full(n_topics, np.median(parent.parameters.alpha))
    alpha[: parent.n_topics] = parent.parameters.alpha
    options = run.fit_options(n_topics)
    if fitted_for(parent) == run.options.fit_for:
        options = replace(options, eta=options.eta or parent.parameters.eta)
    seeded = seeds.plant(run, counts, _seeded_topics(parent))
    _fill_free_topics(run, counts, alpha)
    start = Start(topic_word=counts, alpha=alpha, prior_counts=memory)
    found = seeds.fit(run, options, start, seeded)

    if options.alpha is not None or run.for_topic_id:  # alpha was not learned
        return found
    # The new documents alone would say that every topic they lack has died out.
    n_earlier = memory.sum(dtype=np.float64)
    weight = n_earlier / (n_earlier + run.corpus.term_frequency.sum())
    alpha[parent.n_topics :] = 0
    return replace(found, alpha=weight * alpha + (1 - weight) * found.alpha)


def _earlier_counts(run: TrainingRun, parent: Model) -> NDArray[np.float32]:
    """The parent's word counts over the new vocabulary. Bare probabilities weigh as the new documents do."""
    known = parent.parameters.word_counts(float(run.corpus.term_frequency.sum()))
    return _over_new_words(run, parent, known)


def _over_new_words(run: TrainingRun, parent: Model, table: NDArray[np.float32]) -> NDArray[np.float32]:
    """`table` has a row for each of the parent's topics, and a column for each of its words."""
    parameters, corpus = parent.parameters, run.corpus
    ids = word_ids_in(parameters.vocabulary, parameters.pipeline, corpus.vocabulary, corpus.pipeline)
    moved = np.zeros((parent.n_topics, run.n_words), np.float32)
    for row, earlier in zip(moved, table, strict=True):
        row[:] = np.bincount(ids[ids >= 0], earlier[ids >= 0], run.n_words)
    return moved


def _seeded_topics(parent: Model) -> dict[str, int]:
    return {label: parent.topic_keys.index(key) for label, key in parent.info.seeded.items()}


def _fill_free_topics(run: TrainingRun, counts: NDArray[np.float32], alpha: NDArray[np.float64]) -> None:
    used = counts.any(axis=1)
    if used.any() and not used.all():
        known = as_probabilities(counts[used] + _SMOOTHING)
        counts[~used] = _propose_topics(run, int((~used).sum()), known, alpha[used])


def _surviving_topics(run: TrainingRun, parent: Model, earlier: NDArray[np.float32]) -> dict[int, float]:
    """The topics that are still themselves on the new documents, and their tokens there.

    Left in place, the others would drift to whatever is nearest, not to what the corpus newly needs.
    `earlier` is the parent's word counts over the new vocabulary.
    """
    run.progress(Progress(stage="training"))
    shares = _survive_routing(run, parent) if run.for_topic_id else _survive_trial(run, parent, earlier)
    n_tokens = sum(shard.data.sum(dtype=np.float64) for shard in run.shards)
    return {k: share * n_tokens for k, share in shares.items() if share > 0 and earlier[k].any()}


def _survive_trial(run: TrainingRun, parent: Model, earlier: NDArray[np.float32]) -> dict[int, float]:
    options = replace(run.trial_options(parent.n_topics), max_iter=_TRIAL_ITERATIONS)
    start = Start(topic_word=earlier, alpha=parent.parameters.alpha.copy())
    trial = fit([run.sample], run.n_words, options, start=start).topic_word
    shares = _recognised(run, parent, trial, trial + _SMOOTHING, SAME_TOPIC)
    if len(shares) < parent.n_topics:
        # A diffuse topic wanders off in a trial even on its own corpus.
        still = _held_still(run, parent, earlier)
        shares = _recognised(run, parent, still, still + _SMOOTHING, _UNCHANGED) | shares
    return shares


def _survive_routing(run: TrainingRun, parent: Model) -> dict[int, float]:
    """Each topic is counted anew, as a fit would count it, from the documents that the parent gives it."""
    documents, source = run.sample, parent.parameters
    beta = _over_new_words(run, parent, source.beta)
    beta[:, ~beta.any(axis=0)] = 1 / run.n_words
    topic_ids = likeliest_topics(EStep(beta, source.alpha), documents, run.n_threads)
    families = run.families.with_filler_of(documents, topic_ids)
    counts = damped(documents).sums(topic_ids, parent.n_topics, run.n_words)
    tokens = np.bincount(topic_ids, documents.lengths(), parent.n_topics)
    counts *= (tokens / np.maximum(counts.sum(axis=1), 1e-12))[:, None]
    smoothed = weighted_beta(counts, families, source.eta or _SMOOTHING.item())
    matching, shares = _matched(run, parent, counts, smoothed)
    survivors = {old: shares[new] for old, new in matching.pairs.items()}
    if len(survivors) < FEW_MATCHES * parent.n_topics:  # the corpus is another one
        return survivors
    # A few documents seldom show a topic's words again. It lives if they are as many as were due.
    is_thin = np.bincount(topic_ids, minlength=parent.n_topics) < _FEW_DOCUMENTS
    as_due = (shares >= _AS_DUE * source.shares) & (matching.similarity.diagonal() >= _SOME_LIKENESS)
    thin = set(np.flatnonzero(is_thin & as_due).tolist()).difference(matching.pairs.values())
    return {k: shares[k] for k in sorted(thin)} | survivors


def _recognised(
    run: TrainingRun,
    parent: Model,
    counts: NDArray[np.float32],
    smoothed: NDArray[np.floating],
    least: float,
) -> dict[int, float]:
    """The parent's topics that match a row of `counts` at least so well, and that row's share of tokens."""
    matching, shares = _matched(run, parent, counts, smoothed)
    return {old: shares[new] for old, new in matching.pairs.items() if matching.similarity[old, new] >= least}


def _matched(
    run: TrainingRun, parent: Model, counts: NDArray[np.float32], smoothed: NDArray[np.floating]
) -> tuple[Matching, NDArray[np.float64]]:
    """The parent's topics matched to the rows of `counts`, and each row's share of the tokens."""
    beta, tokens = as_probabilities(smoothed), counts.sum(axis=1, dtype=np.float64)
    shares, corpus = tokens / tokens.sum(), run.corpus
    topics = leading_words(beta, shares.astype(np.float32) @ beta, corpus.vocabulary)
    return match(parent, topics, corpus.vocabulary, corpus.pipeline), shares


def _held_still(run: TrainingRun, parent: Model, earlier: NDArray[np.float32]) -> NDArray[np.float32]:
    """(K, V) the new documents' words, shared out among the earlier topics as they stand."""
    beta = as_probabilities(earlier + _SMOOTHING)
    sums = np.zeros(beta.T.shape, np.float32)
    for piece, gamma, probabilities in _rough_e_step(
        beta, parent.parameters.alpha, run.sample, run.n_threads
    ):
        ratios = (piece.data / probabilities).astype(np.float32)
        theta = (gamma / gamma.sum(axis=1, keepdims=True)).astype(np.float32)
        sums += piece._replace(data=ratios).to_sparse(run.n_words).T @ theta
    return beta * sums.T


def _propose_topics(
    run: TrainingRun, n_wanted: int, known: NDArray[np.float32], alpha: NDArray[np.float64]
) -> NDArray[np.float32]:
    """(n_wanted, V) word counts that add most to the `known` topics (a beta) on the run's documents."""
    documents, n_words = run.sample, run.n_words
    explained = np.concatenate([p for _, _, p in _rough_e_step(known, alpha, documents, run.n_threads)])
    owner = document_of_entry(documents)

    # Against the plain word frequencies, so that rare words alone do not make a document stand out.
    frequency = np.bincount(documents.indices, minlength=n_words) / len(documents.indices)
    log_ratio = np.log(frequency[documents.indices] / explained)
    shortfall = np.bincount(owner, log_ratio) / np.diff(documents.indptr)
    n_proposals = n_wanted + _SPARE_PROPOSALS
    n_worst = int(np.ceil(documents.n_documents * n_proposals / (n_proposals + len(known))))
    worst = documents.take(np.sort(np.argsort(-shortfall, kind="stable")[:n_worst]))
    proposals = fit([worst], n_words, run.trial_options(n_proposals)).topic_word

    def gain(proposal: NDArray[np.float32]) -> float:
        """The log-likelihood won if each document may draw half its words from the proposal."""
        ratio = np.log((proposal[documents.indices] / explained + 1) / 2)
        return float(np.maximum(np.bincount(owner, ratio), 0).sum())

    gains = np.array([gain(proposal) for proposal in as_probabilities(proposals + np.float32(1e-6))])
    return proposals[np.argsort(-gains, kind="stable")[:n_wanted]]


def _rough_e_step(
    beta: NDArray[np.float32], alpha: NDArray[np.float64], documents: Counts, n_threads: int | None
) -> Iterator[tuple[Counts, NDArray[np.float64], NDArray[np.float64]]]:
    """Pieces of the documents, each with its gamma and p(word | document) for its entries."""
    e_step, beta_by_word = EStep(beta, alpha), np.ascontiguousarray(beta.T)
    for piece in pieces([documents]):
        gamma, _ = e_step(piece, n_threads=n_threads, tol=ROUGH_TOL)
        yield piece, gamma, word_probabilities(piece, gamma, beta_by_word)
