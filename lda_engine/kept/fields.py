"""The fields of kept documents: which documents a condition chooses, and how a field groups them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic_core import to_json

from lda_engine.documents import FieldValue
from lda_engine.errors import InvalidOptionsError
from lda_engine.kept.answers import DateOrder, Groups, Interval, KeptField
from lda_engine.kept.dates import days_of, period_of
from lda_engine.kept.writing import DATE_ORDERS, NUMBER, FieldTally, spread, value_text
from lda_engine.readers.columns import listing, plain_name

Where = Mapping[str, FieldValue] | Sequence[str]
"""Conditions that must all hold: fields with their values or periods, or strings such as `product=card`."""


@dataclass(frozen=True)
class Fields:
    """What a file's index says of its fields, and the kinds that a user has overruled."""

    tallies: Mapping[str, FieldTally]
    kinds: Mapping[str, FieldValue]

    def named(self, wanted: str, option: str) -> str:
        names = self.tallies
        for name in [wanted] if wanted in names else names:
            if plain_name(name) == plain_name(wanted):
                return name
        cure = f"Set `{option}` to one of: {listing(list(names))}."
        raise InvalidOptionsError(
            f"The documents have no field {wanted[:60]!r}. "
            + (
                cure if names else "They have none: give them `fields`, or read the file with `keep_columns`."
            ),
            "unknown_field",
        )

    def conditions(self, where: Where, option: str) -> Iterator[tuple[str, FieldValue]]:
        if isinstance(where, Mapping):
            yield from ((self.named(name, option), value) for name, value in where.items())
            return
        for condition in [where] if isinstance(where, str) else where:
            if "=" not in condition:
                raise InvalidOptionsError(f"`{option}` is {condition[:60]!r}. Write it as FIELD=VALUE.")
            # A name may hold an equals sign too.
            spelled = [name for name in self.tallies if condition.startswith(f"{name}=")]
            name = max(spelled, key=len, default=condition.partition("=")[0])
            yield self.named(name, option), condition[len(name) + 1 :]

    def described(self, name: str) -> KeptField:
        field = self.tallies[name].described(name)
        return field.model_copy(update={"kind": self.kinds.get(name, field.kind)})


class Columns:
    """The fields' values in an open file, with dates read in one order."""

    def __init__(self, file: Any, fields: Fields, date_order: DateOrder | None) -> None:
        check_choice("date_order", date_order, (None, *DATE_ORDERS))
        self._file, self._fields, self._order = file, fields, date_order

    def matching(self, where: Where) -> NDArray[np.bool_]:
        chosen = np.ones(self._file.metadata.num_rows, np.bool_)
        for name, value in self._fields.conditions(where, "where"):
            chosen &= self._having(name, value_text(value))
        return chosen

    def _having(self, name: str, text: str | None) -> NDArray[np.bool_]:
        """The documents whose field has this value, or one in this period or span."""
        tally, as_dates = self._fields.tallies[name], self.reads_as_dates(name)
        days = days_of(text) if text else range(1) if as_dates else None
        bounds = _bounds(text or "")
        # Among numbers that may be days, 2024 is first of all a number.
        if days is None or not as_dates:
            values = self._field_column(name, "value")
            found: NDArray[np.bool_] = pc.is_in(values, pa.array([text], pa.string())).to_numpy()
            if bounds and tally.n_numbers and not found.any():
                found = _between(values, *bounds)
            if found.any() or not text:
                return found
        if tally.has_dates and days is not None:
            read = self.days(name)
            return (days.start <= read) & (read < days.stop)
        if self.holds_dates(name):
            raise InvalidOptionsError(
                f"{name[:60]!r} holds dates, and {text!r} is no period. In `where`, give one such as "
                "2024, 2024-Q1, 2024-03, 2024-W09, 2024-03-01 or 2024-01..2024-06."
            )
        if text and ".." in text and (bounds or days is not None) and not (bounds and tally.n_numbers):
            raise InvalidOptionsError(
                f"{name[:60]!r} does not hold {'numbers or ' if bounds else ''}dates, so {text!r} is no "
                "span of its values. In `where`, give one of them."
            )
        return found

    def reads_as_dates(self, name: str) -> bool:
        """If so, both `where` and a breakdown go by its days; else both go by its values as written."""
        return self.holds_dates(name) and bool(self._order or self._fields.tallies[name].date_order)

    def holds_dates(self, name: str) -> bool:
        return self._fields.described(name).kind == "date"

    def _field_column(self, name: str, kind: str) -> Any:
        position = self._fields.tallies[name].position
        if (column := f"{kind}_{position}") in self._file.schema_arrow.names:
            return read_column(self._file, column)
        parts, quoted = [], to_json(name).decode()
        for group in range(self._file.num_row_groups):
            fields = self._file.read_row_group(group, ["fields"], use_threads=False)[0]
            rows = np.flatnonzero(pc.match_substring(fields, quoted)).tolist()
            values = [
                json.loads(each).get(name) for each in fields.take(pa.array(rows, pa.int64())).to_pylist()
            ]
            parts.append(spread(FieldTally(position).add(values)[column], rows, len(fields)))
        return pa.chunked_array(parts)

    def days(self, name: str) -> NDArray[np.int32]:
        tally = self._fields.tallies[name]
        if not tally.has_dates:
            raise InvalidOptionsError(
                f"Most values of {name[:60]!r} are not dates such as 2024-03-31, 31/3/2024 or 31 Mar 2024. "
                "Leave out `interval`, or choose another field."
            )
        if not (order := self._order or tally.date_order):
            raise InvalidOptionsError(
                f"{name[:60]!r} has dates such as {tally.two_way_date or tally.year_first_date!r}, and they "
                "do not settle what comes first. Set `date_order` to day_first, month_first or year_first.",
                "ambiguous_dates",
            )
        days: NDArray[np.int32] = self._field_column(name, order).fill_null(0).to_numpy()
        return days

    def periods(self, name: str, interval: Interval, chosen: NDArray[np.bool_]) -> Groups:
        days = self.days(name)[chosen]
        per_day = np.bincount(days, minlength=1)
        seen = np.flatnonzero(per_day[1:]) + 1
        periods, codes = np.unique([period_of(day, interval) for day in seen.tolist()], return_inverse=True)
        code_of_day = np.full(len(per_day), len(periods))
        code_of_day[seen] = codes
        return Groups(code_of_day[days], [(period, False) for period in [*periods.tolist(), None]])

    def unread(self, name: str, chosen: NDArray[np.bool_]) -> Any:
        """The values that are neither blank nor dates."""
        has_no_day = chosen & (self.days(name) == 0)
        return self._field_column(name, "value").filter(has_no_day).drop_null() if has_no_day.any() else []

    def _own_interval(self, name: str) -> Interval:
        """Days, unless the field's values are themselves longer periods, such as 2024-03."""
        days = self.days(name)
        latest = int(days.argmax())
        written = self._field_column(name, "value")[latest].as_py()
        figures = {period_of(days.item(latest), each).replace("-", ""): each for each in get_args(Interval)}
        interval: Interval = figures.get(re.sub(r"\W", "", written), "day")
        return interval

    def values(self, name: str, limit: int, chosen: NDArray[np.bool_]) -> Groups:
        tally = self._fields.tallies[name]
        if as_dates := self.reads_as_dates(name):
            periods = self.periods(name, self._own_interval(name), chosen)
            column = pa.array([period for period, _ in periods.values], pa.string()).take(periods.codes)
        else:
            column = self._field_column(name, "value").filter(chosen)
        counted = pa.Table.from_struct_array(pc.value_counts(column.drop_null()))
        commonest = pc.select_k_unstable(counted, limit, [("counts", "descending"), ("values", "ascending")])
        texts: list[str] = counted["values"].take(commonest).to_pylist()
        if as_dates:
            texts.sort()
        elif tally.n_numbers == tally.n_values:
            texts.sort(key=float)
        codes = pc.index_in(column, pa.array([*texts, "", None], pa.string())).fill_null(len(texts))
        is_typed = not (tally.n_strings or as_dates) and tally.n_values in (tally.n_numbers, tally.n_booleans)
        values = [(json.loads(text) if is_typed else text, False) for text in texts]
        return Groups(codes.to_numpy().astype(np.intp), [*values, (None, True), (None, False)])


def check_choice(option: str, value: object, choices: Sequence[str | None]) -> None:
    if value not in choices:
        raise InvalidOptionsError(
            f"`{option}` is {value!r}. Give one of: {', '.join(filter(None, choices))}."
        )


def _bounds(span: str) -> tuple[float, float] | None:
    """Of a span of numbers, such as 2020..2023 or 4.5.. with an open end."""
    low, is_span, high = span.partition("..")
    if is_span and (low or high) and all(NUMBER.fullmatch(end) for end in (low, high) if end):
        return float(low or "-inf"), float(high or "inf")
    return None


def _between(values: Any, low: float, high: float) -> NDArray[np.bool_]:
    texts = pc.unique(values).drop_null().to_pylist()
    inside = [text for text in texts if NUMBER.fullmatch(text) and low <= float(text) <= high]
    found: NDArray[np.bool_] = pc.is_in(values, pa.array(inside, pa.string())).to_numpy()
    return found


def read_column(file: Any, name: str) -> Any:
    return file.read([name], use_threads=False)[0]
