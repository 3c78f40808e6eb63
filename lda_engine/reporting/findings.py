"""What a report says: the themes with their topics, and what moved."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from lda_engine.errors import InvalidOptionsError
from lda_engine.kept.answers import MAX_SHARES, DateOrder, Interval, Subject
from lda_engine.kept.queries import KeptDocuments
from lda_engine.kept.quotes import excerpt
from lda_engine.kept.trend_answers import PartLine, Series, Trends
from lda_engine.model.descriptions import Topic
from lda_engine.model.model import Model

_QUOTES, _WORDS = 3, 7
_RELEVANCE = 0.6  # so that words which all topics share give way
_MOST_QUOTED = 100  # topics; each costs a search of its documents
_MOST_MOVES = 4  # each way
_MOST_FIELDS, _MOST_VALUES = 5, 30  # in which to look for where a change happened


@dataclass(frozen=True)
class Entry:
    """A topic, or a theme with its topics."""

    label: str
    count: int | None
    """None if the model file does not say."""
    share: float
    topics: tuple["Entry", ...] = ()
    key: str | None = None
    words: tuple[str, ...] = ()
    quotes: tuple[str, ...] = ()


class Outline(NamedTuple):
    themes: list[Entry]
    ignored: list[Entry]
    n_documents: int | None
    """All of them, and then those in a theme."""
    n_counted: int | None
    n_without_topic: int | None


class Move(NamedTuple):
    """A clear rise or fall."""

    trends: Trends
    series: Series
    field: str | None = None
    part: PartLine | None = None
    """The value of `field` in which it moved most."""


class Course(NamedTuple):
    trends: Trends
    """By topic."""
    rises: list[Move]
    falls: list[Move]


def outline(model: Model, kept: KeptDocuments | None) -> Outline:
    """The counts are of the kept documents, else of those that the model was trained on."""
    topics = {topic.topic_key: topic for topic in model.topics(_WORDS, _RELEVANCE)}
    counts: dict[str | None, int] = {key: topic.n_documents or 0 for key, topic in topics.items()}
    n_documents = model.info.corpus.n_documents if model.info.corpus else None
    if kept is not None:
        counts, n_documents = kept.counts(), len(kept)
    has_counts = kept is not None or any(counts.values())
    shown = sorted(topics.keys() - model.ignored, key=lambda key: (-counts[key], topics[key].topic_id))
    n_counted, quoted = sum(counts[key] for key in shown), set(shown[:_MOST_QUOTED])

    def entry(topic: Topic) -> Entry:
        key = topic.topic_key
        return Entry(
            topic.label,
            counts[key] if has_counts else None,
            counts[key] / max(n_counted, 1) if has_counts else topic.document_share,
            key=key,
            words=tuple(each.word for each in topic.words),
            quotes=_quotes(model, kept, topic.topic_id) if kept is not None and key in quoted else (),
        )

    # A document's category need not be its topic's, so a theme of categories counts the categories' own.
    by_answer, themes = counts if kept is None else kept.counts("categories"), []
    for theme in model.themes():
        answers = {key if kept is None else model.categories.get(key, key) for key in theme.topic_keys}
        count = sum(by_answer[answer] for answer in answers) if has_counts else None
        share = theme.document_share if count is None else count / max(n_counted, 1)
        members = sorted((entry(topics[key]) for key in theme.topic_keys), key=lambda each: -each.share)
        themes.append(Entry(theme.label, count, share, tuple(members)))
    return Outline(
        sorted(themes, key=lambda theme: -theme.share),
        [entry(topic) for topic in topics.values() if topic.ignored],
        n_documents,
        n_counted if has_counts else None,
        counts.get(None),
    )


def _quotes(model: Model, kept: KeptDocuments, topic_id: int) -> tuple[str, ...]:
    texts = kept.documents(topic_id, limit=_QUOTES).items
    return tuple(dict.fromkeys(excerpt(model, [topic_id], each.text) for each in texts))


def course(
    model: Model,
    kept: KeptDocuments,
    by: str | None,
    interval: Interval | None,
    across: str | None,
    date_order: DateOrder | None,
) -> Course | None:
    """Sets the last period against the one before, and the later half against the earlier.

    Each topic, or each category of a taught model, is shown by the one in which it clearly moved more.
    """
    dates = [
        field for field in kept.fields if field.kind == "date" and (date_order or not field.needs_date_order)
    ]
    if by is None and not dates:
        return None
    by = by or max(dates, key=lambda field: field.n_documents).name
    whole = kept.trends(by, interval=interval, across=across, date_order=date_order, limit=1)
    if whole.interval is None:
        raise InvalidOptionsError(f"{whole.by[:60]!r} does not hold dates. Set `by` to a field that does.")
    if not whole.series:
        return Course(whole, [], [])
    of: Subject = "categories" if model.parameters.router and model.categories else "topics"
    limit = max(1, min(_MOST_VALUES, MAX_SHARES // (model.n_topics * len(whole.groups)) - 2))
    ask = partial(kept.trends, by, interval=whole.interval, of=of, date_order=date_order, limit=limit)
    texts: list[str | None] = [field.name for field in kept.fields if field.kind == "text"]
    fields = [across] if across or not texts else texts[:_MOST_FIELDS]
    periods = [str(group.value) for group in whole.groups if str(group.value) <= str(whole.at)]

    moves: dict[str, Move] = {}
    for length in sorted({1, len(periods) // 2} - {0}):
        for field in fields:
            trends = ask(at=f"{periods[-length]}..{periods[-1]}", across=field)
            for series in trends.series:
                move = _move(trends, series)
                if series.change.clear and _weight(move) > _weight(moves.get(series.key)):
                    moves[series.key] = move
    ranked = sorted(moves.values(), key=_weight, reverse=True)
    rises = [move for move in ranked if move.series.change.difference > 0]
    falls = [move for move in ranked if move.series.change.difference < 0]
    return Course(whole, rises[:_MOST_MOVES], falls[:_MOST_MOVES])


def _move(trends: Trends, series: Series) -> Move:
    if series.most_in is None:
        return Move(trends, series)
    return Move(
        trends, series, trends.across, next(part for part in series.parts if part.value == series.most_in)
    )


def _weight(move: Move | None) -> tuple[float, float]:
    if move is None:
        return 0, 0
    return abs(move.series.change.difference), (move.part.change.after or 1) if move.part else 0
