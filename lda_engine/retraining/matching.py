"""Which of a model's topics are an earlier model's, and giving them its ids, keys and names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lda_engine.evaluation.measures import TOPIC_WARNINGS
from lda_engine.evaluation.similarity import SAME_TOPIC, similarities, translated
from lda_engine.evaluation.top_words import LeadingWords
from lda_engine.model.contents import new_keys
from lda_engine.model.descriptions import ModelInfo
from lda_engine.model.model import Model
from lda_engine.retraining.changes import describe_changes
from lda_engine.retraining.rerouting import Routes
from lda_engine.text import TextPipeline

FEW_MATCHES = 0.2  # of the topics: so few pairs may all be of everyday words
_BEYOND_DOUBT = 0.7  # well above `SAME_TOPIC`, which topics of everyday words can reach
_SOME_WORDS = SAME_TOPIC / 2  # documents alone make no match: a new subject's must have gone somewhere
_ENOUGH_DOCUMENTS = 10  # fewer may go one way by chance
_NO_CREEP = 2 / 3  # of its likeness to the live topic, a match by documents must have to the original


@dataclass(frozen=True)
class Matching:
    pairs: dict[int, int]
    """Earlier topic to new topic."""
    similarity: NDArray[np.float64]
    """(earlier, new)."""
    earlier: Sequence[LeadingWords]
    origins: Sequence[LeadingWords]
    """The earlier topics, now and when they got their keys, in the new model's terms."""


def match(
    parent: Model,
    topics: Sequence[LeadingWords],
    vocabulary: Sequence[str],
    pipeline: TextPipeline,
    routes: Routes | None = None,
) -> Matching:
    """Pair topics one to one, leaving out any that has no true match."""
    from scipy.optimize import linear_sum_assignment

    source = parent.parameters
    both = translated([*source.leading_words, *parent.origins], source.pipeline, vocabulary, pipeline)
    earlier, origins = both[: parent.n_topics], both[parent.n_topics :]
    similarity = similarities(earlier, topics)
    # Small steps add up, so a topic must also still resemble what it was when it got its key.
    original = similarities(origins, topics)
    allowed = (similarity >= SAME_TOPIC) & (original >= SAME_TOPIC)
    # Scoring only the excess stops two weak matches from displacing a strong one. Twins keep their places.
    score = np.where(allowed, (similarity - SAME_TOPIC) ** 2 + 1e-9 * (1 + np.eye(*similarity.shape)), 0)
    rows, columns = linear_sum_assignment(score, maximize=True)
    pairs = {int(old): int(new) for old, new in zip(rows, columns, strict=True) if allowed[old, new]}
    if len(pairs) < FEW_MATCHES * min(similarity.shape):
        # The corpus is another one. Any two in one language share a topic or so of everyday words.
        pairs = {old: new for old, new in pairs.items() if similarity[old, new] >= _BEYOND_DOUBT}
    elif routes is not None:
        related = (similarity >= _SOME_WORDS) & (original >= np.maximum(_SOME_WORDS, _NO_CREEP * similarity))
        for old, new in np.argwhere(related & _same_documents(routes.flows(similarity.shape))).tolist():
            if old not in pairs and new not in pairs.values():
                pairs[old] = new
    return Matching(pairs, similarity, earlier, origins)


def _same_documents(flows: NDArray[np.intp]) -> NDArray[np.bool_]:
    """(earlier, new) whether most of the one's documents go to the other, and are a good part of that."""
    most = flows > flows.sum(axis=1, keepdims=True) / 2
    same: NDArray[np.bool_] = most & (flows >= np.maximum(SAME_TOPIC * flows.sum(axis=0), _ENOUGH_DOCUMENTS))
    return same


def align(model: Model, parent: Model, routes: Routes | None = None) -> Model:
    """`model` with `changes`, and each surviving topic under its earlier key, label and (if K allows) id.

    A surviving topic also takes its earlier category, unless `model` gives it one.
    """
    parameters = model.parameters
    matching = match(parent, parameters.leading_words, parameters.vocabulary, parameters.pipeline, routes)
    order = _order(matching.pairs, model.n_topics)

    # An uploaded relative of `parent` may bring a key whose topic no longer matches: that key is retired.
    taken, spare = set(parent.topic_keys), new_keys(parameters, after=parent.topic_keys)
    keys = [spare[k] if key in taken else key for k, key in enumerate(model.topic_keys)]
    origins = list(model.origins)
    labels = {keys[k]: model.labels[key] for k, key in enumerate(model.topic_keys) if key in model.labels}
    for old, new in matching.pairs.items():
        own_label = labels.pop(keys[new], None)
        keys[new], origins[new] = parent.topic_keys[old], matching.origins[old]
        if label := _label(keys[new], own_label, model, parent):
            labels[keys[new]] = label
    renamed = dict(zip(model.topic_keys, keys, strict=True))
    categories = {key: parent.categories[key] for key in keys if key in parent.categories}
    categories |= {renamed[key]: category for key, category in model.categories.items()}

    aligned = Model(
        topic_keys=tuple(keys[k] for k in order),
        info=_reordered(model.info, order, renamed),
        labels=labels,
        categories=categories,
        ignored=parent.ignored.intersection(keys).union(map(renamed.__getitem__, model.ignored)),
        parameters=parameters.reordered(order),
        origins=tuple(origins[k] for k in order),
    )
    info = aligned.info
    if any(notice.code in TOPIC_WARNINGS for notice in info.warnings):  # they name topics by id
        others = [notice for notice in info.warnings if notice.code not in TOPIC_WARNINGS]
        info = info.model_copy(update={"warnings": (*others, *aligned.parameters.topic_warnings())})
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
    if baseline := info.baseline:
        topics = {renamed[key]: topic for key, topic in baseline.topics.items() if key in renamed}
        baseline = baseline.model_copy(update={"topics": topics})
    return info.model_copy(
        update={"quality": quality, "options": options, "seeded": seeded, "baseline": baseline}
    )
