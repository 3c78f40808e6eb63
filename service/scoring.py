"""Scoring a whole file into CSV or JSON Lines, for the API and the command line alike."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, Literal

from pydantic_core import to_json

from lda_engine import DEFAULT_LIMITS, Document, Inference, LDAError, Limits, Model, in_batches
from service.errors import SETTING_NAMES, InvalidRequestError

OutputFormat = Literal["csv", "jsonl"]
Extra = Literal["text", "gamma", "confidence", "n_tokens", "n_known"]

MEDIA_TYPES: dict[OutputFormat, str] = {"csv": "text/csv; charset=utf-8", "jsonl": "application/x-ndjson"}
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
            inference = model.infer(batch, min_confidence=min_confidence, limits=limits)
            if on_batch:
                on_batch(inference)
            yield (b"" if n_scored else mark + output.header()) + output.batch(batch, inference)
            n_scored += len(batch)
    except Exception as error:
        if n_scored:
            code, cause = (
                (error.code, error.worded(SETTING_NAMES))
                if isinstance(error, LDAError)
                else ("internal_error", "")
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


class _Scores:
    """A scored file's own columns: the model's answers, their topics' top words, and what was asked for."""

    def __init__(self, model: Model, include: Collection[Extra]) -> None:
        self._include = include
        self._left_out = {"n_tokens", "n_known"}.difference(include)
        self.top_words: list[Any] = [[each.word for each in t.words] for t in model.topics(N_TOP_WORDS)]
        self.names = list(self.columns([], model.infer([])))

    def columns(self, documents: Sequence[Document], inference: Inference) -> dict[str, list[Any]]:
        answers, columns = inference.to_dict(), {}
        for name, values in answers.items():
            if name not in self._left_out:
                columns[name] = values
            if name == "probability":
                columns["top_words"] = [None if k is None else self.top_words[k] for k in answers["topic_id"]]
        if "text" in self._include:
            columns["text"] = [document.as_text() for document in documents]
        if "gamma" in self._include:
            columns["gamma"] = inference.gamma.tolist()
        return columns


class JsonLines:
    def __init__(self, model: Model, include: Collection[Extra]) -> None:
        self.scores = _Scores(model, include)
        self.kept = _KeptColumns([*self.scores.names, "error"])

    def header(self) -> bytes:
        return b""

    def batch(self, documents: Sequence[Document], inference: Inference) -> bytes:
        columns, lines = self.scores.columns(documents, inference), []
        for document, row in zip(documents, zip(*columns.values(), strict=True), strict=True):
            kept = {self.kept.names[name]: value for name, value in (document.fields or {}).items()}
            lines.append(to_json(dict(zip(columns, row, strict=True)) | kept) + b"\n")
        return b"".join(lines)

    def failure(self, code: str, detail: str) -> bytes:
        return to_json({"error": {"code": code, "detail": detail}}) + b"\n"


class Csv:
    def __init__(self, model: Model, include: Collection[Extra]) -> None:
        self.scores = _Scores(model, include)
        self.scores.top_words = list(map(", ".join, self.scores.top_words))
        gamma = [f"gamma_{k}" for k in range(model.n_topics)] if "gamma" in include else []
        self.names = [name for name in self.scores.names if name != "gamma"] + gamma
        self.kept = _KeptColumns(self.names)

    def header(self) -> bytes:
        return _csv([[*self.names, *map(spreadsheet_safe, self.kept.names.values())]])

    def batch(self, documents: Sequence[Document], inference: Inference) -> bytes:
        scores = self.scores.columns(documents, inference)
        gamma = zip(*scores.pop("gamma", ()), strict=True)
        kept = ([(document.fields or {}).get(name) for document in documents] for name in self.kept.names)
        return _csv(zip(*map(_cells, scores.values()), *gamma, *map(_cells, kept), strict=True))

    def failure(self, code: str, detail: str) -> bytes:
        # Wider than the table, so that a strict reader refuses the file and a person sees why.
        padding = [""] * (len(self.names) + len(self.kept.names) - 1)
        return _csv([[spreadsheet_safe(f"ERROR ({code}): {detail}"), *padding, "incomplete"]])


def spreadsheet_safe(cell: str) -> str:
    """The cell, with an apostrophe before whatever a spreadsheet would take for a formula."""
    if cell[:1].isalnum() and ";" not in cell:
        return cell
    return _FORMULA_START.sub("'", cell)


def table_as_csv(rows: Iterable[Iterable[object]]) -> bytes:
    # The byte order mark makes Excel read UTF-8.
    return codecs.BOM_UTF8 + _csv(map(_cells, rows))


def _cells(values: Iterable[object]) -> list[object]:
    return [
        spreadsheet_safe(one) if isinstance(one, str) else str(one).lower() if isinstance(one, bool) else one
        for one in values
    ]


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
