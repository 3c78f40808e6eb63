"""A version's kept documents. They are personal data, so nothing of them is cached."""

from contextlib import AbstractContextManager

from sqlalchemy import ColumnElement, update

import lda_engine
from service.errors import ConflictError
from service.storage.blobs import Blobs
from service.storage.database import Database
from service.storage.kept_file import open_kept_file
from service.storage.loose_files import LooseFiles
from service.storage.records import LoadedModel, VersionRecord
from service.storage.references import Reference, parse_reference
from service.storage.registry import Registry
from service.storage.tables import versions
from service.storage.versions import change_model, erasure_subject, find_version


class Kept:
    def __init__(self, database: Database, files: LooseFiles, registry: Registry) -> None:
        self._database = database
        self._files = files
        self._registry = registry

    def key(self, loaded: LoadedModel) -> str:
        """Where the documents are, as the database has it now."""
        reference = Reference(loaded.name, loaded.version)
        if (key := self.key_of(loaded.record)) is None:
            raise ConflictError(
                f"{reference} has no documents: they were not kept, or were erased. Train with "
                "`keep_documents`.",
                "documents_not_kept",
            )
        return key

    def key_of(self, version: VersionRecord) -> str | None:
        """None if it has no documents now."""
        with self._database.read() as connection:
            return find_version(connection, Reference(version.name, version.version)).documents_key

    def erase(self, reference: str) -> None:
        parsed = parse_reference(reference)
        with self._database.write(frees_room=True) as connection:
            stored = find_version(connection, parsed)
            fixed, key = Reference(parsed.name, stored.record.version), stored.documents_key
            subject = f"{erasure_subject(fixed)}documents/"
            if key is not None:
                connection.execute(update(versions).where(_row_of(fixed)).values(documents_key=None))
                change_model(connection, parsed.name)
                self._files.note(connection, key, subject=subject)
        self._registry.refresh(parsed.name)
        self._files.erase(subject)


def keeps_documents(asked: bool | None, mode: str | None, parent: VersionRecord | None) -> bool:
    """Left out, `keep_documents` is inherited like the other options, from a parent that still has some."""
    if asked is not None:
        return asked
    return mode != "fresh" and parent is not None and parent.documents_kept


def open_kept(
    blobs: Blobs, key: str, loaded: LoadedModel
) -> AbstractContextManager["lda_engine.KeptDocuments"]:
    return open_kept_file(blobs, key, loaded.model, f"{loaded.name}@{loaded.version}")


def _row_of(reference: Reference) -> ColumnElement[bool]:
    return (versions.c.name == reference.name) & (versions.c.version == reference.version)
