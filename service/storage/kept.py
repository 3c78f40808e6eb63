"""A version's kept documents. They are personal data, so nothing of them is cached."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement, Connection, select, update

import lda_engine
from service.errors import ConflictError, CorruptDataError
from service.storage.blobs import Blobs
from service.storage.database import Database
from service.storage.references import Reference, parse_reference
from service.storage.registry import LoadedModel, Registry
from service.storage.tables import versions
from service.storage.versions import change_model, find_version


class Kept:
    def __init__(self, database: Database, blobs: Blobs, registry: Registry) -> None:
        self._database = database
        self._blobs = blobs
        self._registry = registry

    def key(self, loaded: LoadedModel) -> str:
        """Where the documents are, as the database has it now."""
        reference = Reference(loaded.name, loaded.version)
        with self._database.read() as connection:
            _, key = _find(connection, reference)
        if key is None:
            raise ConflictError(
                f"{reference} has no documents: they were not kept, or were erased. Train with "
                "`keep_documents`. No version takes it over from the one before.",
                "documents_not_kept",
            )
        return key

    def erase(self, reference: str) -> None:
        parsed = parse_reference(reference)
        with self._database.write(frees_room=True) as connection:
            this_version, key = _find(connection, parsed)
            connection.execute(update(versions).where(this_version).values(documents_key=None))
            change_model(connection, parsed.name)
        if key is not None:
            self._blobs.discard(key)
        self._registry.refresh(parsed.name)


@contextmanager
def open_kept(blobs: Blobs, key: str, loaded: LoadedModel) -> Iterator["lda_engine.KeptDocuments"]:
    try:
        # By way of the module, so that only a process that asks for them imports Arrow.
        yield lda_engine.KeptDocuments(loaded.model, blobs.open(key))
    except (FileNotFoundError, lda_engine.UnreadableFileError) as error:
        raise CorruptDataError(
            f"The documents of {loaded.name}@{loaded.version} are damaged, or missing from the store. "
            f"Restore {key} from a backup, or erase them.",
            "corrupt_documents",
        ) from error


def _find(connection: Connection, reference: Reference) -> tuple[ColumnElement[bool], str | None]:
    record = find_version(connection, reference).record
    this_version = (versions.c.name == record.name) & (versions.c.version == record.version)
    return this_version, connection.scalar(select(versions.c.documents_key).where(this_version))
