"""Scoring a whole file into CSV or JSON Lines, for the API and the command line alike."""

import codecs
import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from math import isnan
from types import SimpleNamespace
from typing import Any, Literal

from pydantic_core import to_json

from lda_engine import DEFAULT_LIMITS, Document, Inference, LDAError, Limits, Model, in_batches
from service.errors import InvalidRequestError

OutputFormat = Literal["csv", "jsonl"]
Extra = Literal["text", "gamma", "confidence", "n_tokens", "n_known"]

MEDIA_TYPES: dict[OutputFormat, str] = {"csv": "text/csv; charset=utf-8", "jsonl": "application/x-ndjson"}
COLUMNS = ("id", "topic_id", "topic_key", "label", "probability", "top_words", "status")
BOM_HELP = "Start a CSV file with a byte order mark, without which Excel garbles accents."
N_TOP_WORDS = 10  # as GET /topics lists by default

# A batch ends at the first of these: large enough to spread each call's cost, and a few megabytes at most.
BATCH_DOCUMENTS = 4096
BATCH_CHARACTERS = 2**21
BATCH_GAMMA_VALUES = 2**19

# Spreadsheets pass over leading blanks, and some take the full-width signs too. Where the list separator
# is the semicolon they split a line there, quoted or not, so a formula can also start after one.
_FORMULA_START = re.compile(
    r"^(?=[\t\r\n]|[\s\0\ufeff]*[=+\-@＝＋－＠])(?!-\d+(?:[.,]\d+)*\Z)|(?<=;)(?=[=+\-@][\w(])"
)


def score(
    model: Model,
    documents: Iterable[Document],
    *,
    format: OutputFormat,
    include: Collection[Extra] = (),
    min_confidence: float | None = None,
    bom: bool = False,
    on_batch: Callable[[Inference], None] | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Iterator[bytes]:
    """One output row a document, in order.

    A failure in the first batch raises before any output. A later one adds a last row that says so,
    and then raises: whoever misses the exception still cannot take the output for complete.
    """
    if min_confidence is not None:
        include = [*include, "confidence"]
    output = (Csv if format == "csv" else JsonLines)(model, include)
    n_scored, most = 0, min(BATCH_DOCUMENTS, BATCH_GAMMA_VALUES // model.n_topics + 1)
    mark = codecs.BOM_UTF8 if bom and format == "csv" else b""
    try:
        for batch in in_batches(documents, most, BATCH_CHARACTERS):
            if (new := output.kept.add(batch)) and n_scored and format == "csv":
                raise InvalidRequestError(
                    f"The field {new[0][:60]!r} first occurs after the CSV header is written. "
                    "Name the fields in `keep_columns`, or set `format` to jsonl."
                )
            inference = model.infer(
                batch,
                include=["confidence"] if "confidence" in include else [],
                min_confidence=min_confidence,
                limits=limits,
            )
            if on_batch:
                on_batch(inference)
            yield (b"" if n_scored else mark + output.header()) + output.batch(batch, inference)
            n_scored += len(batch)
    except Exception as error:
        if n_scored:
            code, cause = (
                (error.code, error.detail) if isinstance(error, LDAError) else ("internal_error", "")
            )
            yield output.failure(
                code, f"Incomplete: scoring stopped after {n_scored} documents. {cause}".strip()
            )
        raise
    if not n_scored:
        yield mark + output.header()


class _KeptColumns:
    """The documents' fields, each under its own name unless a column of scores has that."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.taken = set(taken)
        self.names: dict[str, str] = {}

    def add(self, documents: Sequence[Document]) -> list[str]:
        """Returns the fields that are new."""
        fields = dict.fromkeys(name for document in documents for name in document.fields or ())
        new = [name for name in fields if name not in self.names]
        for name in new:
            shown = name
            while shown in self.taken or (shown != name and shown in fields):
                shown = f"input_{shown}"
            self.taken.add(shown)
            self.names[name] = shown
        return new


def _added_columns(model: Model, include: Collection[Extra]) -> list[str]:
    """What follows `COLUMNS`. Each is named as the attribute of `Inference` that holds it."""
    names = ["category", "category_probability"] if model.categories else []
    return names + [name for name in ("confidence", "n_tokens", "n_known") if name in include]


def _column(inference: Inference, name: str) -> list[Any]:
    values = getattr(inference, name)
    return values if isinstance(values, list) else [None if isnan(one) else one for one in values.tolist()]


class JsonLines:
    def __init__(self, model: Model, include: Collection[Extra]) -> None:
        self.include, self.added = include, _added_columns(model, include)
        self.kept = _KeptColumns([*COLUMNS, *self.added, *include, "error"])
        self.topics: list[tuple[Any, ...]] = [
            (topic.topic_id, topic.topic_key, topic.label, [entry.word for entry in topic.words])
            for topic in model.topics(N_TOP_WORDS)
        ]

    def header(self) -> bytes:
        return b""

    def batch(self, documents: Sequence[Document], inference: Inference) -> bytes:
        records = [dict(zip(COLUMNS, row, strict=True)) for row in self._rows(inference)]
        for name in self.added:
            for record, value in zip(records, _column(inference, name), strict=True):
                record[name] = value
        if "text" in self.include:
            for record, document in zip(records, documents, strict=True):
                record["text"] = document.as_text()
        if "gamma" in self.include:
            for record, gamma in zip(records, inference.gamma.tolist(), strict=True):
                record["gamma"] = gamma
        if self.kept.names:
            for record, document in zip(records, documents, strict=True):
                record |= {self.kept.names[name]: value for name, value in (document.fields or {}).items()}
        return b"".join(to_json(record) + b"\n" for record in records)

    def failure(self, code: str, detail: str) -> bytes:
        return to_json({"error": {"code": code, "detail": detail}}) + b"\n"

    def _rows(self, inference: Inference) -> Iterator[list[Any]]:
        columns = inference.ids, inference.topic_id.tolist(), inference.probability.tolist(), inference.status
        for id, best, probability, status in zip(*columns, strict=True):
            if best < 0:
                yield [id, None, None, None, None, None, status]
            else:
                topic_id, key, label, words = self.topics[best]
                yield [id, topic_id, key, label, probability, words, status]


class Csv:
    def __init__(self, model: Model, include: Collection[Extra]) -> None:
        self.include, self.added = include, _added_columns(model, include)
        text = ["text"] if "text" in include else []
        gamma = [f"gamma_{k}" for k in range(model.n_topics)] if "gamma" in include else []
        self.columns = [*COLUMNS, *self.added, *text, *gamma]
        self.kept = _KeptColumns(self.columns)
        topics = model.topics(N_TOP_WORDS)
        # A topic's cells are most of a row, so they are quoted once.
        self.names = _lines(
            [topic.topic_id, spreadsheet_safe(topic.topic_key), spreadsheet_safe(topic.label)]
            for topic in topics
        )
        self.words = _lines([spreadsheet_safe(", ".join(w.word for w in topic.words))] for topic in topics)

    def header(self) -> bytes:
        return _csv([*self.columns, *map(spreadsheet_safe, self.kept.names.values())])

    def batch(self, documents: Sequence[Document], inference: Inference) -> bytes:
        ids = _lines([spreadsheet_safe(id)] if id else [] for id in inference.ids)
        topics = [
            f"{self.names[best]},{probability},{self.words[best]}" if best >= 0 else ",,,,"
            for best, probability in zip(
                inference.topic_id.tolist(), inference.probability.tolist(), strict=True
            )
        ]
        columns: list[Sequence[str]] = [ids, topics, inference.status]
        for name in self.added:
            columns.append(_cells(_column(inference, name)))
        if "text" in self.include:
            columns.append(_cells(map(Document.as_text, documents)))
        if "gamma" in self.include:
            columns.append(_lines(inference.gamma.tolist()))
        for name in self.kept.names:
            columns.append(_cells((document.fields or {}).get(name) for document in documents))
        return "".join([",".join(row) + "\r\n" for row in zip(*columns, strict=True)]).encode()

    def failure(self, code: str, detail: str) -> bytes:
        # Wider than the table, so that a strict reader refuses the file and a person sees why.
        padding = [""] * (len(self.columns) + len(self.kept.names) - 1)
        return _csv([spreadsheet_safe(f"ERROR ({code}): {detail}"), *padding, "incomplete"])


def spreadsheet_safe(cell: str) -> str:
    """The cell, with an apostrophe before whatever a spreadsheet would take for a formula."""
    if cell[:1].isalnum() and ";" not in cell:
        return cell
    return _FORMULA_START.sub("'", cell)


def table_as_csv(rows: Iterable[Iterable[object]]) -> bytes:
    # The byte order mark makes Excel read UTF-8.
    return "".join(["\ufeff", *(f"{line}\r\n" for line in _lines(map(_cell, row) for row in rows))]).encode()


def _cells(values: Iterable[object]) -> list[str]:
    return _lines([] if value is None or value == "" else [_cell(value)] for value in values)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    return spreadsheet_safe(value) if isinstance(value, str) else value


def _lines(rows: Iterable[Iterable[object]]) -> list[str]:
    """Each row as CSV, without its line ending."""
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append)).writerows(rows)
    return [line[:-2] for line in lines]


def _csv(row: Iterable[object]) -> bytes:
    return f"{_lines([row])[0]}\r\n".encode()
