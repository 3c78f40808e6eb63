"""The forms in which a document arrives, and their validation."""

import math
import random
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from heapq import heappop, heappush
from itertools import filterfalse
from numbers import Integral, Real
from os import PathLike
from typing import Any, TypeGuard

import numpy as np

from lda_engine.errors import InvalidDocumentError, LimitExceededError
from lda_engine.limits import DEFAULT_LIMITS, Limits
from lda_engine.spelling import category_key

FieldValue = str | int | float | bool | None
MAX_LABEL_LENGTH = 200  # a label is repeated in every document's answer
MAX_TOKEN_LENGTH = 1000  # room for a URL or a path
MAX_FIELDS = 1000
_MAX_CATEGORIES = 1000  # of one document


@dataclass(frozen=True, slots=True)
class Document:
    """An optional id, and exactly one of `text`, `tokens` and `counts` (word to whole count)."""

    id: str | None = None
    text: str | None = None
    tokens: Sequence[str] | None = None
    counts: Mapping[str, int] | None = None
    category: str | Sequence[str] | None = None
    """What the document is known to be about: one name, or several."""
    fields: Mapping[str, FieldValue] | None = None
    """Facts to group by, such as a date or a product. They never affect a model."""

    @property
    def categories(self) -> tuple[str, ...]:
        """`category` as a tuple, which is empty if it is not known."""
        return (self.category,) if isinstance(self.category, str) else tuple(self.category or ())

    def as_text(self) -> str:
        """For a person to read, whatever its form."""
        if self.text is not None:
            return self.text
        if self.tokens is not None:
            return " ".join(self.tokens)
        return " ".join(f"{word}:{count}" for word, count in (self.counts or {}).items())


DocumentLike = str | Sequence[str] | Mapping[str, Any] | Document

_FIELDS = ("id", "text", "tokens", "counts", "category", "fields")
# Counts are held as float32, in which whole numbers are exact up to here.
_MAX_COUNT = 2**24
_FEWEST_DRAWN = 100  # however long they are
_CHARACTERS_AN_ITEM = 8  # a generous word and its space


def as_document(value: object, limits: Limits = DEFAULT_LIMITS) -> Document:
    """Validate a string, a list of tokens, or an object with the fields of `Document`.

    Empty tokens and zero counts are left out, and a lone surrogate in text becomes U+FFFD.
    """
    if isinstance(value, str):
        return Document(text=_text(value, limits))
    if isinstance(value, Document):
        if _is_sound_text(value, limits):
            return value
        return _from_object({name: getattr(value, name) for name in _FIELDS}, limits)
    if isinstance(value, Mapping):
        for key in value:
            if key not in _FIELDS:
                raise InvalidDocumentError(
                    f"A document has the unknown field {reprlib.repr(key)}. Its fields are id, text, tokens, "
                    'counts, category and fields; word counts go inside one, as in {"counts": {"word": 2}}, '
                    'and other facts too, as in {"fields": {"product": "card"}}.'
                )
        return _from_object(value, limits)
    if _is_list(value):
        return Document(tokens=_tokens(value, limits))
    raise InvalidDocumentError(
        "A document is a string, a list of tokens, or an object with text, tokens or counts, "
        f"not {reprlib.repr(value)}. Give an empty string for a missing text."
    )


def as_documents(values: Iterable[object], limits: Limits = DEFAULT_LIMITS) -> Iterator[Document]:
    """Validate documents one by one. An error says which it was."""
    if type(values) is not list and (cure := _why_not_documents(values)):
        raise InvalidDocumentError(f"Give a list of documents, not one {type(values).__name__}. {cure}")
    for position, value in enumerate(values):
        try:
            yield as_document(value, limits)
        except (InvalidDocumentError, LimitExceededError) as error:
            raise type(error)(f"documents[{position}]: {error.detail}") from None


def are_sound_texts(values: object, limits: Limits) -> TypeGuard[list[str]]:
    """Such a list needs no `Document`s, which take a fifth of a short text's time."""
    return (
        type(values) is list
        and {*map(type, values)} == {str}
        and max(map(len, values)) <= limits.max_document_length
        and not any(map(_has_surrogate, filterfalse(str.isascii, values)))
    )


def in_batches(
    documents: Iterable[Document], max_documents: int, max_characters: int
) -> Iterator[list[Document]]:
    """Lists that end at the first of the two bounds, so that `Model.infer` can work through any number."""
    batch: list[Document] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document.text or "") + _CHARACTERS_AN_ITEM * len(document.tokens or document.counts or ())
        if document.fields:
            size += sum(_CHARACTERS_AN_ITEM + len(str(value)) for value in document.fields.values())
        if len(batch) == max_documents or size >= max_characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class DrawnDocuments:
    """A random sample of the documents that pass, bounded in number and in characters or words."""

    def __init__(self, max_documents: int, max_size: int) -> None:
        self._most, self._max_size = max_documents, max_size
        self._drawn: list[tuple[float, int, Document]] = []

    def take(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Passes the documents on, and keeps those that draw the highest lots."""
        drawn, rng, bar, size = self._drawn, random.Random(0), 0.0, 0
        for number, document in enumerate(documents):
            if (lot := rng.random()) > bar:
                heappush(drawn, (lot, number, document))
                size += _size(document)
                while len(drawn) > (_FEWEST_DRAWN if size > self._max_size else self._most):
                    bar, _, dropped = heappop(drawn)
                    size -= _size(dropped)
            yield document

    @property
    def documents(self) -> list[Document]:
        return [document for _, _, document in self._drawn]

    def numbered(self) -> list[tuple[int, Document]]:
        """Each with its position among all that passed, in that order."""
        return sorted((number, document) for _, number, document in self._drawn)


def _size(document: Document) -> int:
    return len(document.text or document.tokens or document.counts or ())


def _why_not_documents(values: Any) -> str | None:
    """The cure for what would iterate into letters, keys, column names or cells, or not at all."""
    if isinstance(values, PathLike) or hasattr(values, "columns"):
        return "Read it with `read_documents`."
    if isinstance(values, str | bytes | bytearray | Document):
        return "A single one goes in a list of its own, and a file's path to `read_documents`."
    if isinstance(values, Mapping):
        return "A single one goes in a list of its own; for several, give the values, or make a DataFrame."
    if getattr(values, "ndim", 1) != 1 and not _holds_rows_of_tokens(values):
        return "Give one column of texts, or a DataFrame. A matrix of counts is for the estimator `LDA`."
    if not (isinstance(values, Iterable) or hasattr(values, "__getitem__")):
        return "Each is a string, a list of tokens or an object."
    return None


def _holds_rows_of_tokens(array: Any) -> bool:
    """NumPy makes a matrix of token lists that happen to be equally long, and of a table's cells too."""
    if not (isinstance(array, np.ndarray) and array.ndim == 2):
        return False
    return all(isinstance(cell, str) and cell.count(" ") < 3 for cell in array[:100].flat)


def _is_sound_text(document: Document, limits: Limits) -> bool:
    """The common case, which need not be built again."""
    id_, text = document.id, document.text
    return (
        type(text) is str
        and document.tokens is None
        and document.counts is None
        and document.category is None
        and document.fields is None
        and len(text) <= limits.max_document_length
        and not _has_surrogate(text)
        and (id_ is None or (type(id_) is str and not _has_surrogate(id_)))
    )


def _from_object(value: Mapping[str, Any], limits: Limits) -> Document:
    id_, text, tokens, counts, category, fields = map(value.get, _FIELDS)
    if (text is None) + (tokens is None) + (counts is None) != 2:
        raise InvalidDocumentError("A document needs exactly one of text, tokens and counts.")
    return Document(
        _id(id_),
        None if text is None else _text(text, limits),
        None if tokens is None else _tokens(tokens, limits),
        None if counts is None else _counts(counts, limits),
        None if category is None else _category(category),
        None if fields is None else _fields(fields, limits),
    )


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
    if len(value) > limits.max_document_length:  # saves a call for each document
        limits.check("max_document_length", len(value), "A document's length in characters")
    return well_formed(value)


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


def _category(value: Any) -> str | tuple[str, ...] | None:
    """A list loses its blanks and repeats, and a list of one becomes that name."""
    if not _is_list(value):
        return _category_name(value) or None
    if len(value) > _MAX_CATEGORIES:
        raise InvalidDocumentError(f"A document has at most {_MAX_CATEGORIES:,} categories.")
    names: dict[str, str] = {}
    for name in filter(None, map(_category_name, value)):
        names.setdefault(category_key(name), name)
    return tuple(names.values()) if len(names) > 1 else next(iter(names.values()), None)


def _category_name(value: object) -> str:
    if not isinstance(value, str):
        raise InvalidDocumentError(
            f"A category is a string or a list of strings, not {reprlib.repr(value)}. "
            "Leave it out where it is not known."
        )
    name = value.strip()
    if len(name) > MAX_LABEL_LENGTH:
        raise InvalidDocumentError(
            f"The category {reprlib.repr(name)} is longer than {MAX_LABEL_LENGTH} characters. "
            "Give its name, not a text."
        )
    _check_words([name], "category")
    return name


def _fields(value: object, limits: Limits) -> dict[str, FieldValue] | None:
    if not isinstance(value, Mapping) or len(value) > MAX_FIELDS:
        raise InvalidDocumentError(
            f"A document's fields map at most {MAX_FIELDS:,} names to values, not {reprlib.repr(value)}."
        )
    fields: dict[str, FieldValue] = {}
    length = 0
    for name, each in value.items():
        if not isinstance(name, str) or not name.strip() or _has_surrogate(name):
            raise InvalidDocumentError(
                f"A field's name is a string that is not blank, not {reprlib.repr(name)}."
            )
        if isinstance(each, str):
            length += len(each)
            fields[name] = well_formed(each)
        else:
            fields[name] = _field_value(name, each)
    limits.check("max_document_length", length + sum(map(len, fields)), "The length of a document's fields")
    return fields or None


def _field_value(name: str, value: object) -> FieldValue:
    if isinstance(value, np.bool_ | np.number):
        value = value.item()
    if isinstance(value, float | date) and value != value:  # pandas' NaN and NaT
        return None
    if isinstance(value, date):
        return str(value)
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise InvalidDocumentError(
        f"The field {reprlib.repr(name)} holds {reprlib.repr(value)}. "
        "Give a string, a finite number, a boolean or null."
    )


def _check_words(words: Iterable[Any], noun: str = "token") -> None:
    try:
        joined = "".join(words)
    except TypeError:
        culprit = next(word for word in words if not isinstance(word, str))
        raise InvalidDocumentError(f"A token is a string, not {reprlib.repr(culprit)}.") from None
    if "\0" in joined or _has_surrogate(joined):
        culprit = next(word for word in words if "\0" in word or _has_surrogate(word))
        raise InvalidDocumentError(
            f"The {noun} {reprlib.repr(culprit)} holds a NUL or half a surrogate pair. Remove that character."
        )


def _is_list(value: object) -> bool:
    if isinstance(value, np.ndarray):  # as pandas holds a column of token lists
        return value.ndim == 1
    return isinstance(value, Sequence) and not isinstance(value, str | bytes | bytearray)


def well_formed(text: str) -> str:
    """With the two halves of a surrogate pair joined, and U+FFFD for a lone one."""
    return (
        text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") if _has_surrogate(text) else text
    )


def _has_surrogate(text: str) -> bool:
    if text.isascii():
        return False
    try:
        text.encode("utf-32")  # many times faster than a search
    except UnicodeEncodeError:
        return True
    return False
