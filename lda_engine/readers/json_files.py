"""JSON and JSON Lines, a record at a time."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from lda_engine.documents import MAX_FIELDS
from lda_engine.errors import UnreadableFileError
from lda_engine.readers.columns import SAMPLE_ROWS, Tables, listing, plain_name, record_table
from lda_engine.readers.options import AmbiguousFileError, ReadOptions
from lda_engine.readers.report import ReadReport
from lda_engine.readers.source import Source

# Far deeper than any export, and well within Python's limit on recursion.
MAX_DEPTH = 100
# A chunk's events are all held at once, so this bounds the parser's memory.
CHUNK_LENGTH = 2**18
# In memory, an empty list or object takes as much as this many characters of short tokens.
_CONTAINER_LENGTH = 20
_SAMPLE_LENGTH = 5_000_000  # a sample is held whole, and parsed JSON takes up to fifty times its length
USUAL_LIST_NAMES = ("documents", "data", "records", "items", "results", "rows", "texts")

_OBJECT_A_LINE = re.compile(r"\s*\{[^\n]*\}[ \t]*\n\s*\S")
_ONE_VALUE_OVER_LINES = re.compile(r"\s*(\[\s*\{|[\[{][ \t]*\n)")
_STARTS_LIKE_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*"[^\n]*?"\s*[,\]]')
_ESCAPE = re.compile(
    r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(?P<half>u[dD][89a-fA-F]\w\w)|(?=.{0,4}\Z))", re.DOTALL
)
_LONGEST_ESCAPE = len(r"\ud83d\ude00")

Event = tuple[int, str, Any]
"""The depth of nesting at which a parser's event begins, its kind and its value."""


def looks_like_json(source: Source) -> bool:
    return bool(_STARTS_LIKE_JSON.match(source.preview))


def read_json(source: Source) -> Tables:
    # Each of the two formats is often saved under the other's extension.
    return _read(source, is_lines=bool(_OBJECT_A_LINE.match(source.preview)))


def read_json_lines(source: Source) -> Tables:
    return _read(source, is_lines=not _ONE_VALUE_OVER_LINES.match(source.preview))


def _read(source: Source, *, is_lines: bool) -> Tables:
    read = _line_values if is_lines else _list_values
    values = read(source)
    sample, length = [], 0
    for value in islice(values, SAMPLE_ROWS):
        sample.append(value)
        if (length := length + len(str(value))) > _SAMPLE_LENGTH:
            break
    late = _late_fields(sample, read(replace(source, report=ReadReport())), source.options)
    yield record_table([*sample, late], lambda _: chain(sample, values), source.options)


def _late_fields(sample: list[Any], records: Iterator[Any], options: ReadOptions) -> dict[str, None]:
    """The fields asked for that occur only past the sample, as a category does where few records have one."""
    seen = {plain_name(name) for record in sample if isinstance(record, dict) for name in record}
    lists = [each for each in (*options.text_columns, *options.keep_columns) if plain_name(each) not in seen]
    asked = [options.category_column or "", *chain.from_iterable(each.split(",") for each in lists)]
    missing = set(map(plain_name, asked)) - seen - {"", "*"}
    late: dict[str, None] = {}
    for record in records if missing else ():
        if isinstance(record, dict):
            late |= dict.fromkeys(name for name in record if plain_name(name) in missing)
            if not (missing := missing.difference(map(plain_name, late))):
                break
    return late


def _line_values(source: Source) -> Iterator[Any]:
    # Python's own writer leaves NaN for a missing value; strict=False lets a raw tab through.
    decode = json.JSONDecoder(strict=False).decode
    for number, line in enumerate(source.lines(), 1):
        if line.isspace():
            continue
        if _CONTAINER_LENGTH * (line.count("[") + line.count("{")) > source.max_record_length:
            raise source.too_long(f"Line {number}, with all its lists and objects,")
        try:
            yield decode(line.lstrip("\ufeff"))
        except RecursionError:
            raise UnreadableFileError(f"Line {number} is nested too deeply. Flatten its record.") from None
        except ValueError as error:
            cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise UnreadableFileError(
                f"Line {number} is not valid JSON ({cause}). Each line must hold one whole record."
            ) from None


def _list_values(source: Source) -> Iterator[Any]:
    """The items of the file's list, which is the whole file or lies under one key of an object."""
    start = source.preview.lstrip()[:1]
    if not start:
        return
    key = _list_key(source) if start == "{" else None
    item_depth = 2 if key is not None else int(start == "[")
    for item in _values_at(item_depth, source, key):
        # Rows of a table, as in {"columns": [...], "data": [[...]]}, would pass for lists of tokens.
        if isinstance(item, list) and key not in (None, "documents") and not source.options.sheet:
            raise AmbiguousFileError(
                f"{key!r} holds lists. If they are tokens, set `sheet` to {key!r}; "
                "if they are rows, save them as objects with named fields."
            )
        yield item


def _list_key(source: Source) -> str | None:
    """The key under which an object holds its documents, or None if the object is a document."""
    wanted = source.options.sheet
    content_names = (*map(plain_name, source.options.text_names or ["text"]), "tokens", "counts")
    lists: list[str] = []
    key = previous = ""
    for depth, kind, value in _events(source):
        if depth == 1 and kind == "map_key":
            key = value
        elif depth == 1 and kind == "start_array" and key == (wanted or "documents"):
            source.report.note_sheet(key, lists)
            return key
        elif (
            depth == 1
            and kind in ("string", "start_array")
            and plain_name(key) in content_names
            and not wanted
        ):
            return None
        # A list of plain values, such as tags, is more likely a field of one document.
        elif (
            depth == 2
            and previous == "start_array"
            and (kind == "start_map" or plain_name(key) in USUAL_LIST_NAMES)
        ):
            lists.append(key)
        previous = kind if depth == 1 else ""
    if wanted:
        raise UnreadableFileError(
            f"There is no list {wanted!r}. Set `sheet` to one of: {listing(lists)}.",
            choices={"sheet": lists[:MAX_FIELDS]},
        )
    candidates = [name for name in lists if plain_name(name) in USUAL_LIST_NAMES] or lists
    if len(candidates) > 1:
        raise AmbiguousFileError(
            f"Several lists could hold the documents. Set `sheet` to one of: {listing(candidates)}.",
            choices={"sheet": candidates[:MAX_FIELDS]},
        )
    if not candidates:
        return None
    source.report.note_sheet(candidates[0], [name for name in lists if name not in candidates])
    return candidates[0]


def _values_at(item_depth: int, source: Source, key: str | None) -> Iterator[Any]:
    from ijson import ObjectBuilder

    builder, inside, length, longest = ObjectBuilder(), key is None, 0, source.max_record_length
    for depth, kind, value in _events(source):
        if key is not None and depth == 1 and kind == "map_key":
            inside = value == key
        elif inside and depth >= item_depth:
            builder.event(kind, float(value) if isinstance(value, Decimal) else value)
            opens = kind.startswith("start_")
            length += _CONTAINER_LENGTH if opens else len(str(value)) + len(",")
            if length > longest:
                raise source.too_long("A JSON record, with all its lists and objects,")
            if depth == item_depth and not opens:
                yield builder.value
                builder, length = ObjectBuilder(), 0


def _events(source: Source) -> Iterator[Event]:
    import ijson

    # The prefix-tracking interfaces take quadratic memory on deep nesting, so depth is counted here.
    parsed = ijson.sendable_list()
    parser = ijson.basic_parse_coro(parsed, multiple_values=True)
    depth = n_lines = since_event = 0
    for chunk in chain(_chunks(source), [b""]):
        try:
            if chunk:
                parser.send(chunk)
            else:
                parser.close()
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            cause = " ".join(str(error).split())[:160]
            raise UnreadableFileError(
                f"The JSON is malformed or cut short, at or after line {n_lines + 1} ({cause}). "
                "Mend it, or export it again."
            ) from None
        n_lines += chunk.count(b"\n")
        since_event = 0 if parsed else since_event + len(chunk)
        if since_event > source.max_record_length:
            raise source.too_long("A JSON value")
        for kind, value in parsed:
            depth -= kind.startswith("end_")
            yield depth, kind, value
            depth += kind.startswith("start_")
            if depth > MAX_DEPTH:
                raise UnreadableFileError(f"The JSON is nested deeper than {MAX_DEPTH} levels. Flatten it.")
        parsed.clear()


def _chunks(source: Source) -> Iterator[bytes]:
    """The file as UTF-8, without the half surrogate pairs that the parser would give up on.

    Any text that was cut off inside an emoji has one.
    """
    held = ""
    with source.open_text() as text:
        while chunk := text.read(CHUNK_LENGTH):
            chunk = held + chunk
            end = len(chunk)
            # An escape near the end may go on in the next chunk, so it waits for that.
            for escape in _ESCAPE.finditer(chunk):
                if escape.start() > len(chunk) - _LONGEST_ESCAPE:
                    end = escape.start()
                    break
            held = chunk[end:]
            if end:
                yield _mended(chunk[:end])
    if held:
        yield _mended(held)


def _mended(text: str) -> bytes:
    return _ESCAPE.sub(lambda escape: "\ufffd" if escape["half"] else escape[0], text).encode()
