"""Finds the documents in a large JSON body, so that they can be parsed one at a time.

Parsed whole, JSON takes up to fifty times its size. This only finds where values end: the parser judges them.
"""

import re
from array import array
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import from_json

from lda_engine import InvalidDocumentError, LimitExceededError
from service.api.problems import invalid_json
from service.settings import Settings

# For all but `documents`: the longest `stop_words` and `keep_words`, with room for the rest.
_OPTION_VALUES = 250_000
_OPTION_BYTES = 16 * 2**20
_ROOM_FOR_FIELDS = 2_000  # values of a document beside its tokens or counts
_MOST_CONTAINERS = 8  # a document needs three: itself, its tokens or counts, and its fields

_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*+\{")
_KEY = re.compile(rb'\s*+("[^"]*+")\s*+:\s*+')
_NO_ITEMS = re.compile(rb"\[\s*+\]")
_TO_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"[^"]*+")*+(.?)', re.DOTALL)
_TO_BRACKET_OR_COMMA = re.compile(rb'(?:[^"\[\]{},]++|"[^"]*+")*+(.?)', re.DOTALL)


class SpooledDocuments:
    """Documents that stay in their file until they are read. It is small, and so passes between processes."""

    def __init__(self, path: Path, marks: "array[int]") -> None:
        """`marks` holds the places of the brackets and commas around the documents."""
        self._path, self._marks = path, marks

    def __len__(self) -> int:
        return len(self._marks) - 1

    def __iter__(self) -> Iterator[Any]:
        with self._path.open("rb") as file:
            for position, (before, after) in enumerate(pairwise(self._marks)):
                file.seek(before + 1)
                try:
                    yield from_json(file.read(after - before - 1))
                except ValueError as error:
                    raise invalid_json(f"{error} of documents[{position}]") from None


class Split(NamedTuple):
    options: bytes
    """The body, with an empty list in place of `documents` if they were found."""
    documents: SpooledDocuments | None


def split(path: Path, settings: Settings) -> Split:
    body = path.read_bytes()
    # Without these two escapes, a string ends at the next quote. Every byte keeps its place.
    outline = body.replace(b"\\\\", b"\\/").replace(b'\\"', b"\\/")
    marks = _find_documents(outline, settings)
    start, end = (marks[0] + 1, marks[-1]) if marks else (0, 0)
    too_long = len(body) - (end - start) > _OPTION_BYTES
    if too_long or _has_more_values(outline[:start] + outline[end:], _OPTION_VALUES):
        raise _too_many_options()
    return Split(body[:start] + body[end:], SpooledDocuments(path, marks) if marks else None)


def _find_documents(outline: bytes, settings: Settings) -> "array[int] | None":
    opening = _OPENING.match(outline)
    marks, at, room = None, opening.end() if opening else len(outline), _OPTION_VALUES
    while key := _KEY.match(outline, at):
        at = key.end()
        if _spells_documents(key[1]):
            # As the parser has it, the last of a key counts.
            room, marks = room - len(marks or ()), None
            if outline.startswith(b"[", at) and not _NO_ITEMS.match(outline, at):
                marks = _mark_documents(outline, at, settings)
                at = marks[-1] + 1
        at, n_containers = _end_of_value(outline, at, room)
        if (room := room - n_containers - 1) < 0:
            raise _too_many_options()
        at += 1
    return marks


def _spells_documents(key: bytes) -> bool:
    try:
        return bool(from_json(key) == "documents")
    except ValueError:
        return False


def _mark_documents(outline: bytes, at: int, settings: Settings) -> "array[int]":
    marks, most_values = array("q", [at]), settings.max_document_length + _ROOM_FOR_FIELDS
    while not outline.startswith(b"]", at):
        start, place = at + 1, f"documents[{len(marks) - 1}]"
        at, n_containers = _end_of_value(outline, start, _MOST_CONTAINERS)
        if n_containers > _MOST_CONTAINERS:
            raise InvalidDocumentError(
                f"{place}: It nests lists or objects. Tokens are strings, and counts and fields are flat."
            )
        if not outline.startswith((b",", b"]"), at):
            raise invalid_json(f"it is cut short or malformed in {place}")
        if at - start > most_values and _has_more_values(outline[start:at], most_values):
            raise LimitExceededError(
                f"{place}: A document's number of tokens or counts is past the limit of "
                f"{settings.max_document_length:,}. Reduce it, or raise LDA_MAX_DOCUMENT_LENGTH."
            )
        marks.append(at)
        if len(marks) - 1 > settings.max_documents_per_request:
            raise too_many_documents(settings)
    return marks


def _end_of_value(outline: bytes, at: int, most_containers: int) -> tuple[int, int]:
    """The place of what follows a value, and how many lists and objects it has. It gives up past the most."""
    depth = n_containers = 0
    while n_containers <= most_containers:
        found = (_TO_BRACKET if depth else _TO_BRACKET_OR_COMMA).match(outline, at)
        assert found
        if found[1] in (b"[", b"{"):
            depth, n_containers = depth + 1, n_containers + 1
        elif found[1] in (b"]", b"}") and depth:
            depth -= 1
        else:
            return found.start(1), n_containers
        at = found.end()
    return at, n_containers


def _has_more_values(outline: bytes, most: int) -> bool:
    """Each value in a list or an object follows a comma or an opening bracket."""
    return bool(re.match(rb'(?:(?:[^"\[{,]++|"[^"]*+")*+[\[{,]){%d}+' % (most + 1), outline))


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
