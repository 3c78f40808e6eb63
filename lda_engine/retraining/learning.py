"""Making a finished model answer its corrections right. Its vocabulary and its topics' words stay."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.documents import Document, in_batches
from lda_engine.fitting.routing import settings
from lda_engine.fitting.routing.examples import reading_of, words_of_all
from lda_engine.fitting.routing.mending import mended
from lda_engine.limits import Limits
from lda_engine.model.contents import new_keys
from lda_engine.model.model import Model
from lda_engine.model.parameters import check_size
from lda_engine.model.profiles import Profile
from lda_engine.retraining.changes import references
from lda_engine.retraining.replays import replays
from lda_engine.router import NO_COLUMN, Router
from lda_engine.spelling import category_key, one_spelling
from lda_engine.text.encoder import batches

_BATCH = 500, 2**20  # documents and characters
_BELONGS = 0.25  # of a document's mixture: a topic with so much has a say in its answer
_ENOUGH_ANCHORS = 2_000  # with fewer real documents, made-up ones help to hold the other answers in place


def learned(
    model: Model, corrections: Sequence[Document], sample: Sequence[Document], limits: Limits
) -> Model:
    names = [name for each in corrections for name in each.categories]
    spelling = one_spelling(dict.fromkeys(names, 1), model.categories.values())
    wanted = [{spelling[name] for name in each.categories} for each in corrections]
    answers, theta = _answers(model, corrections, limits)
    if all(answer in own for answer, own in zip(answers, wanted, strict=True)):
        return model

    lacking = sorted({*spelling.values()} - {*model.categories.values()}, key=category_key)
    members = {name: [at for at, own in enumerate(wanted) if name in own] for name in lacking}
    model = _with_adopted_topics(model, {name: theta[rows].mean(axis=0) for name, rows in members.items()})
    anchors = list(sample)
    if len(anchors) < _ENOUGH_ANCHORS:
        anchors += [Document(text=text) for text, _ in replays(model, corrections, 0)]
    held = _answers(model, anchors, limits)[0]
    has_topic = {*model.categories.values()}
    for name in (name for name in lacking if name not in has_topic):
        if key := _successor(model, name):
            model = replace(model, categories={**model.categories, key: name})
        else:
            model = _with_new_topic(model, name, [corrections[at] for at in members[name]], limits)

    router, columns = _with_a_column_for_each_answer(model, theta)
    # Twice, so that the pairs of words that only one correction has count as clues.
    documents, parameters = [*corrections, *corrections, *anchors], model.parameters
    words, ends = words_of_all(
        parameters.pipeline.analyzer(parameters.vocabulary), batches(map(_cut, documents), _BATCH[1])
    )
    truth = _best_columns(
        router.margins(words, ends).scores, columns, [*wanted, *wanted, *({answer} for answer in held)]
    )
    guided = not model.info.options or model.info.options.guide != "none"
    reading = reading_of(parameters.pipeline, parameters.vocabulary, guided=guided)
    router = mended(router, words, ends, reading, truth, 2 * len(corrections))
    return replace(model, parameters=replace(parameters, router=router))


def _cut(document: Document) -> Document:
    return Document(text=document.text[: settings.LONGEST_TEXT]) if document.text else document


def _answers(
    model: Model, documents: Sequence[Document], limits: Limits
) -> tuple[list[str | None], NDArray[np.float32]]:
    """Each document's category, and its mixture."""
    answers, theta = list[str | None](), [np.zeros((0, model.n_topics), np.float32)]
    for batch in in_batches(documents, *_BATCH):
        inference = model.infer(batch, n_threads=1, limits=limits)
        answers += inference.category or [None] * len(batch)
        theta.append((inference.theta * (inference.n_known > 0)[:, None]).astype(np.float32))
    return answers, np.concatenate(theta)


def _with_adopted_topics(model: Model, mixtures: dict[str, NDArray[np.float32]]) -> Model:
    """A new category takes the topic that its corrections are in, if that has no category yet."""
    from scipy.optimize import linear_sum_assignment

    if not mixtures:
        return model
    names, keys = list(mixtures), model.topic_keys
    claims = np.array([*mixtures.values()]) * [key not in model.categories for key in keys]
    pairs = zip(*linear_sum_assignment(claims, maximize=True), strict=True)
    adopted = {keys[topic]: names[at] for at, topic in pairs if claims[at, topic] >= _BELONGS}
    return replace(model, categories={**model.categories, **adopted})


def _successor(model: Model, category: str) -> str | None:
    """A refit replaces a topic that only corrections had filled. Adding it again each time would add up."""
    if not (model.changes and any(topic.category == category for topic in model.changes.gone)):
        return None
    free = [topic for topic in model.changes.new if topic.topic_key not in model.categories]
    return min(free, key=lambda topic: model.shares[topic.topic_id]).topic_key if free else None


def _with_new_topic(model: Model, category: str, documents: Sequence[Document], limits: Limits) -> Model:
    """One more topic for a category that has none, of those of its documents' words that the model knows."""
    before, n_words = model.parameters, len(model.vocabulary)
    check_size(model.n_topics + 1, n_words, limits)
    counts = before.encoder.encode(documents).counts.sums(np.zeros(len(documents), np.intp), 1, n_words)
    # The corpus's words weigh as much as an average topic's, so that a few documents do not draw in others.
    beta = counts + before.marginal * max(before.topic_tokens.mean(), counts.sum(), 1)
    router = before.router
    parameters = replace(
        before,
        beta=np.vstack((before.beta, beta / beta.sum()), dtype=np.float32),
        counts=before.counts and Counts.concatenate([before.counts, Counts.from_sparse(counts)]),
        alpha=np.append(before.alpha, before.alpha.min()),
        topic_scale=np.append(before.topic_scale, before.topic_scale.min()),
        topic_tokens=np.append(before.topic_tokens, counts.sum() * before.topic_tokens.any()),
        profiles=before.profiles and (*before.profiles, Profile(n_documents=len(documents))),
        router=router and router.for_topics(np.append(router.column_of_topic, NO_COLUMN)),
    )
    key, quality = new_keys(parameters, after=model.topic_keys)[-1], model.info.quality
    quality = quality and quality.model_copy(update={"topic_coherence": (*quality.topic_coherence, 0.0)})
    grown = replace(
        model,
        parameters=parameters,
        topic_keys=(*model.topic_keys, key),
        origins=(*model.origins, parameters.leading_words[-1]),
        labels={**model.labels, key: category},
        categories={**model.categories, key: category},
        info=model.info.model_copy(update={"quality": quality}),
    )
    changes = model.changes
    return replace(
        grown, changes=changes and changes.model_copy(update={"new": (*changes.new, references(grown)[-1])})
    )


def _with_a_column_for_each_answer(
    model: Model, theta: NDArray[np.float32]
) -> tuple[Router, list[str | None]]:
    """A router none of whose columns serves two categories, and each column's category.

    The topics that have no category stay outside it, unless a correction, with its `theta`, falls into them.
    """
    router = model.parameters.router or _blank_router(model)
    pairs = list(
        zip(router.column_of_topic.tolist(), map(model.categories.get, model.topic_keys), strict=True)
    )
    outside = (NO_COLUMN, None)
    is_outside = np.array([pair == outside for pair in pairs[: theta.shape[1]]])
    is_needed = model.parameters.router is None or (theta @ is_outside > _BELONGS).any()
    columns = [pair for pair in dict.fromkeys(pairs) if is_needed or pair != outside]
    numbers = {pair: number for number, pair in enumerate(columns)}
    sources = np.array([source for source, _ in columns])
    return replace(
        router,
        weights=router.weights[:, sources] * (sources != NO_COLUMN),
        bias=np.where(sources != NO_COLUMN, router.bias[sources], np.float32(-1)),
        column_of_topic=np.array([numbers.get(pair, NO_COLUMN) for pair in pairs], np.int32),
    ), [name for _, name in columns]


def _blank_router(model: Model) -> Router:
    pipeline = model.parameters.pipeline
    return Router(
        keys=np.zeros(1, np.uint64),
        weights=np.zeros((1, 1), np.float16),
        rarity=np.zeros(1, np.float32),
        bias=np.zeros(1, np.float32),
        column_of_topic=np.full(model.n_topics, NO_COLUMN, np.int32),
        keep_numbers=pipeline.options.keep_numbers or pipeline.rules.kind != "words",
        sharpness=settings.SHARPNESS,
    )


def _best_columns(
    scores: NDArray[np.float32], columns: Sequence[str | None], answers: Sequence[set[str] | set[str | None]]
) -> NDArray[np.bool_]:
    """For each of a document's answers, the best of its columns; or the best of all, if it has none."""
    of_answer = {name: np.flatnonzero([each == name for each in columns]) for name in columns}
    truth, every = np.zeros(scores.shape, np.bool_), np.arange(len(columns))
    for row, names in enumerate(answers):
        for among in (of_answer.get(name, every) for name in names):
            truth[row, among[scores[row, among].argmax()]] = True
    return truth
