"""The report of what became of each topic."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from lda_engine.evaluation.similarity import SAME_TOPIC, similarities
from lda_engine.evaluation.top_words import LeadingWords
from lda_engine.model.descriptions import ChangedId, Changes, KeptTopic, Merge, Split, TopicRef
from lda_engine.model.model import Model

_BETTER_TOGETHER = 0.1
"""How much more the parts together must resemble the whole than the best of them does alone.

Without a margin, any related topic would count as a part.
"""


def describe_changes(
    parent: Model, model: Model, earlier: Sequence[LeadingWords], similarity: NDArray[np.float64]
) -> Changes:
    """`model` has its final keys, `earlier` is the parent's topics in its terms, `similarity` (old, new)."""
    before, after = references(parent), references(model)
    previous = {topic.topic_key: topic for topic in before}
    kept = [
        KeptTopic(
            **dict(topic),
            previous_id=old.topic_id,
            similarity=similarity[old.topic_id, topic.topic_id],
            words_gained=tuple(word for word in topic.words if word not in old.words),
            words_lost=tuple(word for word in old.words if word not in topic.words),
        )
        for topic in after
        if (old := previous.get(topic.topic_key))
    ]
    forward = {topic.previous_id: topic.topic_id for topic in kept}
    backward = {new: old for old, new in forward.items()}
    current = model.parameters.leading_words
    key_at = dict(enumerate(model.topic_keys))
    return Changes(
        kept=tuple(kept),
        new=tuple(topic for topic in after if topic.topic_id not in backward),
        gone=tuple(topic for topic in before if topic.topic_id not in forward),
        split=tuple(
            Split(source=before[whole], into=tuple(after[part] for part in parts))
            for whole, parts in _divisions(earlier, current, similarity, backward)
        ),
        merged=tuple(
            Merge(sources=tuple(before[part] for part in parts), into=after[whole])
            for whole, parts in _divisions(current, earlier, similarity.T, forward)
        ),
        changed_ids=tuple(
            ChangedId(topic_id=k, previous_key=key, topic_key=key_at.get(k))
            for k, key in enumerate(parent.topic_keys)
            if key_at.get(k) != key
        ),
    )


def references(model: Model) -> list[TopicRef]:
    labels, parameters = model.labels, model.parameters
    return [
        TopicRef(
            topic_id=k,
            topic_key=key,
            label=labels.get(key, parameters.default_labels[k]),
            named=key in labels,
            category=model.categories.get(key),
            words=parameters.top_words[k],
        )
        for k, key in enumerate(model.topic_keys)
    ]


def _divisions(
    wholes: Sequence[LeadingWords],
    parts: Sequence[LeadingWords],
    similarity: NDArray[np.float64],
    matched: dict[int, int],
) -> Iterator[tuple[int, list[int]]]:
    """The wholes that several parts make up. A part belongs to its match, or else to the nearest whole."""
    members: dict[int, list[int]] = {}
    for part, nearest in enumerate(similarity.argmax(axis=0).tolist()):
        whole = matched.get(part, nearest)
        if similarity[whole, part] >= SAME_TOPIC / 2:
            members.setdefault(whole, []).append(part)
    for whole, group in sorted(members.items()):
        if len(group) < 2:
            continue
        alone = similarity[whole, group]
        mixture: LeadingWords = {}
        for part, weight in zip(group, alone / alone.sum(), strict=True):
            for word, share in parts[part].items():
                mixture[word] = mixture.get(word, 0.0) + weight * share
        together = similarities([wholes[whole]], [mixture]).item()
        if alone.min() >= SAME_TOPIC or together >= max(SAME_TOPIC, alone.max() + _BETTER_TOGETHER):
            yield whole, group
