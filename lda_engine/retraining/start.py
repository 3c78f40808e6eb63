"""Where a fit starts in each mode: `fresh`, `refit` and `update`.

A topic starts from the parent's if that survives, else from seed words, else from the documents that
the other topics explain worst.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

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
from lda_engine.inference import EStep
from lda_engine.model.model import Model
from lda_engine.model.parameters import as_probabilities
from lda_engine.progress import Progress
from lda_engine.retraining.inheritance import fitted_for
from lda_engine.retraining.matching import match
from lda_engine.retraining.run import TrainingRun
from lda_engine.retraining.seeds import Seeds
from lda_engine.training import FILLER, Families, FitOptions, FittedTopics, Start, damped, fit

REFIT_MEMORY = 1.5
"""In a refit, the weight of a surviving topic's earlier words, as a multiple of its new tokens.

Above 1, so that they outweigh the new ones and documents keep their topics.
"""
_ROUTING_MEMORY = 2.0  # the same for the topic id, where a document moves whole and takes its words along
_TRIAL_ITERATIONS = 10  # the trial only has to show which topics drift away, not where they end
_UNCHANGED = 0.85
"""A high bar, because a topic that is held still draws its own words out of any text."""
_SPARE_PROPOSALS = 4  # some proposals only repeat a known topic, so there must be a choice
_SMOOTHING = np.float32(0.01)  # a word that is new to a topic must not be impossible in it


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What fitting found. Its counts and alpha are the model's, which the trainer's alone may not be."""

    fit: FittedTopics
    topic_word: NDArray[np.float32]
    alpha: NDArray[np.float64]
    seeded: dict[str, int]
    """The topic that each seed label guided."""
    decay: float | None = None
    remembered: NDArray[np.float64] | None = None
    """After an update, (K,) the share of each topic's tokens that came from before."""


def fit_fresh(run: TrainingRun, n_topics: int, seeds: Seeds) -> Outcome:
    options = run.fit_options(n_topics)
    if not seeds.words:
        found = run.fit(options, Start())
        return Outcome(fit=found, topic_word=found.topic_word, alpha=found.alpha, seeded={})
    counts = np.zeros((n_topics, run.n_words), np.float32)
    seeded = _plant_seeds(run, seeds, counts, {})
    found = _fit_guided(run, options, Start(topic_word=counts), seeds, seeded)
    return Outcome(fit=found, topic_word=found.topic_word, alpha=found.alpha, seeded=seeded)


def fit_refit(run: TrainingRun, n_topics: int, seeds: Seeds, parent: Model) -> Outcome:
    """Train on this corpus, holding on to those of the parent's topics whose subject is still in it."""
    earlier, plain = _earlier_counts(run, parent)
    tokens = _surviving_topics(run, parent, earlier)
    if not tokens:
        return fit_fresh(run, n_topics, seeds)
    named = {*parent.labels, *parent.categories, *parent.info.seeded.values()}
    survivors = sorted(tokens, key=lambda k: (parent.topic_keys[k] not in named, -tokens[k]))[:n_topics]
    gaps = iter(sorted(set(range(n_topics)) - set(survivors)))
    row_of = {k: k if k < n_topics else next(gaps) for k in survivors}

    # EM has many optima that are about as good, and without a prior it wanders among them for no gain.
    memory, held = np.zeros((2, n_topics, run.n_words), np.float32)
    alpha = np.full(n_topics, np.median(parent.parameters.alpha))
    weight = _ROUTING_MEMORY if run.for_topic_id else REFIT_MEMORY
    for k, row in row_of.items():
        for into, source in ((memory, earlier), (held, plain)):
            into[row] = source[k] * (weight * tokens[k] / source[k].sum(dtype=np.float64))
        alpha[row] = parent.parameters.alpha[k]
    counts, options = held.copy(), run.fit_options(n_topics)
    settled = {label: row_of[k] for label, k in _seeded_topics(parent).items() if k in row_of}
    seeded = _plant_seeds(run, seeds, counts, settled)
    _fill_free_topics(run, counts, alpha)
    start = Start(topic_word=counts, alpha=alpha, prior_counts=memory, plain_prior=held)
    found = _fit_guided(run, options, start, seeds, seeded)

    # Scaled back to this corpus's tokens, so that kept and new topics' shares compare.
    total = np.maximum(found.topic_word.sum(axis=1, dtype=np.float64), 1e-12)
    own = np.maximum(total - memory.sum(axis=1, dtype=np.float64), np.minimum(total, 1))
    topic_word = found.topic_word * (own / total).astype(np.float32)[:, None]
    return Outcome(fit=found, topic_word=topic_word, alpha=found.alpha, seeded=seeded)


def fit_update(run: TrainingRun, n_topics: int, seeds: Seeds, parent: Model) -> Outcome:
    """Train on the new documents, with the parent's decayed word counts as a prior."""
    memory, held = np.zeros((2, n_topics, run.n_words), np.float32)
    memory[: parent.n_topics], held[: parent.n_topics] = _earlier_counts(run, parent)
    n_earlier, n_new = memory.sum(dtype=np.float64), run.corpus.term_frequency.sum()
    # A fixed default would let frequent small updates wipe the model out.
    decay = run.options.decay or float(1 - n_new / (n_earlier + n_new) / 2)
    memory *= np.float32(decay)
    held *= np.float32(decay)

    counts, alpha = held.copy(), np.full(n_topics, np.median(parent.parameters.alpha))
    alpha[: parent.n_topics] = parent.parameters.alpha
    options = run.fit_options(n_topics)
    if fitted_for(parent) == run.options.fit_for:
        options = replace(options, eta=options.eta or parent.parameters.eta)
    seeded = _plant_seeds(run, seeds, counts, _seeded_topics(parent))
    _fill_free_topics(run, counts, alpha)
    start = Start(topic_word=counts, alpha=alpha, prior_counts=memory, plain_prior=held)
    found = _fit_guided(run, options, start, seeds, seeded)

    if options.alpha is None:
        # The new documents alone would say that every topic they lack has died out.
        weight = decay * n_earlier / (decay * n_earlier + n_new)
        alpha[parent.n_topics :] = 0
        alpha[:] = weight * alpha + (1 - weight) * found.alpha
    else:
        alpha[:] = options.alpha
    tokens = np.maximum(found.topic_word.sum(axis=1, dtype=np.float64), 1e-12)
    remembered = np.minimum(memory.sum(axis=1, dtype=np.float64) / tokens, 1)
    return Outcome(
        fit=found, topic_word=found.topic_word, alpha=alpha, seeded=seeded, decay=decay, remembered=remembered
    )


def _earlier_counts(run: TrainingRun, parent: Model) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The parent's word counts over the new vocabulary: for the model to keep, and as documents have them.

    Against weighted counts, which lack the filler, any topic without a past would win every document.
    An import weighs as much as the new documents.
    """
    parameters = parent.parameters
    known = parameters.word_counts(float(run.corpus.term_frequency.sum()))
    if fitted_for(parent) != "topic_id" or parameters.word_families is None:
        [plain] = _over_new_words(run, parent, known)
        return plain, plain
    families = Families(parameters.word_families, parameters.term_frequency)
    weighted, plain = _over_new_words(run, parent, known, families.plain(known))
    return weighted if run.for_topic_id else plain, plain


def _over_new_words(run: TrainingRun, parent: Model, *tables: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each table has a row for each of the parent's topics, and a column for each of its words."""
    parameters, corpus = parent.parameters, run.corpus
    ids = word_ids_in(parameters.vocabulary, parameters.pipeline, corpus.vocabulary, corpus.pipeline)
    moved = np.zeros((len(tables), parent.n_topics, run.n_words), np.float32)
    for rows, table in zip(moved, tables, strict=True):
        for row, earlier in zip(rows, table, strict=True):
            row[:] = np.bincount(ids[ids >= 0], earlier[ids >= 0], run.n_words)
    return moved


def _seeded_topics(parent: Model) -> dict[str, int]:
    return {label: parent.topic_keys.index(key) for label, key in parent.info.seeded.items()}


def _plant_seeds(
    run: TrainingRun, seeds: Seeds, counts: NDArray[np.float32], settled: dict[str, int]
) -> dict[str, int]:
    """Choose each seed label's topic, and start it in `counts` if it is a free one."""
    free = np.flatnonzero(~counts.any(axis=1)).tolist()
    seeded = seeds.place(counts, settled, free)
    for label, row in seeded.items():
        if row in free:
            counts[row] = seeds.starting_counts(label, run.sample, run.n_words)
    return seeded


def _fill_free_topics(run: TrainingRun, counts: NDArray[np.float32], alpha: NDArray[np.float64]) -> None:
    used = counts.any(axis=1)
    if used.any() and not used.all():
        known = as_probabilities(counts[used] + _SMOOTHING)
        counts[~used] = _propose_topics(run, int((~used).sum()), known, alpha[used])


def _fit_guided(
    run: TrainingRun, options: FitOptions, start: Start, seeds: Seeds, seeded: dict[str, int]
) -> FittedTopics:
    """Fit with the seeds' pseudo-counts, then take them out, so that the model holds only real counts."""
    if not seeded:
        return run.fit(options, start)
    pull = seeds.prior_counts(seeded, options.n_topics, run.corpus)
    prior = pull if start.prior_counts is None else pull + start.prior_counts
    plain = None if start.plain_prior is None else pull + start.plain_prior
    found = run.fit(options, replace(start, prior_counts=prior, plain_prior=plain))
    return replace(found, topic_word=np.maximum(found.topic_word - pull, 0))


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
    beta = _over_new_words(run, parent, source.beta)[0]
    beta[:, ~beta.any(axis=0)] = 1 / run.n_words
    topic_ids = likeliest_topics(EStep(beta, source.alpha), documents, run.n_threads)
    families = run.families.with_filler_of(documents, topic_ids)
    counts = damped(documents).sums(topic_ids, parent.n_topics, run.n_words)
    tokens = np.bincount(topic_ids, documents.lengths(), parent.n_topics)
    counts *= tokens.sum() / counts.sum()
    counts *= families.emphasis(counts) * (families.of_word != FILLER)
    counts *= (tokens / np.maximum(counts.sum(axis=1), 1e-12))[:, None]
    return _recognised(
        run, parent, counts, families.beta(counts, source.eta or _SMOOTHING.item()), SAME_TOPIC
    )


def _recognised(
    run: TrainingRun,
    parent: Model,
    counts: NDArray[np.float32],
    smoothed: NDArray[np.floating],
    least: float,
) -> dict[int, float]:
    """The parent's topics that match a row of `counts` at least so well, and that row's share of tokens."""
    beta, tokens = as_probabilities(smoothed), counts.sum(axis=1, dtype=np.float64)
    shares, corpus = tokens / tokens.sum(), run.corpus
    topics = leading_words(beta, shares.astype(np.float32) @ beta, corpus.vocabulary)
    matching = match(parent, topics, corpus.vocabulary, corpus.pipeline)
    return {old: shares[new] for old, new in matching.pairs.items() if matching.similarity[old, new] >= least}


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
    found = fit([worst], n_words, run.trial_options(n_proposals))
    proposals = found.topic_word if found.families is None else found.families.plain(found.topic_word)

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
