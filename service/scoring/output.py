"""Scores as CSV and as JSON Lines."""

import csv
from collections.abc import Collection, Iterable, Iterator, Sequence
from types import SimpleNamespace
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
        records = [dict(zip(COLUMNS, row, strict=True)) for row in self._rows(inference)]
        if "text" in self.include:
            for record, document in zip(records, documents, strict=True):
                record["text"] = _text(document)
        if "gamma" in self.include:
            for record, gamma in zip(records, inference.gamma.tolist(), strict=True):
                record["gamma"] = gamma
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
        self.include, self.n_topics = include, model.n_topics
        topics = model.topics(N_TOP_WORDS)
        # A topic's cells are most of a row, so they are quoted once.
        self.names = _lines(
            [topic.topic_id, spreadsheet_safe(topic.topic_key), spreadsheet_safe(topic.label)]
            for topic in topics
        )
        self.words = _lines([spreadsheet_safe(", ".join(w.word for w in topic.words))] for topic in topics)

    def header(self) -> bytes:
        text = ["text"] if "text" in self.include else []
        gamma = [f"gamma_{k}" for k in range(self.n_topics)] if "gamma" in self.include else []
        return _csv([*COLUMNS, *text, *gamma])

    def batch(self, documents: Sequence[Document], inference: Inference) -> bytes:
        ids = _lines([spreadsheet_safe(id)] if id else [] for id in inference.ids)
        topics = [
            f"{self.names[best]},{probability},{self.words[best]}" if best >= 0 else ",,,,"
            for best, probability in zip(
                inference.topic_id.tolist(), inference.probability.tolist(), strict=True
            )
        ]
        columns: list[Sequence[str]] = [ids, topics, inference.status]
        if "text" in self.include:
            texts = map(_text, documents)
            columns.append(_lines([spreadsheet_safe(text)] if text else [] for text in texts))
        if "gamma" in self.include:
            columns.append(_lines(inference.gamma.tolist()))
        return "".join([",".join(row) + "\r\n" for row in zip(*columns, strict=True)]).encode()

    def failure(self, code: str, detail: str) -> bytes:
        # Wider than the table, so that a strict reader refuses the file and a person sees why.
        padding = [""] * self.header().count(b",")
        return _csv([spreadsheet_safe(f"ERROR ({code}): {detail}"), *padding, "incomplete"])


def _text(document: Document) -> str:
    if document.text is not None:
        return document.text
    if document.tokens is not None:
        return " ".join(document.tokens)
    return " ".join(f"{word}:{count}" for word, count in (document.counts or {}).items())


def _lines(rows: Iterable[Iterable[object]]) -> list[str]:
    """Each row as CSV, without its line ending."""
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append)).writerows(rows)
    return [line[:-2] for line in lines]


def _csv(row: Iterable[object]) -> bytes:
    return f"{_lines([row])[0]}\r\n".encode()
