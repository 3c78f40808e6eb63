"""JSON and JSON Lines: where in the file the records lie."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from lda_engine.errors import UnreadableFileError
from lda_engine.readers.columns import TEXT_NAMES, choose_sheet, plain_name, reads_like_prose
from lda_engine.readers.json_cursor import DECODER, JsonCursor
from lda_engine.readers.options import AmbiguousFileError
from lda_engine.readers.records import record_table
from lda_engine.readers.report import ReadReport
from lda_engine.readers.source import Source
from lda_engine.readers.table import SAMPLE_ROWS, Tables

_USUAL_LIST_NAMES = ("documents", "data", "records", "items", "results", "rows", "texts")
_OBJECT_A_LINE = re.compile(r"\s*\{[^\n]*\}[ \t]*\n\s*\S")
_ONE_VALUE_OVER_LINES = re.compile(r"\s*(\[\s*\{|[\[{][ \t]*\n)")
STARTS_LIKE_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*"[^\n]*?"\s*[,\]]')


def read_json(source: Source) -> Tables:
    # Each of the two formats is often saved under the other's extension.
    return _read(source, is_lines=bool(_OBJECT_A_LINE.match(source.preview)))


def read_json_lines(source: Source) -> Tables:
    return _read(source, is_lines=not _ONE_VALUE_OVER_LINES.match(source.preview))


def _read(source: Source, *, is_lines: bool) -> Tables:
    read = _line_values if is_lines else _values
    values = read(source)
    sample = list(islice(values, SAMPLE_ROWS))
    late = _late_fields(sample, read(replace(source, report=ReadReport())), source)
    yield record_table([*sample, late], lambda _: chain(sample, values), source.options)


def _late_fields(sample: list[Any], records: Iterator[Any], source: Source) -> dict[str, None]:
    """The fields asked for that occur only past the sample, as a category does where few records have one."""
    seen = {plain_name(name) for record in sample if isinstance(record, dict) for name in record}
    asked = [name for name in source.options.column_names if not re.search("[,.*]", name)]
    missing = set(map(plain_name, asked)) - seen
    late: dict[str, None] = {}
    for record in records if missing else ():
        if isinstance(record, dict):
            late |= dict.fromkeys(name for name in record if plain_name(name) in missing)
            if not (missing := missing.difference(map(plain_name, late))):
                break
    return late


def _line_values(source: Source) -> Iterator[Any]:
    for number, line in enumerate(source.lines(), 1):
        try:
            if not line.isspace():
                yield DECODER.decode(line.lstrip("\ufeff"))
        except json.JSONDecodeError as error:
            raise UnreadableFileError(
                f"Line {number} is not valid JSON ({error.msg}, column {error.colno}). "
                "Each line must hold one whole record."
            ) from None


def _values(source: Source) -> Iterator[Any]:
    path = _list_path(source)
    with source.open_text() as text:
        cursor = JsonCursor(text, source)
        while start := cursor.peek():
            if start == "[":
                yield from cursor.items()
            elif path is None or start != "{":
                yield from _records_of(cursor.value())
            else:
                for found, items in cursor.leaves():
                    yield from items if found == path and isinstance(items, Iterator) else ()


def _list_path(source: Source) -> str | None:
    """The path of the list that holds the documents, if the file is an object with such a list."""
    options, wanted = source.options, source.options.sheet
    content_names = (*map(plain_name, options.text_names or ["text"]), "tokens", "counts")
    firsts: dict[str, Any] = {}
    has_columns = has_text = False
    with source.open_text() as text:
        if (cursor := JsonCursor(text, source)).peek() != "{":
            return None
        for path, value in cursor.leaves():
            if isinstance(value, Iterator) and path == (wanted or "documents"):
                return choose_sheet([*firsts, path], [path], source)
            if isinstance(value, str | Iterator) and plain_name(path) in content_names and not wanted:
                return None
            if isinstance(value, Iterator) and _may_be_document(path, first := next(value, None)):
                firsts[path] = first
            has_columns |= path in ("columns", options.category_column)
            has_text |= isinstance(value, str) and plain_name(path) in TEXT_NAMES and reads_like_prose(value)
    outer = [path for path in firsts if "." not in path] or list(firsts)
    if not (outer or wanted):
        return None
    usual = [path for path in outer if plain_name(path) in _USUAL_LIST_NAMES]
    path = choose_sheet(list(firsts), usual or outer, source)
    if has_columns and not isinstance(firsts[path], dict):
        return None
    # Rows of a table would pass for lists of tokens, and a document's replies for the documents.
    if not wanted and (isinstance(firsts[path], list) or (has_text and "." in path)):
        raise AmbiguousFileError(
            f"If each item of {path!r} is a document, set `sheet` to {path!r}. "
            "If not, save the file as a list of objects with named fields."
        )
    return path


def _may_be_document(path: str, item: Any) -> bool:
    """A list of plain values such as tags, or a deep one with no text, is more likely a document's field."""
    if not isinstance(item, dict):
        return item is not None and plain_name(path.rpartition(".")[2]) in _USUAL_LIST_NAMES
    return "." not in path or any(plain_name(k) in TEXT_NAMES or reads_like_prose(str(item[k])) for k in item)


def _records_of(value: Any) -> list[Any]:
    """The rows of a table in one of the objects that pandas writes, or else the one record."""
    if not isinstance(value, dict) or not value or "counts" in value or isinstance(value.get("tokens"), list):
        return [value]
    first, *others = parts = list(value.values())
    if isinstance(value.get("columns"), list) and (rows := value.get("data") or value.get("rows")):
        return [dict(zip(map(str, value["columns"]), row, strict=True)) for row in rows]
    if others and all(isinstance(part, list) and len(part) == len(first) for part in parts):
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if all(isinstance(part, dict) and part.keys() == first.keys() for part in parts):
        if not others and all(isinstance(each, dict) for each in first.values()):
            return records if len(records := _records_of(first)) > 1 else [value]
        if not TEXT_NAMES.isdisjoint(map(plain_name, value)) or all(map(str.isdigit, first)):
            return [{name: value[name][key] for name in value} for key in first]
        if others:
            return [{"id": key} | record for key, record in value.items()]
    return [{"id": key, "text": value[key]} for key in value] if all(map(str.isdigit, value)) else [value]
