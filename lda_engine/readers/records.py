"""Records with named fields into documents, for JSON, JSON Lines and Parquet alike."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from lda_engine.documents import Document, as_document
from lda_engine.errors import InvalidDocumentError, LDAError
from lda_engine.readers.columns import (
    DOCUMENT_FIELDS,
    SAMPLE_ROWS,
    TEXT_NAMES,
    cell_text,
    choose_columns,
    plain_name,
    reads_like_prose,
)
from lda_engine.readers.source import Source

MAX_FIELDS = 1000
_LIST_OF_OBJECTS = "Save the file as a list of objects, one a document"


class Fields(NamedTuple):
    contents: Sequence[str]
    """The fields that may hold a record's words, in order of preference."""
    id: str | None


def choose_fields(sample: Sequence[dict[str, Any]], source: Source) -> Fields:
    spellings: dict[str, str] = {}
    for record in sample:
        for name in record:
            spellings.setdefault(plain_name(name), name)
    names = list(spellings.values())[:MAX_FIELDS]
    rows = [[_as_cell(record.get(name)) for name in names] for record in sample]
    options = source.options
    # Documents in the API's form may mix text, tokens and counts in one file.
    own = [spellings[field] for field in DOCUMENT_FIELDS if _holds(sample, spellings.get(field), field)]
    is_api_form = bool(own) and not options.text_column
    text_at, id_at = choose_columns(
        names, rows, options.model_copy(update={"text_column": own[0]}) if is_api_form else options
    )
    contents = (
        [*own, *(field for field in DOCUMENT_FIELDS if field not in spellings)]
        if is_api_form
        else [names[text_at]]
    )
    return Fields(contents, None if id_at is None else names[id_at])


def read_records(records: Iterator[Any], source: Source, fields: Fields | None = None) -> Iterator[Document]:
    """Documents from strings, lists of tokens and objects."""
    sample = list(islice(records, SAMPLE_ROWS))
    if fields is None:
        objects = [record for record in sample if isinstance(record, dict) and record]
        fields = choose_fields(objects, source) if objects else Fields(DOCUMENT_FIELDS, None)
    for position, record in enumerate(chain(sample, records), 1):
        stand_in = None if fields.id else f"{source.id_prefix}{position}"
        try:
            if isinstance(record, dict):
                document = _from_object(record, _id(record, fields) or stand_in, fields, source)
            elif isinstance(record, list):
                document = Document(stand_in, tokens=record)
            else:
                document = Document(stand_in, _text(record))
            yield as_document(document, source.limits)
        except LDAError as error:
            raise type(error)(f"Record {position}: {error.detail}") from None


def _id(record: dict[str, Any], fields: Fields) -> str:
    id = _field(record, fields.id or "id")
    if isinstance(id, dict) and list(id) == ["$oid"]:
        id = id["$oid"]  # as MongoDB exports it
    if isinstance(id, dict | list):
        raise InvalidDocumentError(
            f"The id is not a string or a number. {_LIST_OF_OBJECTS}, or set `id_column`."
        )
    return cell_text(id).strip()


def _from_object(record: dict[str, Any], id: str | None, fields: Fields, source: Source) -> Document:
    for name in fields.contents:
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
    if not source.options.text_column and not any(name in record for name in fields.contents):
        for name, value in record.items():
            if plain_name(name) in TEXT_NAMES and isinstance(value, str):
                raise InvalidDocumentError(
                    f"It has no {fields.contents[0]!r}, but has {name!r}. "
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


def _holds(sample: Sequence[dict[str, Any]], name: str | None, field: str) -> bool:
    """Whether `name` holds what the API's `field` does: "tokens" may just as well be a number."""
    kind = {"text": str, "tokens": list, "counts": dict}[field]
    return name is not None and any(isinstance(record.get(name), kind) for record in sample)


def _as_cell(value: Any) -> str:
    return "" if isinstance(value, dict | list) else cell_text(value)
