"""The one step from a table's rows to documents, whatever format they came from."""

from collections.abc import Iterator, Sequence
from typing import Any

from lda_engine.documents import Document, as_document
from lda_engine.errors import InvalidDocumentError, LDAError
from lda_engine.readers.columns import (
    TEXT_NAMES,
    Table,
    cell_text,
    choose_columns,
    plain_name,
    reads_like_prose,
)
from lda_engine.readers.source import Source

_LIST_OF_OBJECTS = "Save the file as a list of objects, one a document"


def pick_documents(table: Table, source: Source) -> Iterator[Document]:
    text_at, id_at = columns = choose_columns(table, source.options)
    id_name = None if id_at is None else table.names[id_at]
    contents = table.content_names or table.names[text_at : text_at + 1]
    for number, row in table.rows(columns):
        stand_in = None if id_name else source.stand_in_id(number)
        if not table.has_records:
            yield Document(stand_in if id_at is None else row[id_at].strip() or None, row[text_at].strip())
            continue
        try:
            if isinstance(row, dict):
                document = _from_object(row, _id(row, id_name or "id") or stand_in, contents, source)
            elif isinstance(row, list):
                document = Document(stand_in, tokens=row)
            else:
                document = Document(stand_in, _text(row))
            yield as_document(document, source.limits)
        except LDAError as error:
            raise type(error)(f"Record {number}: {error.detail}") from None


def _id(record: dict[str, Any], name: str) -> str:
    id = _field(record, name)
    if isinstance(id, dict) and list(id) == ["$oid"]:
        id = id["$oid"]  # as MongoDB exports it
    if isinstance(id, dict | list):
        raise InvalidDocumentError(
            f"The id is not a string or a number. {_LIST_OF_OBJECTS}, or set `id_column`."
        )
    return cell_text(id).strip()


def _from_object(record: dict[str, Any], id: str | None, contents: Sequence[str], source: Source) -> Document:
    for name in contents:
        value = _field(record, name)
        if isinstance(value, dict):
            if plain_name(name) != "counts" and not source.options.text_column:
                raise InvalidDocumentError(f"{name!r} holds an object, not text. {_LIST_OF_OBJECTS}.")
            return Document(id, counts=value)
        if isinstance(value, list):
            strings = all(isinstance(item, str) for item in value)
            paragraphs = strings and plain_name(name) != "tokens" and any(map(reads_like_prose, value))
            return Document(id, "\n".join(value)) if paragraphs else Document(id, tokens=value)
        if value is not None:
            return Document(id, _text(value))
    if not source.options.text_column and not any(name in record for name in contents):
        for name, value in record.items():
            if plain_name(name) in TEXT_NAMES and isinstance(value, str):
                raise InvalidDocumentError(
                    f"It has no {contents[0]!r}, but has {name!r}. "
                    "Use one name throughout, or set `text_column` to the one to read."
                )
    return Document(id, "")


def _field(record: dict[str, Any], name: str) -> Any:
    if name in record:
        return record[name]
    wanted = plain_name(name)
    return next((value for key, value in record.items() if plain_name(key) == wanted), None)


def _text(value: object) -> str:
    return cell_text(value).replace("\r\n", "\n").strip()
