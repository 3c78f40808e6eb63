"""Stored files that no version or corpus refers to: on their way in, or on their way out.

The database notes a file before it is written, and keeps the note until a row adopts the file. When that row
goes, the note returns until the store has deleted the file. Only noted files are ever deleted, so a crash
leaves nothing behind for good, and a database restored from a backup harms none of the newer files.
"""

from pathlib import Path

from sqlalchemy import ColumnElement, Connection, delete, exists, insert, or_, select

from service.storage import layout
from service.storage.blobs import Blob, Blobs, postponing
from service.storage.database import Database
from service.storage.tables import job_is_unfinished, jobs, loose_files


def adopt(connection: Connection, *keys: str | None) -> None:
    """Call this in the transaction that writes the row which refers to the files."""
    connection.execute(delete(loose_files).where(loose_files.c.blob_key.in_(filter(None, keys))))


def awaits_erasure(connection: Connection, subject: str) -> bool:
    return bool(connection.scalar(select(exists().where(_part_of(subject)))))


class LooseFiles:
    def __init__(self, database: Database, blobs: Blobs) -> None:
        self._database = database
        self._blobs = blobs

    def note(
        self, connection: Connection, key: str, *, job_id: str | None = None, subject: str | None = None
    ) -> None:
        """The file goes when its job has ended, or as soon as possible if it has a `subject`.

        That is a path, such as `models/news/3/documents/`, by which a repeated request finds the file.
        """
        adopt(connection, key)
        values = {"blob_key": key, "job_id": job_id, "subject": subject, "noted_at": self._database.now}
        connection.execute(insert(loose_files).values(values))

    def announce(self, *keys: str, job_id: str | None = None) -> None:
        """Note files that are about to be written."""
        with self._database.write() as connection:
            for key in keys:
                self.note(connection, key, job_id=job_id)

    def put(self, key: str, content: Path | bytes) -> Blob:
        self.announce(key)
        return self._blobs.put(key, content)

    def erase(self, subject: str) -> None:
        """Delete the files of `subject` and of what lies under it. Raises if the store refuses."""
        keys = self._keys(_part_of(subject))
        for key in keys:
            self._blobs.delete(key)
        self._forget(keys)

    def discard_job(self, job_id: str) -> None:
        """Delete what a job that has ended leaves. What cannot go now goes in a clean-up."""
        self._blobs.discard_folder(layout.job_folder(job_id))
        with postponing(layout.job_folder(job_id)):
            self._discard(loose_files.c.job_id == job_id)

    def sweep(self, retention_seconds: float) -> int:
        """Delete what is due, and return how many notes went."""
        in_use = exists().where(jobs.c.id == loose_files.c.job_id, job_is_unfinished)
        # These notes stay for now: an attempt that has lost its job may still be writing.
        self._discard(loose_files.c.job_id.is_not(None) & ~in_use)
        is_old = loose_files.c.noted_at < self._database.now - retention_seconds
        keys = self._discard(or_(loose_files.c.subject.is_not(None), is_old) & ~in_use)
        self._forget(keys)
        return len(keys)

    def _keys(self, chosen: ColumnElement[bool]) -> list[str]:
        with self._database.read() as connection:
            return list(connection.scalars(select(loose_files.c.blob_key).where(chosen)))

    def _discard(self, chosen: ColumnElement[bool]) -> list[str]:
        """The keys of the files that went. One that the store refuses holds up no other."""
        gone = []
        for key in self._keys(chosen):
            with postponing(key):
                self._blobs.delete(key)
                gone.append(key)
        return gone

    def _forget(self, keys: list[str]) -> None:
        if keys:
            with self._database.write(frees_room=True) as connection:
                for key in keys:
                    adopt(connection, key)


def _part_of(subject: str) -> ColumnElement[bool]:
    return loose_files.c.subject.startswith(subject, autoescape=True)
