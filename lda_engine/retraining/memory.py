"""What a new model's router takes over from its parent's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lda_engine.documents import Document
from lda_engine.fitting.routing.trainer import Memory
from lda_engine.model.model import Model
from lda_engine.retraining.replays import replays
from lda_engine.router import NO_COLUMN


def memory_of(parent: Model, categories: list[str], recent: Sequence[Document], seed: int) -> Memory:
    """For an update, whose `categories` include the parent's."""
    parameters, numbers = parent.parameters, {name: number for number, name in enumerate(categories)}
    names = [*map(parent.categories.get, parent.topic_keys)]
    examples = [
        (text, numbers[name]) for text, topic in replays(parent, recent, seed) if (name := names[topic])
    ]
    if (router := parameters.router) is None:
        return Memory(None, examples)
    columns = np.full(len(categories), NO_COLUMN)
    for topic in np.argsort(parameters.shares, kind="stable").tolist():  # the largest has the last word
        if (name := names[topic]) and (column := router.column_of_topic[topic]) != NO_COLUMN:
            columns[numbers[name]] = column
    known = columns != NO_COLUMN
    bias = np.where(known, router.bias[columns], np.float32(-1))
    return Memory(replace(router, weights=router.weights[:, columns] * known, bias=bias), examples)


def with_parents_router(model: Model, parent: Model) -> Model:
    """Without categories to learn from, the topics that survive go on with their columns."""
    before, now = parent.parameters, model.parameters
    if now.router or not before.router or before.pipeline.options != now.pipeline.options:
        return model
    earlier = dict(zip(parent.topic_keys, before.router.column_of_topic.tolist(), strict=True))
    columns = np.array([earlier.get(key, NO_COLUMN) for key in model.topic_keys], np.int32)
    return replace(model, parameters=replace(now, router=before.router.for_topics(columns)))
