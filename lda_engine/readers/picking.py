"""The one step from a table's rows to documents, whatever format they came from."""

import ast
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lda_engine.documents import Document, as_document
from lda_engine.errors import InvalidDocumentError, LDAError, UnreadableFileError
from lda_engine.readers.columns import (
    COUNTS_CURE,
    TEXT_NAMES,
    Columns,
    Table,
    cell_text,
    choose_columns,
    column_titles,
    field_of,
    plain_name,
    reads_like_prose,
)
from lda_engine.readers.options import FileFormat
from lda_engine.readers.source import PLACEHOLDER, Source

_LIST_OF_OBJECTS = "Save the file as a list of objects, one a document"
_NO_ABSTRACT = "[No abstract available]"  # Scopus' way to leave the cell blank
_STRING = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
# As Python, NumPy, JSON and R print a list of strings.
_PRINTED_LIST = re.compile(rf"(?:\[|c\()\s*(?:u?(?:{_STRING.pattern}),?\s*)*+[\])]")
_PRINTED_COUNTS = re.compile(
    rf"\[(?:\((?:\d+|{_STRING.pattern}), [\d.]+\),? ?)++\]"
    rf"|(?:Counter\()?\{{(?:(?:\d+|{_STRING.pattern}): ?[\d.]+,? ?)++\}}\)?"
)
_Picker = Callable[[Any, str | None], Document]
"""Makes a document of a row, given the id to use if it has none."""


def pick_documents(table: Table, source: Source, file_format: FileFormat | None) -> Iterator[Document]:
    columns = choose_columns(table, source.options)
    has_ids = columns.id is not None and bool(table.names[columns.id])
    pick = (_record_picker if table.has_records else _cell_picker)(table, columns, source)
    if len(columns.texts) == 1 and _holds_printed_lists(table, columns.texts[0]):
        pick = _with_tokens(pick, source)
    report, titles = source.report, column_titles(table.names)
    texts = [titles[at] for at in columns.texts if titles]
    report.note_columns(file_format, texts, None if columns.id is None else titles[columns.id])
    for number, row in table.rows(columns):
        is_document = number != PLACEHOLDER
        report.n_documents += is_document
        try:
            yield pick(row, source.stand_in_id(number) if is_document and not has_ids else None)
        except LDAError as error:
            raise type(error)(f"Record {number}: {error.detail}") from None


def _holds_printed_lists(table: Table, at: int) -> bool:
    """As a data frame's column of tokens does, once it is saved as text."""
    cells = [cell for row in table.sample if at < len(row) and (cell := row[at].strip()) not in ("", "[]")]
    if cells and all(map(_PRINTED_COUNTS.fullmatch, cells)):
        raise UnreadableFileError(f"The text is printed word counts. {COUNTS_CURE}.")
    return bool(cells) and all(map(_PRINTED_LIST.fullmatch, cells))


def _with_tokens(pick: _Picker, source: Source) -> _Picker:
    def pick_tokens(row: Any, stand_in: str | None) -> Document:
        document = pick(row, stand_in)
        if not document.text or not _PRINTED_LIST.fullmatch(document.text):
            return document
        items = [_unquoted(item) for item in _STRING.findall(document.text)]
        if any(map(reads_like_prose, items)):
            return as_document(replace(document, text="\n".join(items)), source.limits)
        return as_document(replace(document, text=None, tokens=items), source.limits)

    return pick_tokens


def _unquoted(string: str) -> str:
    if "\\" not in string:
        return string[1:-1]
    with suppress(ValueError):
        return str(json.loads(string))
    with suppress(SyntaxError):
        return str(ast.literal_eval(string))
    return string[1:-1]


def _cell_picker(table: Table, columns: Columns, source: Source) -> _Picker:
    (text_at, *more_texts), id_at, category_at, _ = columns
    kept = _field_names(table.names, columns.kept).items()

    def pick(row: Sequence[str], stand_in: str | None) -> Document:
        id = stand_in if id_at is None else row[id_at].strip() or None
        text = _joined(row[at] for at in columns.texts) if more_texts else row[text_at].strip()
        if category_at is None and not kept:
            return Document(id, text)
        category = None if category_at is None else row[category_at]
        fields = {name: row[at].strip() or None for name, at in kept}
        return as_document(Document(id, text, category=category, fields=fields), source.limits)

    return pick


def _record_picker(table: Table, columns: Columns, source: Source) -> _Picker:
    names = table.names
    id_name = "id" if columns.id is None else names[columns.id]
    contents = table.content_names or [names[at] for at in columns.texts]
    kept = _field_names(names, columns.kept).items()
    keeps_all = "*" in source.options.keep_columns
    sampled = {*map(plain_name, [*names, *contents, id_name])}

    def pick(row: Any, stand_in: str | None) -> Document:
        if not isinstance(row, dict):
            content = {"tokens": row} if isinstance(row, list) else {"text": _text(row)}
            return as_document({"id": stand_in, **content}, source.limits)
        document: dict[str, Any] = {"id": _id(row, id_name) or stand_in}
        if len(columns.texts) > 1:
            document["text"] = _joined(_paragraphs(row, name) for name in contents)
        else:
            document |= _content(row, contents, source)
        if columns.category is not None:
            category = field_of(row, names[columns.category])
            document["category"] = category if isinstance(category, dict | list) else cell_text(category)
        if kept or keeps_all:
            fields = {name: field_of(row, names[at]) for name, at in kept}
            if keeps_all:
                fields |= {
                    name: row[name] for name in row if name.strip() and plain_name(name) not in sampled
                }
            # The API's form holds them in one object.
            if isinstance(fields.get("fields"), dict | None):
                fields |= fields.pop("fields", None) or {}
            document["fields"] = {name: _kept(value) for name, value in fields.items()}
        return as_document(document, source.limits)

    return pick


def _field_names(names: Sequence[str], kept: Sequence[int]) -> dict[str, int]:
    """A column with no name of its own goes by its number."""
    positions: dict[str, int] = {}
    for at in kept:
        name = names[at].strip() or str(at + 1)
        positions[f"{name} ({at + 1})" if name in positions else name] = at
    return positions


def _kept(value: object) -> object:
    if isinstance(value, dict) and list(value) in (["$date"], ["$oid"]):
        (value,) = value.values()  # as MongoDB exports them
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return cell_text(value).strip() or None


def _joined(texts: Iterable[str]) -> str:
    return "\n".join(text for text in map(str.strip, texts) if text and text != _NO_ABSTRACT)


def _paragraphs(record: dict[str, Any], name: str) -> str:
    value = field_of(record, name)
    parts = value if isinstance(value, list) else [value]
    if any(isinstance(part, dict | list) for part in parts):
        raise InvalidDocumentError(f"{name!r} holds an object, not text. Leave it out of `text_columns`.")
    return _joined(map(_text, parts))


def _id(record: dict[str, Any], name: str) -> str:
    id = field_of(record, name)
    if isinstance(id, dict) and list(id) == ["$oid"]:
        id = id["$oid"]  # as MongoDB exports it
    if isinstance(id, dict | list):
        raise InvalidDocumentError(
            f"The id is not a string or a number. {_LIST_OF_OBJECTS}, or set `id_column`."
        )
    return cell_text(id).strip()


def _content(record: dict[str, Any], contents: Sequence[str], source: Source) -> dict[str, Any]:
    for name in contents:
        value = field_of(record, name)
        if isinstance(value, dict):
            if plain_name(name) != "counts" and not source.options.text_names:
                raise InvalidDocumentError(f"{name!r} holds an object, not text. {_LIST_OF_OBJECTS}.")
            return {"counts": value}
        if isinstance(value, list):
            # Chat programs split a message around its links and styles.
            if any(isinstance(item, dict) and "text" in item for item in value):
                pieces = (item.get("text") if isinstance(item, dict) else item for item in value)
                return {"text": " ".join(map(_text, pieces))}
            strings = all(isinstance(item, str) for item in value)
            paragraphs = strings and plain_name(name) != "tokens" and any(map(reads_like_prose, value))
            return {"text": "\n".join(value)} if paragraphs else {"tokens": value}
        if value is not None:
            return {"text": _text(value)}
    if not source.options.text_names and not any(name in record for name in contents):
        for name, value in record.items():
            if plain_name(name) in TEXT_NAMES and isinstance(value, str):
                raise InvalidDocumentError(
                    f"It has no {contents[0]!r}, but has {name!r}. "
                    "Use one name throughout, or set `text_column` to the one to read."
                )
    return {"text": ""}


def _text(value: object) -> str:
    if isinstance(value, bytes):
        try:
            value = value.decode()
        except UnicodeDecodeError as error:
            raise UnreadableFileError(
                f"The text is not UTF-8 at byte {error.start + 1}. Mend the row, or write the file in UTF-8."
            ) from None
    return cell_text(value).replace("\r\n", "\n").strip()
