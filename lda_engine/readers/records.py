"""Records with named fields into documents, for JSON, JSON Lines and Parquet alike."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from lda_engine.documents import Document, as_document
from lda_engine.errors import InvalidDocumentError, LDAError
from lda_engine.readers.columns import DOCUMENT_FIELDS, SAMPLE_ROWS, cell_text, choose_columns, plain_name
from lda_engine.readers.source import Source

MAX_FIELDS = 1000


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
    contents = [spellings.get(field, field) for field in DOCUMENT_FIELDS] if is_api_form else [names[text_at]]
    return Fields(contents, None if id_at is None else names[id_at])


def read_records(records: Iterator[Any], source: Source, fields: Fields | None = None) -> Iterator[Document]:
    """Documents from strings, lists of tokens and objects."""
    sample = list(islice(records, SAMPLE_ROWS))
    if fields is None:
        objects = [record for record in sample if isinstance(record, dict) and record]
        fields = choose_fields(objects, source) if objects else Fields(DOCUMENT_FIELDS, None)
    for position, record in enumerate(chain(sample, records), 1):
        try:
            id, content = _id_and_content(record, fields) if isinstance(record, dict) else ("", record)
            yield _document(id or (None if fields.id else str(position)), content, source)
        except LDAError as error:
            raise type(error)(f"Record {position}: {error.detail}") from None


def _id_and_content(record: dict[str, Any], fields: Fields) -> tuple[str, Any]:
    id = _field(record, fields.id or "id")
    if isinstance(id, dict) and len(id) == 1:
        (id,) = id.values()  # MongoDB exports {"$oid": "..."}.
    if isinstance(id, dict | list):
        raise InvalidDocumentError("The id is not a string or a number. Set `id_column` to another field.")
    contents = (_field(record, name) for name in fields.contents)
    return cell_text(id).strip(), next((value for value in contents if value is not None), None)


def _field(record: dict[str, Any], name: str) -> Any:
    if name in record:
        return record[name]
    wanted = plain_name(name)
    return next((value for key, value in record.items() if plain_name(key) == wanted), None)


def _document(id: str | None, content: Any, source: Source) -> Document:
    if isinstance(content, list | dict):
        return as_document(
            {"id": id, "tokens" if isinstance(content, list) else "counts": content}, source.limits
        )
    return as_document(Document(id, cell_text(content).replace("\r\n", "\n").strip()), source.limits)


def _holds(sample: Sequence[dict[str, Any]], name: str | None, field: str) -> bool:
    """Whether `name` holds what the API's `field` does: "tokens" may just as well be a number."""
    kind = {"text": str, "tokens": list, "counts": dict}[field]
    return name is not None and any(isinstance(record.get(name), kind) for record in sample)


def _as_cell(value: Any) -> str:
    return "" if isinstance(value, dict | list) else cell_text(value)
