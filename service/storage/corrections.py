"""What people say the right answers were, by model name. It is personal data: never cached or logged."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from pydantic import Field
from sqlalchemy import Connection, delete, exists, func, insert, select, update

from lda_engine import (
    Document,
    DocumentLike,
    InvalidDocumentError,
    LimitExceededError,
    Limits,
    Renames,
    as_documents,
    checked_corrections,
    content_key,
)
from service.errors import NotFoundError
from service.storage import layout
from service.storage.database import Database, read_page
from service.storage.records import Page, RowModel
from service.storage.references import check_name
from service.storage.tables import corrections, versions
from service.storage.versions import no_such_model

# A job holds them all in memory.
MOST_CORRECTIONS, MOST_CHARACTERS = 20_000, 20_000_000
_ROWS_AT_ONCE = 500


class Correction(RowModel):
    """A text and its right category."""

    id: str = Field(description="By which it can be erased.")
    text: str = Field(description="The text.")
    category: str | list[str] = Field(description="Its right category, or several.")
    created_at: datetime = Field(description="When it was given.")


class Added(RowModel):
    """The corrections that were stored."""

    ids: list[str] = Field(description="One for each document, in order.")
    total: int = Field(description="How many the model has now.")


class Corrections:
    def __init__(self, database: Database, limits: Limits) -> None:
        self._database = database
        self._limits = limits

    def add(self, name: str, documents: Iterable[DocumentLike]) -> Added:
        """All or none. One for a text that has a correction already takes its place."""
        ids, rows = _rows(checked_corrections(as_documents(documents, self._limits)))
        fingerprints, of_name = list(rows), corrections.c.name == name
        with self._database.write() as connection:
            _check_exists(connection, name)
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                same_text = corrections.c.fingerprint.in_(fingerprints[start : start + _ROWS_AT_ONCE])
                connection.execute(delete(corrections).where(of_name, same_text))
            now = connection.scalar(select(self._database.now))
            connection.execute(insert(corrections).values(name=name, created_at=now), list(rows.values()))
            sizes = select(func.count(), func.sum(corrections.c.n_characters)).where(of_name)
            total, n_characters = connection.execute(sizes).one()
            _check_room(total, n_characters)
        return Added(ids=ids, total=total)

    def list(self, name: str, *, limit: int = 100, offset: int = 0) -> Page[Correction]:
        """Newest first."""
        query = select(corrections).where(corrections.c.name == name).order_by(corrections.c.position.desc())
        with self._database.read() as connection:
            _check_exists(connection, name)
            rows, total = read_page(connection, query, limit, offset)
        return Page([Correction.model_validate(row) for row in rows], total)

    def exist(self, name: str) -> bool:
        with self._database.read() as connection:
            return bool(connection.scalar(select(exists().where(corrections.c.name == name))))

    def documents(self, name: str) -> Sequence[Document]:
        with self._database.read() as connection:
            return corrections_of(connection, name)

    def erase(self, name: str, correction_id: str | None = None) -> None:
        """One, or all."""
        doomed = delete(corrections).where(corrections.c.name == name)
        with self._database.write(frees_room=True) as connection:
            _check_exists(connection, name)
            if correction_id is None:
                connection.execute(doomed)
            elif not (
                layout.is_id(correction_id)
                and connection.execute(doomed.where(corrections.c.id == correction_id)).rowcount
            ):
                raise NotFoundError(
                    f"{name!r} has no correction {correction_id[:80]!r}. "
                    f"GET /models/{name}/corrections lists them.",
                    "correction_not_found",
                )
        self._database.empty_log()


def corrected_categories(connection: Connection, name: str) -> dict[int, tuple[str, ...]]:
    """The categories of each of a name's corrections, by its position."""
    query = select(*corrections.c["position", "category"]).where(corrections.c.name == name)
    return {row.position: Document(category=row.category).categories for row in connection.execute(query)}


def rename_in_corrections(connection: Connection, name: str, renames: Renames) -> None:
    for position, before in corrected_categories(connection, name).items():
        if (after := tuple(dict.fromkeys(map(renames, before)))) != before:
            one = update(corrections).where(corrections.c.position == position)
            connection.execute(one.values(category=after if len(after) > 1 else after[0]))


def corrections_of(connection: Connection, name: str) -> Sequence[Document]:
    """For training, the oldest first."""
    query = select(*corrections.c["text", "category"]).where(corrections.c.name == name)
    rows = connection.execute(query.order_by(corrections.c.position))
    return [Document(text=text, category=category) for text, category in rows]


def _rows(documents: Iterable[Document]) -> tuple[list[str], dict[str, dict[str, Any]]]:
    """Each document's id, and a row for each distinct text, by its fingerprint."""
    ids, rows, n_characters = [], dict[str, dict[str, Any]](), 0
    for position, document in enumerate(documents):
        if document.text is None:
            raise InvalidDocumentError(f"documents[{position}]: A correction needs `text`, not its words.")
        fingerprint = hashlib.sha256(content_key(document).encode()).hexdigest()
        row = rows.setdefault(fingerprint, {"id": layout.new_id(), "fingerprint": fingerprint})
        row |= {"text": document.text, "category": document.category, "n_characters": len(document.text)}
        ids.append(row["id"])
        n_characters += len(document.text)
        _check_room(len(ids), n_characters)
    if not ids:
        raise InvalidDocumentError("There are no documents. Give at least one.", "empty_corpus")
    return ids, rows


def _check_room(n_corrections: int, n_characters: int) -> None:
    if n_corrections > MOST_CORRECTIONS or n_characters > MOST_CHARACTERS:
        raise LimitExceededError(
            f"A model holds at most {MOST_CORRECTIONS:,} corrections, of {MOST_CHARACTERS:,} characters in "
            "all, so none of these was stored. Move older ones into the training documents, and erase them."
        )


def _check_exists(connection: Connection, name: str) -> None:
    if not connection.scalar(select(exists().where(versions.c.name == check_name(name)))):
        raise no_such_model(name)
