"""The three ways to fit: `fresh`, `refit` and `update`."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lda_engine.model.model import Model
from lda_engine.model.parameters import as_probabilities
from lda_engine.retraining.newcomers import propose_topics
from lda_engine.retraining.similarity import word_ids_in
from lda_engine.training import FitOptions, FittedTopics, Start
from lda_engine.workflow.seeds import Seeds
from lda_engine.workflow.survivors import surviving_topics
from lda_engine.workflow.task import Outcome, Task

REFIT_MEMORY = 1.5
"""In a refit, the weight of a surviving topic's earlier words, as a multiple of its new tokens."""

_SMOOTHING = np.float32(0.01)


def fit_fresh(task: Task, n_topics: int, seeds: Seeds) -> Outcome:
    options = task.fit_options(n_topics)
    if not seeds.words:
        found = task.fit(options, None)
        return Outcome(fit=found, topic_word=found.topic_word, alpha=found.alpha, seeded={})
    counts = np.zeros((n_topics, task.n_words), np.float32)
    seeded = _plant_seeds(task, seeds, counts, {})
    found = _fit_guided(task, options, Start(topic_word=counts), seeds, seeded)
    return Outcome(fit=found, topic_word=found.topic_word, alpha=found.alpha, seeded=seeded)


def fit_refit(task: Task, n_topics: int, seeds: Seeds, parent: Model) -> Outcome:
    """Train on this corpus, holding on to those of the parent's topics whose subject is still in it."""
    earlier = _earlier_counts(task, parent)
    tokens = surviving_topics(task, parent, earlier)
    if not tokens:
        return fit_fresh(task, n_topics, seeds)
    named = {*parent.labels, *parent.info.seeded.values()}
    survivors = sorted(tokens, key=lambda k: (parent.topic_keys[k] not in named, -tokens[k]))[:n_topics]
    gaps = iter(sorted(set(range(n_topics)) - set(survivors)))
    row_of = {k: k if k < n_topics else next(gaps) for k in survivors}

    # EM has many optima that are about as good, and without a prior it wanders among them for no gain.
    memory = np.zeros((n_topics, task.n_words), np.float32)
    alpha = np.full(n_topics, np.median(parent.alpha))
    for k, row in row_of.items():
        memory[row] = earlier[k] * (REFIT_MEMORY * tokens[k] / earlier[k].sum(dtype=np.float64))
        alpha[row] = parent.alpha[k]
    counts, options = memory.copy(), task.fit_options(n_topics)
    settled = {label: row_of[k] for label, k in _seeded_topics(parent).items() if k in row_of}
    seeded = _plant_seeds(task, seeds, counts, settled)
    _fill_free_topics(task, options, counts, alpha)
    found = _fit_guided(
        task, options, Start(topic_word=counts, alpha=alpha, prior_counts=memory), seeds, seeded
    )

    # Scaled back to this corpus's tokens, so that kept and new topics' shares compare.
    total = np.maximum(found.topic_word.sum(axis=1, dtype=np.float64), 1e-12)
    own = np.maximum(total - memory.sum(axis=1, dtype=np.float64), np.minimum(total, 1))
    topic_word = found.topic_word * (own / total).astype(np.float32)[:, None]
    return Outcome(fit=found, topic_word=topic_word, alpha=found.alpha, seeded=seeded)


def fit_update(task: Task, n_topics: int, seeds: Seeds, parent: Model) -> Outcome:
    """Train on the new documents, with the parent's decayed word counts as a prior."""
    memory = np.zeros((n_topics, task.n_words), np.float32)
    memory[: parent.n_topics] = _earlier_counts(task, parent)
    n_earlier, n_new = memory.sum(dtype=np.float64), task.corpus.term_frequency.sum()
    # A fixed default would let frequent small updates wipe the model out.
    decay = task.options.decay or float(1 - n_new / (n_earlier + n_new) / 2)
    memory *= np.float32(decay)

    counts, alpha = memory.copy(), np.full(n_topics, np.median(parent.alpha))
    alpha[: parent.n_topics] = parent.alpha
    options = task.fit_options(n_topics)
    options = replace(options, eta=options.eta or parent.eta)
    seeded = _plant_seeds(task, seeds, counts, _seeded_topics(parent))
    _fill_free_topics(task, options, counts, alpha)
    found = _fit_guided(
        task, options, Start(topic_word=counts, alpha=alpha, prior_counts=memory), seeds, seeded
    )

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


def _earlier_counts(task: Task, parent: Model) -> NDArray[np.float32]:
    """The parent's word counts over the new vocabulary. An import weighs as much as the new documents."""
    parameters, corpus = parent._parameters, task.corpus
    ids = word_ids_in(parameters.vocabulary, parameters.pipeline, corpus.vocabulary, corpus.pipeline)
    counts = np.zeros((parent.n_topics, task.n_words), np.float32)
    for row, earlier in zip(counts, parameters.word_counts(float(corpus.term_frequency.sum())), strict=True):
        row[:] = np.bincount(ids[ids >= 0], earlier[ids >= 0], task.n_words)
    return counts


def _seeded_topics(parent: Model) -> dict[str, int]:
    return {label: parent.topic_keys.index(key) for label, key in parent.info.seeded.items()}


def _plant_seeds(
    task: Task, seeds: Seeds, counts: NDArray[np.float32], settled: dict[str, int]
) -> dict[str, int]:
    """Choose each seed label's topic, and start it in `counts` if it is a free one."""
    free = np.flatnonzero(~counts.any(axis=1)).tolist()
    seeded = seeds.place(counts, settled, free)
    for label, row in seeded.items():
        if row in free:
            counts[row] = seeds.starting_counts(label, task.sample, task.n_words)
    return seeded


def _fill_free_topics(
    task: Task, options: FitOptions, counts: NDArray[np.float32], alpha: NDArray[np.float64]
) -> None:
    used = counts.any(axis=1)
    if used.any() and not used.all():
        known = as_probabilities(counts[used] + _SMOOTHING)
        counts[~used] = propose_topics(int((~used).sum()), known, alpha[used], task.sample, options)


def _fit_guided(
    task: Task, options: FitOptions, start: Start, seeds: Seeds, seeded: dict[str, int]
) -> FittedTopics:
    """Fit with the seeds' pseudo-counts, then take them out, so that the model holds only real counts."""
    if not seeded:
        return task.fit(options, start)
    pull = seeds.prior_counts(seeded, options.n_topics, task.corpus)
    prior = pull if start.prior_counts is None else pull + start.prior_counts
    found = task.fit(options, replace(start, prior_counts=prior))
    return replace(found, topic_word=np.maximum(found.topic_word - pull, 0))
