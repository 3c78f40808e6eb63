"""The figures that a version keeps in place of its documents."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lda_engine.fitting.routing.trainer import Lessons
from lda_engine.model.descriptions import Baseline, TopicBaseline
from lda_engine.model.model import Model
from lda_engine.retraining.rerouting import Answers


def with_baseline(
    model: Model, answers: Answers, lessons: Mapping[str, Lessons], parent: Model | None
) -> Model:
    """From the model's `answers` to a sample of its documents, and what each category was taught."""
    assert model.info.corpus and model.info.options
    options, n_documents = model.info.options, model.info.corpus.n_documents
    scale = n_documents / max(len(answers.topic_id), 1)
    documents, tokens = answers.topic_documents * scale, answers.topic_tokens * scale
    earlier = lessons_of(parent) if parent else {}
    if parent and options.mode == "update":
        # An update's documents are seldom typical, so they count only for their number.
        decay, before = options.decay or 1.0, parent.info.baseline
        n_documents += round(decay * size_of(parent))
        none = TopicBaseline(documents=0, tokens=0)
        kept = [before.topics.get(key, none) if before else none for key in model.topic_keys]
        documents += decay * np.array([topic.documents for topic in kept])
        tokens += decay * np.array([topic.tokens for topic in kept])
        lessons = {
            name: earlier.get(name, Lessons())._replace(
                labelled=earlier.get(name, Lessons()).labelled + lessons.get(name, Lessons()).labelled
            )
            for name in {*earlier, *lessons}
        }
    elif not any(each.labelled for each in lessons.values()):
        lessons = earlier

    n_topics, topics = Counter(model.categories.values()), {}
    for k, key in enumerate(model.topic_keys):
        name = model.categories.get(key, "")
        part = (
            {what: n / n_topics[name] for what, n in lessons[name]._asdict().items()}
            if name in lessons
            else {}
        )
        topics[key] = TopicBaseline(documents=documents[k], tokens=tokens[k], **part)
    return _with(model, Baseline(n_documents=n_documents, topics=topics))


def with_edited_baseline(model: Model) -> Model:
    """`model` has the baseline of the version whose topics it merged or split."""
    if not (model.changes and (baseline := model.info.baseline)):
        return model
    figures = {key: np.array([*dict(topic).values()]) for key, topic in baseline.topics.items()}
    none = np.zeros(len(TopicBaseline.model_fields))
    for merge in model.changes.merged:
        figures[merge.into.topic_key] = np.sum(
            [figures.pop(t.topic_key, none) for t in merge.sources], axis=0
        )
    for split in model.changes.split:
        whole, sizes = figures.get(split.source.topic_key, none), model.parameters.shares
        total = sum(sizes[part.topic_id] for part in split.into)
        figures |= {part.topic_key: whole * sizes[part.topic_id] / total for part in split.into}
    names = TopicBaseline.model_fields
    topics = {key: TopicBaseline(**dict(zip(names, row, strict=True))) for key, row in figures.items()}
    return _with(model, baseline.model_copy(update={"topics": topics}))


def _with(model: Model, baseline: Baseline) -> Model:
    return replace(model, info=model.info.model_copy(update={"baseline": baseline}))


def lessons_of(model: Model) -> dict[str, Lessons]:
    """By the categories as they are now, which may have been renamed or merged since training."""
    lessons: dict[str, Lessons] = {}
    for key, topic in model.info.baseline.topics.items() if model.info.baseline else ():
        if topic.labelled and (name := model.categories.get(key)):
            labelled, checked, right = lessons.get(name, Lessons())
            lessons[name] = Lessons(labelled + topic.labelled, checked + topic.checked, right + topic.right)
    return lessons


def size_of(model: Model) -> int:
    """The documents that it has learned from; 0 if it does not say."""
    figures = model.info.baseline or model.info.corpus
    return figures.n_documents if figures else 0
