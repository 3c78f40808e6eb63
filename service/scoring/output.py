"""Scores as CSV and as JSON Lines."""

import csv
import io
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal

from pydantic_core import to_json

from lda_engine import Document, Inference, Model
from service.scoring.spreadsheets import spreadsheet_safe

OutputFormat = Literal["csv", "jsonl"]
Extra = Literal["text", "gamma"]

MEDIA_TYPES: dict[OutputFormat, str] = {"csv": "text/csv; charset=utf-8", "jsonl": "application/x-ndjson"}
COLUMNS = ("id", "topic_id", "topic_key", "label", "probability", "top_words", "status")
N_TOP_WORDS = 10


class JsonLines:
    def __init__(self, model: Model, include: Collection[Extra]) -> None:
        self.include = include
        self.topics: list[tuple[Any, ...]] = [
            (topic.topic_id, topic.topic_key, topic.label, [entry.word for entry in topic.words])
            for topic in model.topics(N_TOP_WORDS)
        ]

    def header(self) -> bytes:
        return b""

    def batch(self, documents: Sequence[Document], inference: Inference) -> bytes:
        records = [
            dict(zip(COLUMNS, row, strict=True)) for row in _rows(inference.ids, inference, self.topics)
        ]
        if "text" in self.include:
            for record, document in zip(records, documents, strict=True):
                record["text"] = _text(document)
        if "gamma" in self.include:
            for record, gamma in zip(records, inference.gamma.tolist(), strict=True):
                record["gamma"] = gamma
        return b"".join(to_json(record) + b"\n" for record in records)

    def failure(self, code: str, detail: str) -> bytes:
        return to_json({"error": {"code": code, "detail": detail}}) + b"\n"


class Csv:
    def __init__(self, model: Model, include: Collection[Extra]) -> None:
        self.include = include
        self.topics: list[tuple[Any, ...]] = [
            (
                topic.topic_id,
                spreadsheet_safe(topic.topic_key),
                spreadsheet_safe(topic.label),
                spreadsheet_safe(", ".join(entry.word for entry in topic.words)),
            )
            for topic in model.topics(N_TOP_WORDS)
        ]

    def header(self) -> bytes:
        text = ["text"] if "text" in self.include else []
        gamma = [f"gamma_{k}" for k in range(len(self.topics))] if "gamma" in self.include else []
        return _csv([[*COLUMNS, *text, *gamma]])

    def batch(self, documents: Sequence[Document], inference: Inference) -> bytes:
        rows = _rows([id and spreadsheet_safe(id) for id in inference.ids], inference, self.topics)
        if "text" in self.include:
            for row, document in zip(rows, documents, strict=True):
                row.append(spreadsheet_safe(_text(document)))
        if "gamma" in self.include:
            for row, gamma in zip(rows, inference.gamma.tolist(), strict=True):
                row += gamma
        return _csv(rows)

    def failure(self, code: str, detail: str) -> bytes:
        # Wider than the table, so that a strict reader refuses the file and a person sees why.
        padding = [""] * self.header().count(b",")
        return _csv([[spreadsheet_safe(f"ERROR ({code}): {detail}"), *padding, "incomplete"]])


def _rows(
    ids: Sequence[str | None], inference: Inference, topics: Sequence[tuple[Any, ...]]
) -> list[list[Any]]:
    rows: list[list[Any]] = []
    columns = ids, inference.topic_id.tolist(), inference.probability.tolist(), inference.status
    for id, best, probability, status in zip(*columns, strict=True):
        if best < 0:
            rows.append([id, None, None, None, None, None, status])
        else:
            topic_id, key, label, words = topics[best]
            rows.append([id, topic_id, key, label, probability, words, status])
    return rows


def _text(document: Document) -> str:
    if document.text is not None:
        return document.text
    if document.tokens is not None:
        return " ".join(document.tokens)
    return " ".join(f"{word}:{count}" for word, count in (document.counts or {}).items())


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
