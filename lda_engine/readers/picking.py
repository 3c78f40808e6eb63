"""The one step from a table's rows to documents, whatever format they came from."""

import ast
import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from lda_engine.documents import Document, as_document
from lda_engine.errors import InvalidDocumentError, LDAError, UnreadableFileError
from lda_engine.readers.categories import CategoryColumn
from lda_engine.readers.choosing import choose_columns
from lda_engine.readers.columns import COUNTS_CURE, TEXT_NAMES, cell_text, plain_name, reads_like_prose
from lda_engine.readers.options import FileFormat
from lda_engine.readers.records import field_of
from lda_engine.readers.source import PLACEHOLDER, Source, mended
from lda_engine.readers.table import Table

_NO_ABSTRACT = "[No abstract available]"  # Scopus' way to leave the cell blank
_STRING = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
# As Python, NumPy, JSON and R print a list of strings.
_PRINTED_LIST = re.compile(rf"(?:\[|c\()\s*(?:u?(?:{_STRING.pattern}),?\s*)*+[\])]")
_PRINTED_COUNTS = re.compile(
    rf"\[(?:\((?:\d+|{_STRING.pattern}), [\d.]+\),? ?)++\]"
    rf"|(?:Counter\()?\{{(?:(?:\d+|{_STRING.pattern}): ?[\d.]+,? ?)++\}}\)?"
)


def pick_documents(table: Table, source: Source, file_format: FileFormat | None) -> Iterator[Document]:
    picker = _Picker(table, source)
    columns, report, titles = picker.columns, source.report, table.titles()
    has_ids = columns.id is not None and bool(table.names[columns.id])
    texts = [titles[at] for at in columns.texts if titles]
    report.note_columns(file_format, texts, None if columns.id is None else titles[columns.id])
    for number, row in table.rows(columns):
        is_document = number != PLACEHOLDER
        report.n_documents += is_document
        try:
            yield picker.document(row, source.stand_in_id(number) if is_document and not has_ids else None)
        except LDAError as error:
            raise type(error)(f"Record {number}: {error.detail}") from None
    picker.category_column.check()


class _Picker:
    def __init__(self, table: Table, source: Source) -> None:
        self._table, self._options, self._limits = table, source.options, source.limits
        self.columns = columns = choose_columns(table, source.options)
        self.category_column = CategoryColumn(source.options)
        self._kept = _field_names(table.names, columns.kept)
        self._sampled = {*map(plain_name, [*table.names, *table.content_names, "id", ""])}
        self._has_printed_lists = len(columns.texts) == 1 and _holds_printed_lists(table, columns.texts[0])

    def document(self, row: Any, stand_in: str | None) -> Document:
        """`stand_in` is the id to use if the row has none."""
        columns, is_record = self.columns, self._table.has_records
        if is_record and not isinstance(row, dict):
            content = {"tokens": row} if isinstance(row, list) else {"text": _text(row)}
            return as_document({"id": stand_in, **content}, self._limits)
        id = row.get("id") if is_record else None  # which may first occur past the sample
        if columns.id is not None:
            id = self._cell(row, columns.id)
        parts = self._content(row)
        if columns.category is not None:
            value = _listed(self._cell(row, columns.category))
            names = [*map(_text, value)] if isinstance(value, list) else [_text(value)]
            parts["category"] = self.category_column.categories(names)
        if self._kept or (is_record and "*" in self._options.keep_columns):
            parts["fields"] = self._fields(row)
        return as_document(Document(_id(id) or stand_in, **parts), self._limits)

    def _cell(self, row: Any, at: int) -> Any:
        return field_of(row, self._table.names[at]) if self._table.has_records else row[at]

    def _content(self, row: Any) -> dict[str, Any]:
        table, texts = self._table, self.columns.texts
        if len(texts) > 1:
            parts = (_text(self._cell(row, at)) for at in texts)
            return {"text": "\n".join(part for part in parts if part and part != _NO_ABSTRACT)}
        name, value = self._content_field(row) if table.has_records else ("", row[texts[0]])
        value = _listed(value) if self._has_printed_lists else value
        if isinstance(value, dict) and (plain_name(name) == "counts" or self._options.text_names):
            return {"counts": value}
        is_words = isinstance(value, list) and not any(isinstance(item, dict) for item in value)
        if is_words and (plain_name(name) == "tokens" or not any(map(reads_like_prose, map(str, value)))):
            return {"tokens": value}
        return {"text": _text(value)}

    def _content_field(self, record: dict[str, Any]) -> tuple[str, Any]:
        contents = self._table.content_names or [self._table.names[at] for at in self.columns.texts]
        for name in contents:
            if (value := field_of(record, name)) is not None:
                return name, value
        if not self._options.text_names and not any(name in record for name in contents):
            for name, value in record.items():
                if plain_name(name) in TEXT_NAMES and isinstance(value, str):
                    raise InvalidDocumentError(
                        f"It has no {contents[0]!r}, but has {name!r}. "
                        "Use one name throughout, or set `text_column` to the one to read."
                    )
        return "", ""

    def _fields(self, row: Any) -> dict[str, Any]:
        fields = {name: self._cell(row, at) for name, at in self._kept.items()}
        if self._table.has_records and "*" in self._options.keep_columns:
            fields |= {key: row[key] for key in row if plain_name(key) not in self._sampled}
        if isinstance(fields.get("fields"), dict | None):  # the API's form holds them in one object
            fields |= fields.pop("fields", None) or {}
        return {name: _kept(value) for name, value in fields.items()}


def _holds_printed_lists(table: Table, at: int) -> bool:
    """As a data frame's column of tokens does, once it is saved as text."""
    cells = [cell for each in table.filled(at) if (cell := each.strip()) != "[]"]
    if cells and all(map(_PRINTED_COUNTS.fullmatch, cells)):
        raise UnreadableFileError(f"The text is printed word counts. {COUNTS_CURE}.")
    return bool(cells) and all(map(_PRINTED_LIST.fullmatch, cells))


def _listed(value: Any) -> Any:
    """A printed list as a list, and anything else as it is."""
    is_printed = isinstance(value, str) and _PRINTED_LIST.fullmatch(value.strip())
    return [*map(_unquoted, _STRING.findall(value))] if is_printed else value


def _unquoted(string: str) -> str:
    for parse in (json.loads, ast.literal_eval) if "\\" in string else ():
        with suppress(ValueError, SyntaxError):
            return str(parse(string))
    return string[1:-1]


def _field_names(names: Sequence[str], kept: Sequence[int]) -> dict[str, int]:
    """A column with no name of its own goes by its number."""
    positions: dict[str, int] = {}
    for at in kept:
        name = names[at].strip() or str(at + 1)
        positions[f"{name} ({at + 1})" if name in positions else name] = at
    return positions


def _unwrapped(value: Any) -> Any:
    """MongoDB exports an id or a date as an object."""
    is_wrapped = isinstance(value, dict) and list(value) in (["$date"], ["$oid"])
    return next(iter(value.values())) if is_wrapped else value


def _kept(value: object) -> object:
    if isinstance(value := _unwrapped(value), dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return mended(cell_text(value)).strip() or None


def _id(value: object) -> str:
    if isinstance(value := _unwrapped(value), dict | list):
        raise InvalidDocumentError("The id is not a string or a number. Set `id_column` to another field.")
    return cell_text(value).strip()


def _text(value: object) -> str:
    if isinstance(value, str):
        return mended(value).replace("\r\n", "\n").strip()
    if isinstance(value, list):
        # Chat programs split a message around its links and styles.
        if any(isinstance(item, dict) and "text" in item for item in value):
            return " ".join(_text(item.get("text") if isinstance(item, dict) else item) for item in value)
        return "\n".join(filter(None, map(_text, value)))
    if isinstance(value, dict):
        raise InvalidDocumentError("An object stands where text should. Name a field of it, as `post.text`.")
    try:
        return _text(value.decode() if isinstance(value, bytes) else cell_text(value))
    except UnicodeDecodeError as error:
        raise UnreadableFileError(
            f"The text is not UTF-8 at byte {error.start + 1}. Mend the row, or write the file in UTF-8."
        ) from None
