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
from lda_engine.evaluation.top_words import top_words
from lda_engine.limits import DEFAULT_LIMITS, Limits
from lda_engine.model.contents import Contents
from lda_engine.model.descriptions import CorpusFigures, ModelInfo, Quality
from lda_engine.model.model import Model, contents_of, model_of
from lda_engine.model.parameters import Parameters, as_probabilities, check_parameters, check_size
from lda_engine.options import TrainOptions
from lda_engine.progress import Progress, ProgressCallback, ignore_progress
from lda_engine.retraining.inheritance import resolve_options
from lda_engine.retraining.matching import align_contents
from lda_engine.retraining.run import TrainingRun
from lda_engine.retraining.seeds import Seeds
from lda_engine.retraining.start import Outcome, fit_fresh, fit_refit, fit_update
from lda_engine.selection import choose_n_topics
from lda_engine.text import language_notices
from lda_engine.training import Cluster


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
    earlier, extend = contents_of(parent) if parent else None, None
    if earlier and options.mode == "update":
        extend = earlier.parameters.pipeline, earlier.parameters.vocabulary
    with TemporaryDirectory(prefix="lda-", dir=scratch) as folder:
        corpus = build_corpus(
            documents, options.text, scratch=Path(folder), extend=extend, limits=limits, progress=progress
        )
        shards, held_out = split(corpus.shards, options.holdout, options.seed)
        run = TrainingRun(
            corpus=corpus,
            shards=shards,
            options=options,
            n_threads=n_threads,
            cluster=cluster,
            progress=progress,
        )
        trained = _train(run, held_out, earlier, limits)
    return model_of(align_contents(trained, earlier) if earlier else trained)


def _train(run: TrainingRun, held_out: Shards, parent: Contents | None, limits: Limits) -> Contents:
    options, corpus = run.options, run.corpus
    selection = choose_n_topics(run, limits) if options.n_topics == "auto" else ()
    n_topics = (
        next(c.n_topics for c in selection if c.chosen) if options.n_topics == "auto" else options.n_topics
    )
    check_size(n_topics, run.n_words, limits)
    seeds = Seeds.look_up(options.seed_topics, corpus)
    if parent is None or options.mode == "fresh":
        outcome = fit_fresh(run, n_topics, seeds)
    else:
        outcome = (fit_refit if options.mode == "refit" else fit_update)(run, n_topics, seeds, parent)

    run.progress(Progress(stage="evaluating"))
    parameters = _parameters(run, outcome, parent, limits)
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
        quality=_quality(run, parameters, held_out, outcome, parent),
        converged=found.converged,
        stop_reason=found.stop_reason,
        history=found.history,
        warnings=(*corpus.notices, *seeds.notices, *_warnings(parameters, outcome)),
        selection=selection,
    )
    trained = Contents.with_new_keys(parameters, info, after=parent.topic_keys if parent else ())
    seeded = {label: trained.topic_keys[row] for label, row in outcome.seeded.items()}
    labels = {key: label for label, key in seeded.items()}
    return replace(trained, labels=labels, info=info.model_copy(update={"seeded": seeded}))


def _parameters(run: TrainingRun, outcome: Outcome, parent: Contents | None, limits: Limits) -> Parameters:
    term_frequency = run.corpus.term_frequency.astype(np.float64)
    if parent and outcome.decay:
        before = parent.parameters.term_frequency
        term_frequency[: len(before)] += outcome.decay * before
    parameters = Parameters(
        beta=as_probabilities(outcome.topic_word + np.float32(outcome.fit.eta)),
        alpha=np.array(outcome.alpha, np.float64),
        eta=float(outcome.fit.eta),
        topic_scale=np.ones(len(outcome.alpha)),
        topic_tokens=outcome.topic_word.sum(axis=1, dtype=np.float64),
        term_frequency=term_frequency,
        vocabulary=tuple(run.corpus.vocabulary),
        pipeline=run.corpus.pipeline,
    )
    try:
        check_parameters(parameters, limits)
    except InvalidModelError as error:
        raise TrainingError(f"Training gave an unusable model; try other priors. {error.detail}") from error
    return parameters


def _quality(
    run: TrainingRun, parameters: Parameters, held_out: Shards, outcome: Outcome, parent: Contents | None
) -> Quality:
    words = top_words(parameters.beta)
    coherence = measures.coherence(words, run.n_words, run.shards)
    if outcome.remembered is not None and parent and parent.info.quality:
        # The earlier documents are gone, and the new ones say nothing of the topics that they lack.
        weight, kept = outcome.remembered[: parent.n_topics], coherence[: parent.n_topics]
        kept += weight * (np.array(parent.info.quality.topic_coherence) - kept)
    return Quality(
        coherence=coherence.mean(),
        topic_coherence=tuple(coherence.tolist()),
        diversity=measures.diversity(words),
        perplexity=measures.perplexity(parameters.beta, parameters.alpha, held_out, run.n_threads),
    )


def _warnings(parameters: Parameters, outcome: Outcome) -> list[Notice]:
    notices = language_notices(parameters.pipeline, parameters.top_words) + parameters.topic_warnings()
    if not outcome.fit.converged:
        notices.append(
            Notice(
                "not_converged",
                f"Training reached `max_iter` ({outcome.fit.max_iter}) while the topics were still changing. "
                "Raise `max_iter` for better topics.",
            )
        )
    return notices
