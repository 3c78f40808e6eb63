"""What a new model's router takes over from its parent's."""

from dataclasses import replace

import numpy as np

from lda_engine.fitting.routing import settings
from lda_engine.fitting.routing.trainer import Memory
from lda_engine.model.model import Model
from lda_engine.router import NO_COLUMN

_REPLAY_TOKENS = (3, 100)


def memory_of(parent: Model, categories: list[str], seed: int) -> Memory:
    """For an update, whose `categories` include the parent's."""
    parameters, corpus, rng = parent.parameters, parent.info.corpus, np.random.default_rng(seed)
    numbers = {name: number for number, name in enumerate(categories)}
    length = int(np.clip(corpus.n_tokens / max(corpus.n_documents, 1) if corpus else 0, *_REPLAY_TOKENS))
    counts, examples = parameters.word_counts(1.0).astype(np.float64), list[tuple[str, int]]()
    columns = np.full(len(categories), NO_COLUMN)
    for topic in np.argsort(parameters.shares, kind="stable").tolist():  # the largest has the last word
        if (name := parent.categories.get(parent.topic_keys[topic])) is None:
            continue
        if parameters.router and (column := parameters.router.column_of_topic[topic]) != NO_COLUMN:
            columns[numbers[name]] = column
        if total := counts[topic].sum():
            drawn = rng.choice(counts.shape[1], (settings.REPLAYS, length), p=counts[topic] / total)
            # Commas, because the order of these words means nothing.
            examples += [(", ".join(map(parameters.word, words)), numbers[name]) for words in drawn]
    if (router := parameters.router) is None:
        return Memory(None, examples)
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
