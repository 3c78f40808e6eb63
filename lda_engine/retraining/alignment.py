"""Giving a new model the ids, keys and labels of the one that it follows."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lda_engine.evaluation.warnings import TOPIC_WARNINGS, topic_warnings
from lda_engine.model.identity import leading_words, new_keys
from lda_engine.model.model import Model
from lda_engine.model.records import ModelInfo
from lda_engine.retraining.changes import describe_changes
from lda_engine.retraining.matching import match


def align(model: Model, parent: Model) -> Model:
    """`model` with `changes`, and each surviving topic under its earlier key, label and (if K allows) id."""
    parameters = model._parameters
    matching = match(parent, leading_words(parameters), parameters.vocabulary, parameters.pipeline)
    order = _order(matching.pairs, model.n_topics)

    # An uploaded relative of `parent` may bring a key whose topic no longer matches: that key is retired.
    taken, spare = set(parent.topic_keys), new_keys(parameters, after=parent.topic_keys)
    keys = [spare[k] if key in taken else key for k, key in enumerate(model.topic_keys)]
    origins = list(model._origins)
    labels = {keys[k]: model.labels[key] for k, key in enumerate(model.topic_keys) if key in model.labels}
    for old, new in matching.pairs.items():
        own_label = labels.pop(keys[new], None)
        keys[new], origins[new] = parent.topic_keys[old], matching.origins[old]
        if label := _label(keys[new], own_label, model, parent):
            labels[keys[new]] = label

    aligned = Model(
        topic_keys=tuple(keys[k] for k in order),
        info=_reordered(model.info, order, dict(zip(model.topic_keys, keys, strict=True))),
        labels=labels,
        _parameters=parameters.reordered(order),
        _origins=tuple(origins[k] for k in order),
    )
    info = aligned.info
    if any(notice.code in TOPIC_WARNINGS for notice in info.warnings):  # they name topics by id
        others = [notice for notice in info.warnings if notice.code not in TOPIC_WARNINGS]
        info = info.model_copy(update={"warnings": (*others, *topic_warnings(aligned._parameters))})
    changes = describe_changes(parent, aligned, matching.earlier, matching.similarity[:, order])
    return replace(aligned, info=info, changes=changes)


def _label(key: str, own: str | None, model: Model, parent: Model) -> str | None:
    """A kept topic's label. A seed label names it once; after that, what the user made of the name stands."""
    if own is not None and own in model.info.seeded:
        if own not in parent.info.seeded:
            return own
        if parent.info.seeded[own] == key:
            return parent.labels.get(key)
    return parent.labels.get(key, own)


def _order(pairs: dict[int, int], n_topics: int) -> NDArray[np.intp]:
    """For each final id, the topic that takes it. Topics without an id to keep fill the gaps in turn."""
    order = np.full(n_topics, -1, np.intp)
    for old, new in pairs.items():
        if old < n_topics:
            order[old] = new
    order[order < 0] = np.setdiff1d(np.arange(n_topics), order)
    return order


def _reordered(info: ModelInfo, order: NDArray[np.intp], renamed: dict[str, str]) -> ModelInfo:
    quality, options = info.quality, info.options
    if quality:
        quality = quality.model_copy(
            update={"topic_coherence": tuple(quality.topic_coherence[k] for k in order)}
        )
    if options and isinstance(options.alpha, list) and len(options.alpha) == len(order):
        options = options.model_copy(update={"alpha": [options.alpha[k] for k in order]})
    seeded = {label: renamed[key] for label, key in info.seeded.items()}
    return info.model_copy(update={"quality": quality, "options": options, "seeded": seeded})
