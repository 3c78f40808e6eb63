"""A topic's documents, and breakdowns. Narrow columns are read whole; text and mixtures a group at a time."""

import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple, Self, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pydantic_core import to_json

from lda_engine.documents import Document, DocumentLike, FieldValue, as_documents
from lda_engine.errors import InvalidOptionsError, LimitExceededError, Notice, UnreadableFileError
from lda_engine.kept.answers import (
    Breakdown,
    DateOrder,
    DocumentPage,
    Group,
    Interval,
    KeptDocument,
    KeptField,
    Part,
    TopicName,
)
from lda_engine.kept.dates import days_of, period_of
from lda_engine.kept.writing import (
    DATE_ORDERS,
    INDEX_KEY,
    NUMBER,
    FieldTally,
    Index,
    spread,
    value_text,
    write_documents,
)
from lda_engine.limits import DEFAULT_LIMITS, Limits
from lda_engine.model.file import replacing
from lda_engine.model.model import Model
from lda_engine.readers import ReadOptions
from lda_engine.readers.columns import listing, plain_name
from lda_engine.readers.frames import unframed

Where = Mapping[str, FieldValue] | Sequence[str]
"""Conditions that must all hold: fields with their values or periods, or strings such as `product=card`."""

# An answer is built in memory, an object a figure.
_MAX_SHARES = 500_000
_MAX_PAGE_BYTES = 2**26
_BATCH_DOCUMENTS = 256


def keep_documents(
    model: Model,
    documents: Iterable[DocumentLike],
    path: str | os.PathLike[str] | None = None,
    *,
    n_threads: int | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> "KeptDocuments":
    """Score the documents and keep them, in the file `path` or else in memory.

    A DataFrame's other columns become fields.
    """
    checked = as_documents(unframed(documents, limits, ReadOptions(keep_columns=["*"])), limits)
    if path is None:
        memory = io.BytesIO()
        write_documents(model, checked, memory, None, n_threads, limits)
        return KeptDocuments(model, memory)
    with replacing(Path(path)) as stream:
        write_documents(model, checked, stream, Path(path).parent, n_threads, limits)
    return KeptDocuments(model, path)


class _Groups(NamedTuple):
    codes: NDArray[np.intp]
    """Each document's place in `values`."""
    values: list[tuple[FieldValue, bool]]
    """Each with whether it stands for the rest."""


class KeptDocuments:
    """The file that `keep_documents` wrote, with the model whose labels and categories the answers use."""

    def __init__(self, model: Model, file: str | os.PathLike[str] | IO[bytes]) -> None:
        self._model, self._source = model, file
        self._kinds: dict[str, FieldValue] = {}
        with self._open() as opened:
            self._index = Index.model_validate_json(opened.schema_arrow.metadata[INDEX_KEY])
            self._n_documents: int = opened.metadata.num_rows
        if self._index.topic_keys != model.topic_keys:
            raise InvalidOptionsError(
                "The documents were kept for another model. Keep them again for this one."
            )

    def with_model(self, model: Model) -> Self:
        """The same documents under the same model, after its labels or categories have changed."""
        return type(self)(model, self._source).with_kinds(self._kinds)

    def with_kinds(self, kinds: Where) -> Self:
        """The same documents with some fields' kinds overruled, as by `{"version": "text"}`."""
        changed = copy(self)
        changed._kinds = self._kinds | dict(self._conditions(kinds, "field_kind"))
        for name, kind in changed._kinds.items():
            tally = self._index.fields[name]
            fitting = [tally.described("").kind, "text", "date" if tally.has_dates else None]
            _check_choice("field_kind", kind, list(dict.fromkeys(fitting)))
        return changed

    def __len__(self) -> int:
        return self._n_documents

    def __iter__(self) -> Iterator[Document]:
        """Every document as it was given, to train on again."""
        with self._open() as file:
            names = file.schema_arrow.names
            columns = [name for name in ("id", "text", "fields", "categories", "words") if name in names]
            for batch in file.iter_batches(_BATCH_DOCUMENTS, columns=columns, use_threads=False):
                for row in batch.to_pylist():
                    yield Document(
                        id=row["id"],
                        category=row.get("categories") or None,
                        fields=json.loads(row["fields"]) or None,
                        **(json.loads(row["words"]) if row.get("words") else {"text": row["text"]}),
                    )

    def __repr__(self) -> str:
        return f"KeptDocuments({len(self):,} documents, fields {list(self._index.fields)})"

    @property
    def fields(self) -> list[KeptField]:
        return [self._described(name) for name in self._index.fields]

    @property
    def warnings(self) -> list[Notice]:
        return self._index.warnings

    def documents(
        self,
        topic: int | str,
        *,
        order: Literal["typical", "random"] = "typical",
        limit: int = 20,
        offset: int = 0,
        where: Where = (),
        date_order: DateOrder | None = None,
    ) -> DocumentPage:
        """Those whose likeliest topic has this id or key. The random order is the same each time."""
        _check_choice("order", order, ("typical", "random"))
        if limit < 1 or offset < 0:
            raise InvalidOptionsError("Give a `limit` from 1 and an `offset` from 0.")
        topic_id = self._topic_id(topic)
        with self._open() as file:
            is_wanted = _column(file, "topic_id").to_numpy() == topic_id
            rows = np.flatnonzero(is_wanted & self._matching(file, where, date_order))
            if order == "typical":
                rows = rows[np.argsort(-_column(file, "probability").to_numpy()[rows], kind="stable")]
            else:
                np.random.default_rng(0).shuffle(rows)
            return DocumentPage(total=len(rows), items=_read_rows(file, rows[offset : offset + limit]))

    def breakdown(
        self,
        by: str,
        *,
        interval: Interval | None = None,
        across: str | None = None,
        where: Where = (),
        date_order: DateOrder | None = None,
        limit: int = 50,
    ) -> Breakdown:
        """The topics' shares for each value of a field, or for each period of a field of dates.

        `across` divides each group by a second field. A field's values past the commonest `limit` are one.
        """
        _check_choice("interval", interval, (None, *get_args(Interval)))
        if limit < 1:
            raise InvalidOptionsError("Give a `limit` from 1.")
        by, across = self._field(by, "by"), None if across is None else self._field(across, "across")
        with self._open() as file:
            chosen = self._matching(file, where, date_order)
            if interval:
                groups = self._periods(file, by, interval, date_order, chosen)
            else:
                groups = self._values(file, by, limit, date_order, chosen)
            parts = self._values(file, across, limit, date_order, chosen) if across else None
            is_by_date = interval or self._reads_as_dates(by, date_order)
            warnings = self._unread_dates(file, by, date_order, chosen) if is_by_date else []
            found = self._groups(file, groups, parts, chosen)
        model = self._model
        topics = [
            TopicName(topic_id=k, topic_key=key, label=model.label(k), category=model.categories.get(key))
            for k, key in enumerate(model.topic_keys)
        ]
        return Breakdown(
            by=by, interval=interval, across=across, topics=topics, groups=found, warnings=warnings
        )

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with pq.ParquetFile(self._source, page_checksum_verification=True, pre_buffer=False) as file:
                if INDEX_KEY not in (file.schema_arrow.metadata or ()):
                    raise UnreadableFileError("This release's `keep_documents` did not write the file.")
                yield file
        except (pa.ArrowInvalid, OSError) as error:
            cause = ascii(str(error))[1:-1][:200]
            raise UnreadableFileError(f"The kept documents cannot be read ({cause}).") from error

    def _topic_id(self, topic: int | str) -> int:
        for topic_id, key in enumerate(self._model.topic_keys):
            if str(topic) in (key, str(topic_id)):
                return topic_id
        raise InvalidOptionsError(
            f"There is no topic {str(topic)[:60]!r}. "
            f"Give a key, or an id from 0 to {self._model.n_topics - 1}."
        )

    def _field(self, wanted: str, option: str) -> str:
        names = self._index.fields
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

    def _conditions(self, where: Where, option: str) -> Iterator[tuple[str, FieldValue]]:
        if isinstance(where, Mapping):
            yield from ((self._field(name, option), value) for name, value in where.items())
            return
        for condition in [where] if isinstance(where, str) else where:
            if "=" not in condition:
                raise InvalidOptionsError(f"`{option}` is {condition[:60]!r}. Write it as FIELD=VALUE.")
            # A name may hold an equals sign too.
            spelled = [name for name in self._index.fields if condition.startswith(f"{name}=")]
            name = max(spelled, key=len, default=condition.partition("=")[0])
            yield self._field(name, option), condition[len(name) + 1 :]

    def _matching(self, file: Any, where: Where, date_order: DateOrder | None) -> NDArray[np.bool_]:
        _check_choice("date_order", date_order, (None, *DATE_ORDERS))
        chosen = np.ones(len(self), np.bool_)
        for name, value in self._conditions(where, "where"):
            chosen &= self._having(file, name, value_text(value), date_order)
        return chosen

    def _having(
        self, file: Any, name: str, text: str | None, date_order: DateOrder | None
    ) -> NDArray[np.bool_]:
        """The documents whose field has this value, or one in this period or span."""
        tally, as_dates = self._index.fields[name], self._reads_as_dates(name, date_order)
        days = days_of(text) if text else range(1) if as_dates else None
        bounds = _bounds(text or "")
        # Among numbers that may be days, 2024 is first of all a number.
        if days is None or not as_dates:
            values = self._field_column(file, name, "value")
            found: NDArray[np.bool_] = pc.is_in(values, pa.array([text], pa.string())).to_numpy()
            if bounds and tally.n_numbers and not found.any():
                found = _between(values, *bounds)
            if found.any() or not text:
                return found
        if tally.has_dates and days is not None:
            read = self._days(file, name, date_order)
            return (days.start <= read) & (read < days.stop)
        if self._described(name).kind == "date":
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

    def _reads_as_dates(self, name: str, date_order: DateOrder | None) -> bool:
        """If so, both `where` and a breakdown go by its days; else both go by its values as written."""
        return self._described(name).kind == "date" and bool(
            date_order or self._index.fields[name].date_order
        )

    def _described(self, name: str) -> KeptField:
        field = self._index.fields[name].described(name)
        return field.model_copy(update={"kind": self._kinds.get(name, field.kind)})

    def _field_column(self, file: Any, name: str, kind: str) -> Any:
        position = self._index.fields[name].position
        if (column := f"{kind}_{position}") in file.schema_arrow.names:
            return _column(file, column)
        parts, quoted = [], to_json(name).decode()
        for group in range(file.num_row_groups):
            fields = file.read_row_group(group, ["fields"], use_threads=False)[0]
            rows = np.flatnonzero(pc.match_substring(fields, quoted)).tolist()
            values = [
                json.loads(each).get(name) for each in fields.take(pa.array(rows, pa.int64())).to_pylist()
            ]
            parts.append(spread(FieldTally(position).add(values)[column], rows, len(fields)))
        return pa.chunked_array(parts)

    def _days(self, file: Any, name: str, date_order: DateOrder | None) -> NDArray[np.int32]:
        tally = self._index.fields[name]
        if not tally.has_dates:
            raise InvalidOptionsError(
                f"Most values of {name[:60]!r} are not dates such as 2024-03-31, 31/3/2024 or 31 Mar 2024. "
                "Leave out `interval`, or choose another field."
            )
        if not (order := date_order or tally.date_order):
            raise InvalidOptionsError(
                f"{name[:60]!r} has dates such as {tally.two_way_date or tally.year_first_date!r}, and they "
                "do not settle what comes first. Set `date_order` to day_first, month_first or year_first.",
                "ambiguous_dates",
            )
        days: NDArray[np.int32] = self._field_column(file, name, order).fill_null(0).to_numpy()
        return days

    def _periods(
        self,
        file: Any,
        name: str,
        interval: Interval,
        date_order: DateOrder | None,
        chosen: NDArray[np.bool_],
    ) -> _Groups:
        days = self._days(file, name, date_order)[chosen]
        per_day = np.bincount(days, minlength=1)
        seen = np.flatnonzero(per_day[1:]) + 1
        periods, codes = np.unique([period_of(day, interval) for day in seen.tolist()], return_inverse=True)
        code_of_day = np.full(len(per_day), len(periods))
        code_of_day[seen] = codes
        return _Groups(code_of_day[days], [(period, False) for period in [*periods.tolist(), None]])

    def _unread_dates(
        self, file: Any, name: str, date_order: DateOrder | None, chosen: NDArray[np.bool_]
    ) -> list[Notice]:
        has_no_day = chosen & (self._days(file, name, date_order) == 0)
        if not has_no_day.any():
            return []
        if not (unread := self._field_column(file, name, "value").filter(has_no_day).drop_null()):
            return []
        detail = (
            f"{name[:60]!r} is not a date in {len(unread):,} of the documents, as in "
            f"{unread[0].as_py()[:60]!r}. They are in the group with no value."
        )
        return [Notice("unread_dates", detail)]

    def _own_interval(self, file: Any, name: str, date_order: DateOrder | None) -> Interval:
        """Days, unless the field's values are themselves longer periods, such as 2024-03."""
        days = self._days(file, name, date_order)
        latest = int(days.argmax())
        written = self._field_column(file, name, "value")[latest].as_py()
        figures = {period_of(days.item(latest), each).replace("-", ""): each for each in get_args(Interval)}
        interval: Interval = figures.get(re.sub(r"\W", "", written), "day")
        return interval

    def _values(
        self, file: Any, name: str, limit: int, date_order: DateOrder | None, chosen: NDArray[np.bool_]
    ) -> _Groups:
        tally = self._index.fields[name]
        if as_dates := self._reads_as_dates(name, date_order):
            periods = self._periods(
                file, name, self._own_interval(file, name, date_order), date_order, chosen
            )
            column = pa.array([period for period, _ in periods.values], pa.string()).take(periods.codes)
        else:
            column = self._field_column(file, name, "value").filter(chosen)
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
        return _Groups(codes.to_numpy().astype(np.intp), [*values, (None, True), (None, False)])

    def _groups(
        self, file: Any, groups: _Groups, parts: _Groups | None, chosen: NDArray[np.bool_]
    ) -> list[Group]:
        width, n_topics = len(parts.values) if parts else 1, self._model.n_topics
        cells, codes = np.unique(groups.codes * width + (parts.codes if parts else 0), return_inverse=True)
        if len(cells) * n_topics > _MAX_SHARES:
            raise LimitExceededError(
                f"That would give {len(cells) * n_topics:,} shares, past the limit of {_MAX_SHARES:,}. "
                "Choose a longer `interval` or a lower `limit`, or narrow it with `where`."
            )
        # The first count of each cell is of the documents with no topic.
        slots = codes * (n_topics + 1) + _column(file, "topic_id").to_numpy()[chosen] + 1
        counts = np.bincount(slots, minlength=len(cells) * (n_topics + 1)).reshape(-1, n_topics + 1)
        sums = _sum_theta(file, np.flatnonzero(chosen), codes, (len(cells), n_topics))

        def figures(value: tuple[FieldValue, bool], at: NDArray[np.intp]) -> dict[str, Any]:
            total, keys = counts[at].sum(axis=0), self._model.topic_keys
            shares, naming = sums[at].sum(axis=0) / max(total[1:].sum(), 1), self._model.naming
            return {
                "value": value[0],
                "rest": value[1],
                "n_documents": total.sum(),
                "shares": dict(zip(keys, shares.tolist(), strict=True)),
                "counts": dict(zip(keys, total[1:].tolist(), strict=True)),
                "category_shares": dict(
                    zip(naming.categories, naming.summed(shares[None])[0].tolist(), strict=False)
                ),
            }

        present, starts = np.unique(cells // width, return_index=True)
        return [
            Group(
                **figures(groups.values[group], at),
                parts=[Part(**figures(parts.values[cells[i] % width], i[None])) for i in at] if parts else [],
            )
            for group, at in zip(present, np.split(np.arange(len(cells)), starts)[1:], strict=True)
        ]


def _check_choice(option: str, value: object, choices: Sequence[str | None]) -> None:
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


def _column(file: Any, name: str) -> Any:
    return file.read([name], use_threads=False)[0]


def _by_group(file: Any, rows: NDArray[np.intp], columns: list[str]) -> Iterator[tuple[Any, slice, Any]]:
    """For each row group with some of the ascending `rows`: its table, which of them, and their places."""
    start = 0
    for group in range(file.num_row_groups):
        end = start + file.metadata.row_group(group).num_rows
        among = slice(*np.searchsorted(rows, [start, end]))
        if among.stop > among.start:
            yield file.read_row_group(group, columns, use_threads=False), among, rows[among] - start
        start = end


def _read_rows(file: Any, rows: NDArray[np.intp]) -> list[KeptDocument]:
    ascending, size, found = np.sort(rows), 0, []
    for table, _, places in _by_group(file, ascending, list(KeptDocument.model_fields)):
        taken = table.take(places)
        if (size := size + taken.nbytes) > _MAX_PAGE_BYTES and len(rows) > 1:
            raise LimitExceededError(f"These documents take over {_MAX_PAGE_BYTES:,} bytes. Lower `limit`.")
        found += [KeptDocument(**row | {"fields": json.loads(row["fields"])}) for row in taken.to_pylist()]
    return [found[at] for at in np.searchsorted(ascending, rows)]


def _sum_theta(
    file: Any, rows: NDArray[np.intp], codes: NDArray[np.intp], shape: tuple[int, int]
) -> NDArray[np.float64]:
    from scipy.sparse import coo_array

    sums = np.zeros(shape)
    for table, among, places in _by_group(file, rows, ["theta"]):
        values = table[0].combine_chunks().buffers()[1]
        theta = np.frombuffer(values, np.float32, len(table) * shape[1]).reshape(len(table), -1)
        sums += coo_array((np.ones(len(places)), (codes[among], places)), (shape[0], len(table))) @ theta
    return sums
