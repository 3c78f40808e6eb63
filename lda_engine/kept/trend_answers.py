"""What a question about trends gives. A share here counts documents."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from pydantic import Field

from lda_engine.documents import FieldValue
from lda_engine.errors import Notice
from lda_engine.kept.answers import Interval, Subject, Table, shown_value
from lda_engine.model.descriptions import FrozenRecord


class Change(FrozenRecord):
    """A share in the documents of `against`, and in those of `at`."""

    before: float | None = Field(description="The share in `against`. Null if that has no such documents.")
    after: float | None = Field(description="The share in `at`. Null if that has no such documents.")
    n_before: int = Field(description="The documents of which `before` is a share.")
    n_after: int = Field(description="The documents of which `after` is a share.")
    clear: bool = Field(description="Whether the difference is more than chance would give among so many.")

    @property
    def difference(self) -> float:
        return 0 if self.before is None or self.after is None else self.after - self.before


class Line(FrozenRecord):
    """Figures for each of `groups`, in their order."""

    n_documents: list[int] = Field(description="The documents that have a topic, and not an ignored one.")
    counts: list[int] = Field(description="Those of them that have this topic or category.")
    shares: list[float | None] = Field(description="`counts` over `n_documents`. Null where there are none.")
    change: Change = Field(description="`at` compared with `against`.")


class PartLine(Line):
    """The same among the documents that have one value of `across`."""

    value: FieldValue = Field(description="The value. Null for no value, and for the rest.")
    rest: bool = Field(description="Whether this stands for all the values past `limit`.")


class Series(Line):
    """One topic or category."""

    key: str = Field(description="The topic's key, or the category.")
    label: str = Field(description="The topic's label, or the category.")
    parts: list[PartLine] = Field(description="With `across`: a line for each value, the commonest first.")
    most_in: FieldValue = Field(
        description="The value of `across` whose own share clearly moved most. Null if none stands out."
    )


class TrendGroup(FrozenRecord):
    """A period, or a value of `by`."""

    value: FieldValue = Field(description="Such as `2024-Q1` or `card`. Null for no value, and for the rest.")
    rest: bool = Field(description="Whether this stands for all the values past `limit`.")
    first_day: date | None = Field(description="A period's first day.")
    sound: bool = Field(description="False for a period at the end that is thin or incomplete.")


class Trends(Table):
    """Each topic's or category's share of the documents, over time or by a field."""

    of: Subject = Field(description="What the series are.")
    by: str = Field(description="The field that makes the groups.")
    interval: Interval | None = Field(description="The length of a period, if the groups are periods.")
    across: str | None = Field(description="The field that divides each series into parts.")
    first_day: date | None = Field(description="The earliest date that is counted.")
    last_day: date | None = Field(description="The latest date that is counted.")
    groups: list[TrendGroup] = Field(description="In a breakdown's order. One with no documents is left out.")
    at: str | None = Field(description="The group or the periods looked at, as `where` would name them.")
    against: str | None = Field(
        description="As many periods before those. Null if there are none; a value is set against all others."
    )
    series: list[Series] = Field(description="From the greatest rise to the greatest fall.")
    warnings: list[Notice] = Field(description="What was left out, and what is too thin to go by.")

    def rows(self) -> Iterator[list[Any]]:
        """A header, then a row for each series, part and group."""
        names = ["topic_key", "label"] if self.of == "topics" else ["category"]
        across, change = ["across"] * bool(self.across), ["change"] * bool(self.interval)
        yield ["value", *across, "n_documents", *names, "count", "share", *change]
        for series in self.series:
            named = [series.key, series.label][: len(names)]
            lines: list[Line] = [*series.parts] or [series]
            for line in lines:
                part, earlier = (
                    [shown_value(line.value, line.rest)] if isinstance(line, PartLine) else [],
                    None,
                )
                for group, n, count, share in zip(
                    self.groups, line.n_documents, line.counts, line.shares, strict=True
                ):
                    if share is not None:
                        step = [None if earlier is None else share - earlier] * len(change)
                        yield [shown_value(group.value, group.rest), *part, n, *named, count, share, *step]
                        earlier = share
