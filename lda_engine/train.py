"""`train`: read, fit, evaluate, and match to the model before."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus import build_corpus
from lda_engine.corpus.notes import Notes
from lda_engine.corpus.subsets import Subset, choose_documents, sample
from lda_engine.counts import Shards
from lda_engine.documents import DocumentLike, as_documents
from lda_engine.editing.edit import edit
from lda_engine.embeddings import SentenceEncoder
from lda_engine.errors import InvalidModelError, Notice, TrainingError
from lda_engine.evaluation import measures
from lda_engine.fitting import Cluster, FittedTopics
from lda_engine.fitting.fresh import Seeds, fit_fresh
from lda_engine.fitting.routing.trainer import Taught, teach
from lda_engine.fitting.run import TrainingRun, embedded_by, families_of
from lda_engine.fitting.selection import choose_n_topics
from lda_engine.fitting.topic_id.categories import Categories
from lda_engine.inference import as_probabilities
from lda_engine.limits import DEFAULT_LIMITS, Limits
from lda_engine.model.confidence import calibrated
from lda_engine.model.descriptions import CorpusFigures, ModelInfo, Quality
from lda_engine.model.model import Model
from lda_engine.model.parameters import Parameters, check_parameters, check_size, sparse_counts
from lda_engine.model.renaming import Renames
from lda_engine.options import TrainOptions
from lda_engine.profiling import profiled
from lda_engine.progress import Progress, ProgressCallback, ignore_progress
from lda_engine.readers.frames import unframed
from lda_engine.retraining.baseline import with_baseline, with_edited_baseline
from lda_engine.retraining.corrections import Corrections, unchanged
from lda_engine.retraining.inheritance import resolve_options
from lda_engine.retraining.matching import align
from lda_engine.retraining.memory import memory_of, with_parents_router
from lda_engine.retraining.notices import with_notices
from lda_engine.retraining.promotion import Comparison
from lda_engine.retraining.rerouting import DocumentSample, Routes
from lda_engine.retraining.start import fit_refit, fit_update, updating

_CHECKED_ENTRIES = 500_000  # a sample this large shows filler, and a topic that swallows the others


def train(
    documents: Iterable[DocumentLike],
    options: TrainOptions | None = None,
    *,
    parent: Model | None = None,
    corrections: Iterable[DocumentLike] = (),
    limits: Limits = DEFAULT_LIMITS,
    n_threads: int | None = None,
    cluster: Cluster | None = None,
    scratch: Path | None = None,
    embedding_model: str | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Model:
    """Train a model. `documents` is read once and spooled under `scratch` (default: the temporary folder).

    With a `parent` it refits, unless `mode` says otherwise. Surviving topics keep their keys, labels and ids,
    and `changes` says what happened.
    With `merge` or `split` it changes only those of the parent's topics; a merge needs no documents.
    `corrections` are documents with their right category. With a parent, `documents` may then be empty.
    `embedding_model` is the hub name or folder of the encoder for `guide`; by default, `LDA_EMBEDDING_MODEL`.
    """
    asked, renames = options or TrainOptions(), parent.renames if parent else Renames({})
    given, options = asked.model_fields_set, renames.of_options(resolve_options(asked, parent, limits))
    corrected = Corrections(renames.of_documents(as_documents(unframed(corrections, limits), limits)))
    read = corrected.overruling(renames.of_documents(as_documents(unframed(documents, limits), limits)))
    if parent and (options.merge or options.split):
        drawn = DocumentSample()
        edited = edit(
            parent,
            drawn.take(read),
            options,
            limits=limits,
            n_threads=n_threads,
            scratch=scratch,
            progress=progress,
        )
        return corrected.learned_by(with_edited_baseline(edited), drawn.documents, limits)
    first = list(islice(read, 1))
    if parent and corrected and not first:
        return corrected.learned_by(unchanged(parent, asked), [], limits)
    followed, extend = parent if options.mode != "fresh" else None, None
    if parent and options.mode == "update":
        extend = parent.parameters.pipeline, parent.parameters.vocabulary
    encoder = SentenceEncoder(embedding_model) if options.guide == "embeddings" else None
    read, drawn = chain(first, read), DocumentSample()
    with TemporaryDirectory(prefix="lda-", dir=scratch) as folder:
        notes = Notes(fingerprints=options.holdout > 0)
        corpus = build_corpus(
            notes.take(drawn.take(read)),
            options.text,
            scratch=Path(folder),
            private=notes.take(corrected.joining(options)),
            extend=extend,
            parent=followed.parameters.pipeline if followed else None,
            for_topic_id=_aim(options, has_text=True) == "topic_id",
            limits=limits,
            n_threads=n_threads,
            progress=progress,
        )
        # Held out by content, so that a refit does not score itself on what its parent has learned.
        chosen, held, notices = choose_documents(corpus, options.holdout, notes.fingerprints)
        before = [*map(followed.categories.get, followed.topic_keys)] if followed else []
        categories = Categories.among(notes, ~held, options, before if extend else [], limits)
        corpus.notices += notices + (categories.notices if categories else [])
        embedded = None
        if encoder:
            encoder.check_language(corpus.pipeline.languages)
            labelled = np.diff(notes.categories.indptr) > 0
            embedded = embedded_by(encoder, corpus, labelled, options.seed, n_threads, progress)
        run = TrainingRun(
            corpus=corpus,
            chosen=chosen,
            categories=None,
            families=families_of(corpus, options),
            options=options.model_copy(update={"fit_for": _aim(options, has_text=corpus.has_text)}),
            embedded=embedded,
            n_threads=n_threads,
            cluster=cluster,
            progress=progress,
        )
        run, taught = updating(run, parent) if parent and extend else run, None
        if categories:
            memory = (
                memory_of(parent, categories.names, drawn.documents, options.seed)
                if parent and extend
                else None
            )
            taught = teach(run, categories, ~held, memory)
            settled = taught.categories.settle(options, given, before, limits)
            run = replace(run, categories=taught.categories, options=run.options.model_copy(update=settled))
        trained = _train(run, options, taught, Subset((corpus.shards, held)), parent, limits)
        if parent:
            routes = Routes(drawn.answers(parent, n_threads), drawn.answers(trained, n_threads))
            trained = with_parents_router(align(trained, parent, routes), parent)
            trained = with_notices(trained, parent, run, options)
    trained = replace(trained, info=trained.info.model_copy(update={"renamed": renames.former}))
    trained = corrected.learned_by(trained, drawn.documents, limits)
    lessons, answers = taught.lessons if taught else {}, drawn.answers(trained, n_threads)
    trained = with_baseline(trained, answers, lessons, parent)
    if parent is None:
        return trained
    routes = Routes(drawn.answers(parent, n_threads), answers)
    return Comparison(parent, trained, asked, lessons, drawn.documents, routes).judged()


def _aim(options: TrainOptions, *, has_text: bool) -> str:
    routes = has_text and (options.algorithm != "gibbs" or options.guide == "embeddings")
    return options.fit_for or ("topic_id" if routes else "likelihood")


def _train(
    run: TrainingRun,
    requested: TrainOptions,
    taught: Taught | None,
    held_out: Shards,
    parent: Model | None,
    limits: Limits,
) -> Model:
    options, corpus = run.options, run.corpus
    check_size(max(options.candidates or [1]), run.n_words, limits)
    selection = choose_n_topics(run, limits) if options.n_topics == "auto" else ()
    n_topics = (
        next(c.n_topics for c in selection if c.chosen) if options.n_topics == "auto" else options.n_topics
    )
    check_size(n_topics, run.n_words, limits)
    seeds = Seeds.look_up(options.seed_topics, corpus)
    updated = parent if options.mode == "update" else None
    if updated:
        found = fit_update(run, n_topics, seeds, updated)
    elif parent and options.mode == "refit":
        found = fit_refit(run, n_topics, seeds, parent)
    else:
        found = fit_fresh(run, n_topics, seeds)

    run.progress(Progress(stage="evaluating"))
    parameters = _parameters(run, found, taught, limits)
    passages = sample(run.passages, _CHECKED_ENTRIES, options.seed)
    topic_ids = measures.likeliest_topics(parameters.e_step, passages, run.n_threads)
    if found.families is None and corpus.has_text and not updated:
        parameters = replace(parameters, word_families=run.families.with_filler_of(passages, topic_ids).shown)
    parameters = calibrated(parameters, corpus, passages, updated.parameters if updated else None)
    parameters = profiled(run, parameters, updated)
    filled_in = {"n_topics": n_topics, "max_iter": found.max_iter, "tol": found.tol}
    info = ModelInfo(
        source="trained",
        options=options.model_copy(update=filled_in | {"text": corpus.options}),
        requested=requested.model_dump(mode="json", exclude_unset=True),
        corpus=CorpusFigures(
            n_documents=corpus.n_documents - corpus.n_private,
            n_held_out=sum(shard.n_documents for shard in held_out),
            n_tokens=corpus.n_tokens,
            unknown_word_rate=max(1 - corpus.term_frequency.sum() / corpus.n_tokens, 0),
        ),
        quality=_quality(run, parameters, held_out, updated).model_copy(
            update={"accuracy": taught and taught.accuracy}
        ),
        converged=found.converged,
        stop_reason=found.stop_reason,
        history=found.history,
        warnings=(*corpus.notices, *seeds.notices, *_warnings(run, parameters, found, topic_ids)),
        selection=selection,
    )
    trained = Model.with_new_keys(parameters, info, after=parent.topic_keys if parent else ())
    seeded = {label: trained.topic_keys[row] for label, row in found.seeded.items()}
    labels = {key: label for label, key in seeded.items()}
    categories = run.categories.by_key(trained.topic_keys, found.categories) if run.categories else {}
    return replace(
        trained, labels=labels, categories=categories, info=info.model_copy(update={"seeded": seeded})
    )


def _parameters(run: TrainingRun, found: FittedTopics, taught: Taught | None, limits: Limits) -> Parameters:
    parameters = Parameters(
        beta=found.beta,
        counts=sparse_counts(found.topic_word),
        alpha=np.array(found.alpha, np.float64),
        eta=float(found.eta),
        topic_scale=np.ones(len(found.alpha)),
        topic_tokens=found.topic_word.sum(axis=1, dtype=np.float64),
        term_frequency=run.families.frequency.astype(np.float64),
        word_families=(found.families or run.families).shown,
        router=taught.router.for_topics(found.categories)
        if taught and found.categories is not None
        else None,
        contrast=found.contrast,
        vocabulary=tuple(run.corpus.vocabulary),
        pipeline=run.corpus.pipeline,
    )
    try:
        check_parameters(parameters, limits)
    except InvalidModelError as error:
        raise TrainingError(f"Training gave an unusable model; try other priors. {error.detail}") from error
    return parameters


def _quality(run: TrainingRun, parameters: Parameters, held_out: Shards, updated: Model | None) -> Quality:
    words = parameters.top_word_ids
    coherence = measures.coherence(words, run.n_words, run.documents)
    if updated and updated.info.quality:
        # The earlier documents are gone, and the new ones say nothing of the topics that they lack.
        tokens, kept = parameters.topic_tokens[: updated.n_topics], coherence[: updated.n_topics]
        remembered = updated.parameters.topic_tokens * (run.options.decay or 1) / np.maximum(tokens, 1e-12)
        kept += np.minimum(remembered, 1) * (np.array(updated.info.quality.topic_coherence) - kept)
    return Quality(
        coherence=coherence.mean(),
        topic_coherence=tuple(coherence.tolist()),
        diversity=measures.diversity(words),
        perplexity=_perplexity(run, parameters, held_out) if len(held_out) else None,
    )


def _perplexity(run: TrainingRun, parameters: Parameters, held_out: Shards) -> float | None:
    predictions = parameters.beta
    if run.for_topic_id:
        # Such a beta is shaped to tell topics apart, so the counts predict, smoothed by the corpus's.
        frequency = parameters.term_frequency + 1
        predictions = as_probabilities(parameters.word_counts(0) + frequency / frequency.mean())
    return measures.perplexity(parameters.beta, parameters.alpha, held_out, run.n_threads, predictions)


def _warnings(
    run: TrainingRun, parameters: Parameters, found: FittedTopics, topic_ids: NDArray[np.intp]
) -> list[Notice]:
    notices = parameters.topic_warnings()
    if run.options.mode != "update":  # an update's documents may well be on one subject
        notices += measures.dominance_warnings(topic_ids, parameters.default_labels, _cure_for_dominance(run))
    if not found.converged:
        notices.append(
            Notice(
                "not_converged",
                f"Training reached `max_iter` ({found.max_iter}) while the topics were still changing. "
                "Raise `max_iter` for better topics.",
            )
        )
    return notices


def _cure_for_dominance(run: TrainingRun) -> str:
    if run.options.alpha or run.options.alpha_sum:
        return "leave `alpha` and `alpha_sum` out, or make alpha the same for all topics"
    if not run.for_topic_id:
        return 'train with `"fit_for": "topic_id"`'
    return "raise `n_topics`, or add the words that all documents share to `text.stop_words`"
