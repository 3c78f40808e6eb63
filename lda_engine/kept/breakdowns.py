"""The topics' and categories' figures for each group of documents."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_engine.documents import FieldValue
from lda_engine.errors import Notice
from lda_engine.kept.answers import Breakdown, Group, Groups, Interval, Part, TopicName, check_size
from lda_engine.kept.fields import Columns
from lda_engine.kept.scores import Scores
from lda_engine.model.model import Model


def break_down(
    model: Model,
    columns: Columns,
    scores: Scores,
    chosen: NDArray[np.bool_],
    *,
    by: str,
    interval: Interval | None,
    across: str | None,
    limit: int,
) -> Breakdown:
    groups = columns.periods(by, interval, chosen) if interval else columns.values(by, limit, chosen)
    parts = columns.values(across, limit, chosen) if across else None
    warnings = []
    if (interval or columns.reads_as_dates(by)) and (unread := columns.unread(by, chosen)):
        detail = (
            f"{by[:60]!r} is not a date in {len(unread):,} of the documents, as in "
            f"{unread[0].as_py()[:60]!r}. They are in the group with no value."
        )
        warnings.append(Notice("unread_dates", detail))
    topics = [
        TopicName(topic_id=k, topic_key=key, label=model.label(k), category=model.categories.get(key))
        for k, key in enumerate(model.topic_keys)
        if key not in model.ignored
    ]
    found = _groups(model, scores, groups, parts, chosen)
    return Breakdown(by=by, interval=interval, across=across, topics=topics, groups=found, warnings=warnings)


def _groups(
    model: Model, scores: Scores, groups: Groups, parts: Groups | None, chosen: NDArray[np.bool_]
) -> list[Group]:
    width, n_topics = len(parts.values) if parts else 1, model.n_topics
    cells, codes = np.unique(groups.codes * width + (parts.codes if parts else 0), return_inverse=True)
    check_size(len(cells) * n_topics)
    rows, counted = np.flatnonzero(chosen & scores.is_counted), codes[scores.is_counted[chosen]]
    topics, categories = scores.answers("topics"), scores.answers("categories")
    sizes = np.bincount(codes)
    topic_counts, category_counts = (
        np.bincount(counted * n_topics + each.numbers[rows], minlength=len(cells) * n_topics).reshape(
            -1, n_topics
        )
        for each in (topics, categories)
    )
    sums = {column: scores.sums(column, rows, counted, len(cells)) for column in {"theta", scores.routing}}

    def keyed(labels: dict[int, tuple[str, str]], figures: NDArray[Any]) -> dict[str, Any]:
        return {key: figures.item(number) for number, (key, _) in labels.items()}

    def figures(value: tuple[FieldValue, bool], at: NDArray[np.intp]) -> dict[str, Any]:
        theta, routed = sums["theta"][at].sum(axis=0), sums[scores.routing][at].sum(axis=0)
        whole = theta.sum() or 1
        return {
            "value": value[0],
            "rest": value[1],
            "n_documents": sizes[at].sum(),
            "shares": keyed(topics.labels, theta / whole),
            "counts": keyed(topics.labels, topic_counts[at].sum(axis=0)),
            "category_shares": keyed(categories.labels, model.naming.summed(routed[None] / whole)[0]),
            "category_counts": keyed(categories.labels, category_counts[at].sum(axis=0)),
        }

    present, starts = np.unique(cells // width, return_index=True)
    return [
        Group(
            **figures(groups.values[group], at),
            parts=[Part(**figures(parts.values[cells[i] % width], i[None])) for i in at] if parts else [],
        )
        for group, at in zip(present, np.split(np.arange(len(cells)), starts)[1:], strict=True)
    ]
