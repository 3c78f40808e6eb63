"""The forms in which a document arrives, and their validation."""

import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from lda_engine.errors import InvalidDocumentError, LimitExceededError
from lda_engine.limits import DEFAULT_LIMITS, Limits


@dataclass(frozen=True, slots=True)
class Document:
    """An optional id, and exactly one of `text`, `tokens` and `counts` (word to whole count)."""

    id: str | None = None
    text: str | None = None
    tokens: Sequence[str] | None = None
    counts: Mapping[str, int] | None = None


DocumentLike = str | Sequence[str] | Mapping[str, Any] | Document

_FIELDS = ("id", "text", "tokens", "counts")
_SURROGATE = re.compile("[\ud800-\udfff]")
# Counts are held as float32, in which whole numbers are exact up to here.
_MAX_COUNT = 2**24


def as_document(value: object, limits: Limits = DEFAULT_LIMITS) -> Document:
    """Validate a string, a list of tokens, or an object with the fields of `Document`.

    Empty tokens and zero counts are left out, and a lone surrogate in text becomes U+FFFD.
    """
    if isinstance(value, str):
        return Document(text=_text(value, limits))
    if isinstance(value, Document):
        if _is_sound_text(value, limits):
            return value
        return _from_fields(value.id, value.text, value.tokens, value.counts, limits)
    if isinstance(value, Mapping):
        for key in value:
            if key not in _FIELDS:
                raise InvalidDocumentError(
                    f"A document has the unknown field {reprlib.repr(key)}. Its fields are id, text, tokens "
                    'and counts; word counts go inside one, as in {"counts": {"word": 2}}.'
                )
        id_, text, tokens, counts = map(value.get, _FIELDS)
        return _from_fields(id_, text, tokens, counts, limits)
    if _is_list(value):
        return Document(tokens=_tokens(value, limits))
    raise InvalidDocumentError(
        "A document is a string, a list of tokens, or an object with text, tokens or counts, "
        f"not {reprlib.repr(value)}. Give an empty string for a missing text."
    )


def as_documents(values: Iterable[object], limits: Limits = DEFAULT_LIMITS) -> Iterator[Document]:
    """Validate documents one by one. An error says which it was."""
    if isinstance(values, str | bytes | Mapping | Document):
        raise InvalidDocumentError("Give a list of documents: a single one goes in a list of its own.")
    for position, value in enumerate(values):
        try:
            yield as_document(value, limits)
        except (InvalidDocumentError, LimitExceededError) as error:
            raise type(error)(f"documents[{position}]: {error.detail}") from None


def _is_sound_text(document: Document, limits: Limits) -> bool:
    """The common case, which need not be built again."""
    id_, text = document.id, document.text
    return (
        type(text) is str
        and document.tokens is None
        and document.counts is None
        and len(text) <= limits.max_document_length
        and not _has_surrogate(text)
        and (id_ is None or (type(id_) is str and not _has_surrogate(id_)))
    )


def _from_fields(id_: object, text: object, tokens: object, counts: object, limits: Limits) -> Document:
    if (text is None) + (tokens is None) + (counts is None) != 2:
        raise InvalidDocumentError("A document needs exactly one of text, tokens and counts.")
    if text is not None:
        return Document(_id(id_), _text(text, limits))
    if tokens is not None:
        return Document(_id(id_), tokens=_tokens(tokens, limits))
    return Document(_id(id_), counts=_counts(counts, limits))


def _id(value: object) -> str | None:
    if value is None or (isinstance(value, str) and not _has_surrogate(value)):
        return value
    if isinstance(value, Integral) and not isinstance(value, bool):
        return str(value)
    raise InvalidDocumentError(
        f"An id is a string of valid Unicode or an integer, not {reprlib.repr(value)}."
    )


def _text(value: object, limits: Limits) -> str:
    if not isinstance(value, str):
        raise InvalidDocumentError(f"A document's text is a string, not {reprlib.repr(value)}.")
    limits.check("max_document_length", len(value), "A document's length in characters")
    return _SURROGATE.sub("\ufffd", value) if _has_surrogate(value) else value


def _tokens(value: Any, limits: Limits) -> list[str]:
    if not _is_list(value):
        raise InvalidDocumentError(f"A document's tokens are a list of strings, not {reprlib.repr(value)}.")
    limits.check("max_document_length", len(value), "A document's number of tokens")
    _check_words(value)
    return list(filter(None, value))


def _counts(value: object, limits: Limits) -> dict[str, int]:
    if not isinstance(value, Mapping):
        raise InvalidDocumentError(f"A document's counts map words to numbers, not {reprlib.repr(value)}.")
    limits.check("max_document_length", len(value), "A document's number of counts")
    _check_words(value)
    for word, count in value.items():
        is_number = type(count) is int or (isinstance(count, Real) and not isinstance(count, bool))
        if not (is_number and 0 <= count <= _MAX_COUNT and count == int(count)):
            raise InvalidDocumentError(
                f"The count of {reprlib.repr(word)} is not a whole number from 0 to {_MAX_COUNT:,}. "
                "Give how often the word occurs, not a weight."
            )
    counts = {word: int(count) for word, count in value.items() if word and count}
    limits.check("max_document_length", sum(counts.values()), "The sum of a document's counts")
    return counts


def _check_words(words: Iterable[Any]) -> None:
    try:
        joined = "".join(words)
    except TypeError:
        culprit = next(word for word in words if not isinstance(word, str))
        raise InvalidDocumentError(f"A token is a string, not {reprlib.repr(culprit)}.") from None
    if "\0" in joined or _has_surrogate(joined):
        culprit = next(word for word in words if "\0" in word or _has_surrogate(word))
        raise InvalidDocumentError(
            f"The token {reprlib.repr(culprit)} holds a NUL or half a surrogate pair. Remove that character."
        )


def _is_list(value: object) -> bool:
    if isinstance(value, np.ndarray):  # as pandas holds a column of token lists
        return value.ndim == 1
    return isinstance(value, Sequence) and not isinstance(value, str | bytes | bytearray)


def _has_surrogate(text: str) -> bool:
    if text.isascii():
        return False
    try:
        text.encode("utf-32")  # many times faster than a search
    except UnicodeEncodeError:
        return True
    return False
