"""A large JSON body in a file, whose documents are parsed one at a time as they are needed."""

import json
import mmap
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import ijson

from lda_engine import LimitExceededError
from service.api.allowance import Reading
from service.api.problems import invalid_json
from service.settings import Settings

# For all but `documents`: the longest `stop_words` and `keep_words`, with room for the rest.
_OPTION_VALUES = 250_000
_OPTION_BYTES = 16 * 2**20
_ROOM_FOR_FIELDS = 2_000  # values of a document beside its tokens or counts
_MOST_DEPTH = 100
_DOCUMENTS_KEY = "map_key", "documents"
_DEEPER = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
# Up to what ijson does not refuse cleanly: half of a surrogate pair, or an integer too long for Python.
_STRING = rb'"(?:[^"\\]++|\\u[dD][89abAB]..\\u[dD][c-fC-F]|\\(?!u[dD][89a-fA-F]).?)*+(?:"|\Z)'
_SOUND = re.compile(rb'(?:%b|[^"\d]++|\d{1,4300}+(?!\d))*+' % _STRING)


@dataclass(frozen=True)
class SpooledDocuments:
    """It is small, and so passes between processes."""

    path: Path
    count: int

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Any]:
        return map(_with_floats, _parsed(self.path, ijson.items, "documents.item"))


def split(path: Path, settings: Settings) -> tuple[bytes, SpooledDocuments | None]:
    """The body with an empty list in place of its documents, and those. All of it is checked to be JSON."""
    rest, count = ijson.ObjectBuilder(), 0
    depth, room, previous = 0, _OPTION_VALUES, None
    with Reading(path, settings).timed():
        _check_values(path)
        events = _parsed(path, ijson.basic_parse)
        for event, value in events:
            rest.event(event, value)
            if depth == 1 and (event, value) == _DOCUMENTS_KEY and "documents" in rest.value:
                raise invalid_json("it has `documents` twice")
            if depth == 1 and previous == _DOCUMENTS_KEY and event == "start_array":
                count = _count_documents(events, settings)
                rest.event("end_array", None)
            elif (depth := depth + _DEEPER.get(event, 0)) > _MOST_DEPTH:
                raise _too_deep()
            if (room := room - (event != "map_key")) < 0:
                raise _too_many_options()
            previous = event, value
    if len(options := json.dumps(rest.value, default=float, ensure_ascii=False).encode()) > _OPTION_BYTES:
        raise _too_many_options()
    return options, SpooledDocuments(path, count) if count else None


def _count_documents(events: Iterator[tuple[str, Any]], settings: Settings) -> int:
    """Takes the events up to the end of the list."""
    count = depth = room = 0
    for event, _ in events:
        if not depth:
            if event == "end_array":
                break
            count, room = count + 1, settings.max_document_length + _ROOM_FOR_FIELDS
            if count > settings.max_documents_per_request:
                raise too_many_documents(settings)
        if event in _DEEPER and (depth := depth + _DEEPER[event]) > _MOST_DEPTH:
            raise _too_deep()
        if event != "map_key" and (room := room - 1) < 0:
            raise LimitExceededError(
                f"documents[{count - 1}]: A document's number of tokens or counts is past the limit of "
                f"{settings.max_document_length:,}. Reduce it, or raise LDA_MAX_DOCUMENT_LENGTH."
            )
    return count


def _parsed(path: Path, parser: Callable[..., Iterator[Any]], *arguments: str) -> Iterator[Any]:
    with path.open("rb") as file:
        if file.read(len(BOM_UTF8)) != BOM_UTF8:
            file.seek(0)
        try:
            # A string is scanned again with each buffer that it reaches into, so there must be few of them.
            yield from parser(file, *arguments, buf_size=max(2**16, path.stat().st_size // 32))
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            # The lines after the first quote the body.
            reason = str(error).partition("\n")[0] if isinstance(error.args[0], str) else "it is not UTF-8"
            raise invalid_json(reason.rstrip(".")) from None


def _check_values(path: Path) -> None:
    if not path.stat().st_size:  # An empty file cannot be mapped.
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as body:
        if (found := _SOUND.match(body)) and (rest := body[found.end() : found.end() + 1]):
            raise invalid_json(
                "lone surrogate in hex escape" if rest == b'"' else "a number has too many digits"
            )


def _with_floats(value: Any) -> Any:
    """ijson's own `use_float` refuses an integer of more than 63 bits, which an id may be."""
    if type(value) is dict:
        return {key: _with_floats(each) for key, each in value.items()}
    return float(value) if type(value) is Decimal else value


def too_many_documents(settings: Settings) -> LimitExceededError:
    return LimitExceededError(
        f"The request has more documents than the limit of {settings.max_documents_per_request:,}. "
        "Upload them as a file to /corpora or /infer/file, or raise LDA_MAX_DOCUMENTS_PER_REQUEST."
    )


def _too_many_options() -> LimitExceededError:
    return LimitExceededError(
        f"Apart from its list of `documents`, the body has more than {_OPTION_VALUES:,} values or "
        f"{_OPTION_BYTES:,} bytes. Send one JSON object, as /docs describes it."
    )


def _too_deep() -> Exception:
    return invalid_json(f"it is nested more than {_MOST_DEPTH} levels deep")
