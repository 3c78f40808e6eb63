"""`train`: read, fit, evaluate, and match to the model before."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from lda_engine.corpus import build_corpus
from lda_engine.counts import Shards
from lda_engine.documents import DocumentLike
from lda_engine.errors import InvalidModelError, Notice, TrainingError
from lda_engine.evaluation import measures
from lda_engine.evaluation.holdout import split
from lda_engine.evaluation.warnings import topic_warnings
from lda_engine.limits import DEFAULT_LIMITS, Limits
from lda_engine.model.model import Model
from lda_engine.model.parameters import Parameters, as_probabilities, top_words
from lda_engine.model.records import CorpusFigures, ModelInfo, Quality
from lda_engine.model.validation import check_parameters, check_size
from lda_engine.options import TrainOptions
from lda_engine.progress import Progress, ProgressCallback, ignore_progress
from lda_engine.retraining.alignment import align
from lda_engine.text import language_notices
from lda_engine.training import Cluster
from lda_engine.workflow.inheritance import resolve_options
from lda_engine.workflow.modes import fit_fresh, fit_refit, fit_update
from lda_engine.workflow.seeds import Seeds
from lda_engine.workflow.selection import choose_n_topics
from lda_engine.workflow.task import Outcome, Task


def train(
    documents: Iterable[DocumentLike],
    options: TrainOptions | None = None,
    *,
    parent: Model | None = None,
    limits: Limits = DEFAULT_LIMITS,
    n_threads: int | None = None,
    cluster: Cluster | None = None,
    scratch: Path | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Model:
    """Train a model. `documents` is read once and spooled under `scratch` (default: the temporary folder).

    With a `parent`, surviving topics keep their keys, labels and ids, and `changes` says what happened.
    """
    options = resolve_options(options or TrainOptions(), parent, limits)
    extend = (parent._parameters.pipeline, parent.vocabulary) if parent and options.mode == "update" else None
    with TemporaryDirectory(prefix="lda-", dir=scratch) as folder:
        corpus = build_corpus(
            documents, options.text, scratch=Path(folder), extend=extend, limits=limits, progress=progress
        )
        shards, held_out = split(corpus.shards, options.holdout, options.seed)
        task = Task(
            corpus=corpus,
            shards=shards,
            options=options,
            n_threads=n_threads,
            cluster=cluster,
            progress=progress,
        )
        model = _train(task, held_out, parent, limits)
    return align(model, parent) if parent else model


def _train(task: Task, held_out: Shards, parent: Model | None, limits: Limits) -> Model:
    options, corpus = task.options, task.corpus
    selection = choose_n_topics(task, limits) if options.n_topics == "auto" else ()
    n_topics = (
        next(c.n_topics for c in selection if c.chosen) if options.n_topics == "auto" else options.n_topics
    )
    check_size(n_topics, task.n_words, limits)
    seeds = Seeds.look_up(options.seed_topics, corpus)
    if parent is None or options.mode == "fresh":
        outcome = fit_fresh(task, n_topics, seeds)
    else:
        outcome = (fit_refit if options.mode == "refit" else fit_update)(task, n_topics, seeds, parent)

    task.progress(Progress(stage="evaluating"))
    parameters = _parameters(task, outcome, parent, limits)
    found = outcome.fit
    filled_in = {"n_topics": n_topics, "max_iter": found.max_iter, "tol": found.tol, "decay": outcome.decay}
    info = ModelInfo(
        source="trained",
        options=options.model_copy(update=filled_in | {"text": corpus.options}),
        requested=options.model_dump(mode="json", exclude_unset=True),
        corpus=CorpusFigures(
            n_documents=corpus.n_documents,
            n_held_out=sum(shard.n_documents for shard in held_out),
            n_tokens=corpus.n_tokens,
            unknown_word_rate=max(1 - corpus.term_frequency.sum() / corpus.n_tokens, 0),
        ),
        quality=_quality(task, parameters, held_out, outcome, parent),
        converged=found.converged,
        stop_reason=found.stop_reason,
        history=found.history,
        warnings=(*corpus.notices, *seeds.notices, *_warnings(parameters, outcome)),
        selection=selection,
    )
    model = Model._first_of_its_line(parameters, info, after=parent.topic_keys if parent else ())
    seeded = {label: model.topic_keys[row] for label, row in outcome.seeded.items()}
    labels = {key: label for label, key in seeded.items()}
    return replace(model, labels=labels, info=info.model_copy(update={"seeded": seeded}))


def _parameters(task: Task, outcome: Outcome, parent: Model | None, limits: Limits) -> Parameters:
    term_frequency = task.corpus.term_frequency.astype(np.float64)
    if parent and outcome.decay:
        term_frequency[: len(parent.vocabulary)] += outcome.decay * parent._parameters.term_frequency
    parameters = Parameters(
        beta=as_probabilities(outcome.topic_word + np.float32(outcome.fit.eta)),
        alpha=np.array(outcome.alpha, np.float64),
        eta=float(outcome.fit.eta),
        topic_scale=np.ones(len(outcome.alpha)),
        topic_tokens=outcome.topic_word.sum(axis=1, dtype=np.float64),
        term_frequency=term_frequency,
        vocabulary=tuple(task.corpus.vocabulary),
        pipeline=task.corpus.pipeline,
    )
    try:
        check_parameters(parameters, limits)
    except InvalidModelError as error:
        raise TrainingError(f"Training gave an unusable model; try other priors. {error.detail}") from error
    return parameters


def _quality(
    task: Task, parameters: Parameters, held_out: Shards, outcome: Outcome, parent: Model | None
) -> Quality:
    words = top_words(parameters.beta)
    coherence = measures.coherence(words, task.n_words, task.shards)
    if outcome.remembered is not None and parent and parent.info.quality:
        # The earlier documents are gone, and the new ones say nothing of the topics that they lack.
        weight, kept = outcome.remembered[: parent.n_topics], coherence[: parent.n_topics]
        kept += weight * (np.array(parent.info.quality.topic_coherence) - kept)
    return Quality(
        coherence=coherence.mean(),
        topic_coherence=tuple(coherence.tolist()),
        diversity=measures.diversity(words),
        perplexity=measures.perplexity(parameters.beta, parameters.alpha, held_out, task.n_threads),
    )


def _warnings(parameters: Parameters, outcome: Outcome) -> list[Notice]:
    notices = language_notices(parameters.pipeline, parameters.top_words) + topic_warnings(parameters)
    if not outcome.fit.converged:
        notices.append(
            Notice(
                "not_converged",
                f"Training reached `max_iter` ({outcome.fit.max_iter}) while the topics were still changing. "
                "Raise `max_iter` for better topics.",
            )
        )
    return notices
