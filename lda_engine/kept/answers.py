"""What a query of kept documents gives. Nothing here needs Arrow, so a server can describe it cheaply."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from lda_engine.documents import FieldValue
from lda_engine.errors import LimitExceededError, Notice
from lda_engine.model.descriptions import FrozenRecord
from lda_engine.readers.frames import new_frame

Interval = Literal["day", "week", "month", "quarter", "year"]
DateOrder = Literal["day_first", "month_first", "year_first"]
Subject = Literal["topics", "categories"]

MAX_SHARES = 500_000  # an answer is built in memory, an object a figure
_REST = "(the rest)"


class Groups(NamedTuple):
    """Documents by a field's value."""

    codes: NDArray[np.intp]
    """Each document's place in `values`."""
    values: list[tuple[FieldValue, bool]]
    """Each with whether it stands for the rest."""


class Table(FrozenRecord):
    def rows(self) -> Iterator[list[Any]]:
        raise NotImplementedError

    def to_frame(self, library: Literal["pandas", "polars"] = "pandas") -> Any:
        """`rows` as a DataFrame."""
        names, *rows = self.rows()
        columns = {name: [row[at] for row in rows] for at, name in enumerate(names)}
        for name in columns.keys() & {"value", "across"}:
            if _REST in columns[name]:  # a column has one type
                columns[name] = [None if value is None else str(value) for value in columns[name]]
        return new_frame(columns, library)


class KeptField(FrozenRecord):
    """A field that the documents can be grouped by."""

    name: str = Field(description="The field's name.")
    kind: Literal["text", "number", "boolean", "date"] = Field(description="What its values look like.")
    n_documents: int = Field(description="How many documents have a value.")
    needs_date_order: bool = Field(
        description="Whether its dates leave open if the day, the month or the year is first."
    )


class KeptDocument(FrozenRecord):
    """A document as it was given."""

    id: str | None = Field(description="Its id, if it had one.")
    text: str = Field(description="Its text. Tokens are joined by spaces, and counts read `word:2`.")
    probability: float = Field(
        description="The topic's share of the document, or the category's probability."
    )
    fields: dict[str, FieldValue] = Field(description="Its fields.")


class DocumentPage(FrozenRecord):
    """Documents whose topic, or category, is the one asked for."""

    total: int = Field(description="How many there are, whatever `limit` and `offset`.")
    items: list[KeptDocument] = Field(description="In the order asked for.")


class Part(FrozenRecord):
    """The documents that have one value of a field."""

    value: FieldValue = Field(description="The value, or a period such as `2024-Q1`. Null if they have none.")
    rest: bool = Field(
        description="Whether this stands for all the values past `limit`. `value` is then null."
    )
    n_documents: int = Field(description="How many documents, also those with no known word.")
    shares: dict[str, float] = Field(
        description="By topic key: its mean share (theta) of the documents that have a known word."
    )
    counts: dict[str, int] = Field(
        description="By topic key: of how many documents it is the likeliest topic."
    )
    category_shares: dict[str, float] = Field(
        description="By category: its mean probability, as /infer gives it."
    )
    category_counts: dict[str, int] = Field(description="By category: how many documents /infer gives it.")


class Group(Part):
    """The documents that have one value of `by`."""

    parts: list[Part] = Field(description="With `across`: these documents by that field's value.")


class TopicName(FrozenRecord):
    """What a topic's key stands for."""

    topic_id: int = Field(description="The topic's index in gamma.")
    topic_key: str = Field(description="The topic's key.")
    label: str = Field(description="A user's name for the topic, else its default label.")
    category: str | None = Field(description="The topic's category, if it has one.")


class Breakdown(Table):
    """The topics' shares for each value of a field."""

    by: str = Field(description="The field that makes the groups.")
    interval: Interval | None = Field(description="The length of a period, if the groups are periods.")
    across: str | None = Field(description="The field that divides each group into parts.")
    topics: list[TopicName] = Field(
        description="By id. Ignored topics and their documents count in no share."
    )
    groups: list[Group] = Field(
        description="Periods and numbers in their order, other values commonest first; then the rest; "
        "then documents with no value. A group with no documents is left out."
    )
    warnings: list[Notice] = Field(description="Says so if some values could not be read as dates.")

    def rows(self) -> Iterator[list[Any]]:
        """A header, then a row for each group (or part) and topic."""
        names = ["value", *(["across"] if self.across else []), "n_documents", *TopicName.model_fields]
        yield [*names, "count", "share", *(["change"] if self.interval else [])]
        earlier: dict[object, dict[str, float]] = {}
        for group in self.groups:
            for part in group.parts if self.across else [group]:
                values = [
                    shown_value(each.value, each.rest) for each in ([group, part] if self.across else [group])
                ]
                series = (part.value, part.rest) if self.across else None
                has_change = group.value is not None and any(part.counts.values())
                before = earlier.get(series) if has_change else None
                for topic in self.topics:
                    key, share = topic.topic_key, part.shares[topic.topic_key]
                    change = [share - before[key] if before else None] if self.interval else []
                    yield [*values, part.n_documents, *dict(topic).values(), part.counts[key], share, *change]
                if has_change:
                    earlier[series] = part.shares


def shown_value(value: FieldValue, rest: bool) -> FieldValue:
    return _REST if rest else value


def check_size(n_shares: int) -> None:
    if n_shares > MAX_SHARES:
        raise LimitExceededError(
            f"That would give {n_shares:,} shares, past the limit of {MAX_SHARES:,}. "
            "Choose a longer `interval` or a lower `limit`, or narrow it with `where`."
        )
