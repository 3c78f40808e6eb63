"""Scores documents with a finished model and writes them, in bounded memory.

The columns are `id`, `text`, `fields` (JSON), `topic_id`, `probability`, `theta` (K float32 values) and
`categories` (a list of the names that the document came with). A model with a router adds `routed`, the K
shares from which its categories come, whatever the topics' categories are later changed to.
To group by, field i also has `value_i` (as text) and, if it holds dates, `day_first_i` and the other orders.
A field that few documents have gets no such columns: they are made from `fields` when it is asked for.
"""

import json
import pickle
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, get_args

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel
from pydantic_core import to_json

from lda_engine.documents import MAX_FIELDS, MAX_LABEL_LENGTH, Document, FieldValue, in_batches
from lda_engine.errors import Notice
from lda_engine.kept.answers import DateOrder, KeptField
from lda_engine.kept.dates import NO_DATE, read_days
from lda_engine.model.model import Model
from lda_engine.model.scoring import score
from lda_engine.readers.columns import cell_text

INDEX_KEY = b"lda-service documents 1"
DATE_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)

# A row group ends at the first of these. A page of documents unpacks the text of each group that it touches,
# and a breakdown makes a request to the store for each group.
_GROUP_DOCUMENTS = 2**15
_GROUP_CHARACTERS = 2**22
_GROUP_THETA_VALUES = 2**21

_RAREST_COLUMN = 0.05  # a column costs as much for a document without the field as for one with it

NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?")
_VERSION = re.compile(r"(?!\d\d\.\d\d\.)[1-9]\d?\.[1-9]\d?\.\d\d")
# Without such a name, 45321 is more likely an amount than a day, and 4.1.12 a version.
_DATE_NAME = re.compile(
    r"(?<![a-z])((?!candi|man|vali)\w*date|\w*datum|datetime|timestamp|created|at|utc|year|month|period"
    r"|(year|yyyy) ?(month|mm)(dd)?|jahr|ann[eé]e|año|fecha)\b|日付|日期|年",
    re.IGNORECASE,
)


@dataclass
class FieldTally:
    """What the values of a field have been."""

    position: int
    n_values: int = 0
    n_strings: int = 0
    n_numbers: int = 0
    """Also strings that spell one, as `n_booleans` has."""
    n_booleans: int = 0
    n_day_first: int = 0
    """The values that are dates if the day comes first."""
    n_month_first: int = 0
    n_year_first: int = 0
    n_dates: int = 0
    """The values that are dates if either the day or the month comes first."""
    n_versions: int = 0
    two_way_date: str | None = None
    """One whose reading depends on whether the day or the month comes first."""
    year_first_date: str | None = None
    """One that is another date if the year comes first."""
    spans: dict[str, tuple[int, int]] = field(default_factory=dict)
    """The first and the last day, if the year comes first and if it comes last."""

    @property
    def has_dates(self) -> bool:
        return 2 * max(self.n_dates, self.n_year_first) > self.n_values

    @property
    def date_order(self) -> DateOrder | None:
        """The one order in which every date can be read, if the values single one out."""
        if self.year_first_date and self.n_year_first >= self.n_dates:
            if not self.n_dates:
                return "year_first"
            # 15/01/24 can always be read with the year first, but a column of such then spans decades.
            length = {order: last - first for order, (first, last) in self.spans.items()}
            if length["year_first"] < 1.1 * length["year_last"]:
                return None
        fits = self.n_day_first == self.n_dates, self.n_month_first == self.n_dates
        if self.two_way_date is None or fits == (True, False):
            return "day_first"
        return "month_first" if fits == (False, True) else None

    def described(self, name: str) -> KeptField:
        is_number = self.n_numbers == self.n_values > 0
        words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name)
        is_plain_date = not is_number and 2 * self.n_versions <= self.n_values
        is_date = self.has_dates and (is_plain_date or _DATE_NAME.search(words))
        is_boolean = self.n_booleans == self.n_values > 0
        return KeptField(
            name=name,
            kind="date" if is_date else "number" if is_number else "boolean" if is_boolean else "text",
            n_documents=self.n_values,
            needs_date_order=self.has_dates and self.date_order is None,
        )

    def add(self, values: Sequence[FieldValue]) -> dict[str, Any]:
        """Count the values, and give their columns."""
        texts = list(map(value_text, values))
        self.n_strings += sum(isinstance(value, str) for value in values)
        counts = Counter(filter(None, texts))
        days = read_days(counts)
        for text, count in counts.items():
            self.n_values += count
            self.n_numbers += count * bool(NUMBER.fullmatch(text))
            self.n_booleans += count * (text.lower() in ("true", "false"))
            if any(readings := days.get(text, NO_DATE)):
                self._add_date(text, count, *readings)
        table = np.array([days.get(text or "", NO_DATE) for text in texts], np.int32).reshape(-1, 3)
        for order, read in ("year_last", table[:, :2].max(axis=1)), ("year_first", table[:, 2]):
            if seen := [*read[read > 0].tolist(), *self.spans.get(order, ())]:
                self.spans[order] = min(seen), max(seen)
        columns: dict[str, Any] = dict(zip(DATE_ORDERS, table.T, strict=True))
        columns["value"] = pa.array(texts, pa.string())
        return {f"{kind}_{self.position}": pa.array(column) for kind, column in columns.items()}

    def _add_date(self, text: str, count: int, day_first: int, month_first: int, year_first: int) -> None:
        self.n_day_first += count * bool(day_first)
        self.n_month_first += count * bool(month_first)
        self.n_year_first += count * bool(year_first)
        self.n_dates += count * bool(day_first or month_first)
        self.n_versions += count * bool(_VERSION.fullmatch(text))
        if day_first != month_first:
            self.two_way_date = self.two_way_date or text
        if year_first not in (0, day_first):
            self.year_first_date = self.year_first_date or text


class Index(BaseModel):
    """What the file says of itself."""

    topic_keys: tuple[str, ...]
    fields: dict[str, FieldTally]
    warnings: list[Notice]


def value_text(value: FieldValue) -> str | None:
    """What a value is grouped and looked up by, so that 5, 5.0 and "5" are one."""
    text = json.dumps(value) if isinstance(value, bool) else cell_text(value)
    return text.strip()[:MAX_LABEL_LENGTH].rstrip() or None


def spread(values: Any, rows: Sequence[int], n_rows: int) -> Any:
    """A column with these values in these ascending rows, and nulls in the others."""
    places = np.full(n_rows, -1)
    places[rows] = np.arange(len(rows))
    return values.take(pa.array(places, mask=places < 0))


def write_documents(
    model: Model,
    documents: Iterable[Document],
    target: IO[bytes],
    scratch: Path | None,
    n_threads: int | None,
) -> None:
    fields: dict[str, FieldTally] = {}
    id_hashes = [np.empty(0, np.int64)]
    n_groups = n_documents = 0
    # The schema comes first in a Parquet writer, and is known only after the last document.
    with TemporaryFile(dir=scratch) as spool:
        most = min(_GROUP_DOCUMENTS, _GROUP_THETA_VALUES // model.n_topics + 1)
        for batch in in_batches(documents, most, _GROUP_CHARACTERS):
            pickle.dump((_scored(model, batch, n_threads), _field_columns(batch, fields)), spool)
            id_hashes.append(np.array([hash(each.id) for each in batch if each.id is not None], np.int64))
            n_groups, n_documents = n_groups + 1, n_documents + len(batch)
        warnings = _duplicate_ids(np.concatenate(id_hashes))
        index = Index(topic_keys=model.topic_keys, fields=fields, warnings=warnings)
        mixtures = ["theta", "routed"] if model.parameters.router else ["theta"]
        schema = _schema(index, mixtures, n_documents)
        spool.seek(0)
        with pq.ParquetWriter(
            target,
            schema,
            # Mixtures hardly shrink, and a breakdown reads them all.
            compression={name: "none" if name in mixtures else "zstd" for name in schema.names},
            use_dictionary=schema.names[5 + len(mixtures) :],
            write_statistics=False,
            write_page_checksum=True,
        ) as writer:
            for _ in range(n_groups):
                columns, of_fields = pickle.load(spool)
                n_rows = len(columns["id"])
                for each in schema:
                    if each.name not in columns:
                        values, rows = of_fields.get(each.name, (pa.array([], each.type), []))
                        columns[each.name] = spread(values, rows, n_rows)
                writer.write_table(pa.table(columns, schema=schema))


def _scored(model: Model, batch: list[Document], n_threads: int | None) -> dict[str, Any]:
    encoded = model.parameters.encoder.encode(batch, n_threads)
    inference = score(model.parameters, model.naming, encoded, n_threads=n_threads)
    mixtures = {"theta": inference.theta}
    if (router := model.parameters.router) and encoded.margins:
        mixtures["routed"] = router.topic_shares(encoded.margins.scores, mixtures["theta"])
    return {
        "id": pa.array([document.id for document in batch], pa.string()),
        "text": pa.array([document.as_text() for document in batch], pa.string()),
        "fields": pa.array([to_json(document.fields or {}) for document in batch], pa.string()),
        "categories": pa.array([document.categories for document in batch], pa.list_(pa.string())),
        "topic_id": inference.topic_id.astype(np.int32),
        "probability": inference.probability,
        **{name: _packed(shares) for name, shares in mixtures.items()},
    }


def _packed(shares: np.ndarray) -> Any:
    values = pa.py_buffer(np.ascontiguousarray(shares, np.float32))
    return pa.Array.from_buffers(pa.binary(4 * shares.shape[1]), len(shares), [None, values])


def _field_columns(batch: list[Document], fields: dict[str, FieldTally]) -> dict[str, tuple[Any, list[int]]]:
    """Each column's values, with the rows that they are in."""
    found: defaultdict[str, dict[int, FieldValue]] = defaultdict(dict)
    for row, document in enumerate(batch):
        for name, value in (document.fields or {}).items():
            if name in fields or len(fields) < MAX_FIELDS:
                found[name][row] = value
                if name not in fields:
                    fields[name] = FieldTally(len(fields))
    columns: dict[str, tuple[Any, list[int]]] = {}
    for name, by_row in found.items():
        rows = list(by_row)
        columns |= {key: (values, rows) for key, values in fields[name].add([*by_row.values()]).items()}
    return columns


def _schema(index: Index, mixtures: list[str], n_documents: int) -> Any:
    columns = dict.fromkeys(("id", "text", "fields"), pa.string())
    columns |= {"topic_id": pa.int32(), "probability": pa.float64()}
    columns |= dict.fromkeys(mixtures, pa.binary(4 * len(index.topic_keys)))
    columns["categories"] = pa.list_(pa.string())
    for tally in index.fields.values():
        if tally.n_values < _RAREST_COLUMN * n_documents:
            continue
        columns[f"value_{tally.position}"] = pa.string()
        if tally.has_dates:
            columns |= {f"{order}_{tally.position}": pa.int32() for order in DATE_ORDERS}
    return pa.schema(columns, metadata={INDEX_KEY: index.model_dump_json()})


def _duplicate_ids(hashes: np.ndarray) -> list[Notice]:
    hashes.sort()
    if not (n_repeats := int((hashes[1:] == hashes[:-1]).sum())):
        return []
    return [
        Notice(
            "duplicate_ids",
            f"{n_repeats:,} of the documents have the id of an earlier one. All are kept and counted, "
            "but a join on the id would mix them up. Give unique ids, or set `id_column`.",
        )
    ]
