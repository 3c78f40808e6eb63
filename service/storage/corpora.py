"""Corpora that are uploaded once and trained on often."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime
from typing import Any

from pydantic import Field
from sqlalchemy import ColumnElement, Connection, Row, delete, insert, select

from lda_engine import DocumentLike, Limits, ReadReport
from service.errors import ConflictError, NotFoundError
from service.storage import layout
from service.storage.blobs import Blob
from service.storage.corpus_file import write_corpus
from service.storage.database import Database, read_page
from service.storage.disk import Scratch
from service.storage.loose_files import LooseFiles, adopt, awaits_erasure
from service.storage.records import Page, RowModel
from service.storage.tables import corpora, job_is_unfinished, jobs

TEMPORARY_SECONDS = 900  # how long a temporary corpus waits for its job


class CorpusRecord(RowModel):
    """Documents stored for training."""

    id: str = Field(description="Give this as `corpus_id` to /train.")
    filename: str | None = Field(description="The name of the uploaded file.")
    n_documents: int = Field(description="How many documents were read.")
    size_bytes: int = Field(description="The size as stored, compressed.")
    created_at: datetime = Field(description="When it was uploaded.")
    temporary: bool = Field(description="Whether it goes with the first job that trains on it.")
    read: ReadReport | None = Field(
        description="The format, the columns, and what was passed over, if known."
    )


def find_corpus(connection: Connection, corpus_id: str) -> Row[Any]:
    if layout.is_id(corpus_id):
        row = connection.execute(select(corpora).where(corpora.c.id == corpus_id)).first()
        if row is not None:
            return row
    raise NotFoundError(
        f"There is no corpus {corpus_id[:80]!r}. See GET /corpora, or upload one with POST /corpora.",
        "corpus_not_found",
    )


class Corpora:
    def __init__(self, database: Database, files: LooseFiles, scratch: Scratch, limits: Limits) -> None:
        self._database = database
        self._files = files
        self._scratch = scratch
        self._limits = limits

    def add(
        self,
        documents: Iterable[DocumentLike],
        *,
        filename: str | None = None,
        read: ReadReport | None = None,
        temporary: bool = False,
    ) -> CorpusRecord:
        """`read` is the report that reading `documents` fills in."""
        corpus_id = layout.new_id()
        with self._scratch.directory() as folder:
            written = write_corpus(folder / "corpus", documents, self._limits)
            blob = self._files.put(layout.corpus_key(corpus_id), folder / "corpus")
        with self._database.write() as connection:
            connection.execute(
                insert(corpora).values(
                    id=corpus_id,
                    filename=filename,
                    n_documents=written.n_documents,
                    read=read and asdict(read),
                    temporary=temporary,
                    created_at=self._database.now,
                    **asdict(blob),
                )
            )
            adopt(connection, blob.blob_key)
            return CorpusRecord.model_validate(find_corpus(connection, corpus_id))

    def get(self, corpus_id: str) -> CorpusRecord:
        with self._database.read() as connection:
            return CorpusRecord.model_validate(find_corpus(connection, corpus_id))

    def blob(self, corpus_id: str) -> Blob:
        with self._database.read() as connection:
            return Blob.from_row(find_corpus(connection, corpus_id))

    def list(self, *, limit: int = 100, offset: int = 0) -> Page[CorpusRecord]:
        """Newest first."""
        query = select(corpora).order_by(corpora.c.created_at.desc(), corpora.c.id)
        with self._database.read() as connection:
            rows, total = read_page(connection, query, limit, offset)
        return Page([CorpusRecord.model_validate(row) for row in rows], total)

    def take_for_job(self, connection: Connection, corpus_id: str, job_id: str) -> Blob:
        """The corpus's file. A temporary corpus ends here: its file is the job's from now on."""
        row = find_corpus(connection, corpus_id)
        if row.temporary:
            connection.execute(delete(corpora).where(corpora.c.id == row.id))
            self._files.note(connection, row.blob_key, job_id=job_id)
        return Blob.from_row(row)

    def delete(self, corpus_id: str) -> None:
        subject = _erasure_subject(corpus_id)
        with self._database.write(frees_room=True) as connection:
            if not (layout.is_id(corpus_id) and awaits_erasure(connection, subject)):
                row = find_corpus(connection, corpus_id)
                _check_unused(connection, row.id)
                self._remove(connection, corpora.c.id == row.id)
        self._files.erase(subject)

    def drop_abandoned(self, connection: Connection) -> None:
        """Give up the temporary corpora that no job came for."""
        is_old = corpora.c.created_at < self._database.now - TEMPORARY_SECONDS
        self._remove(connection, corpora.c.temporary & is_old)

    def _remove(self, connection: Connection, chosen: ColumnElement[bool]) -> None:
        rows = connection.execute(delete(corpora).where(chosen).returning(*corpora.c["id", "blob_key"]))
        for corpus_id, key in rows.all():
            self._files.note(connection, key, subject=_erasure_subject(corpus_id))


def _erasure_subject(corpus_id: str) -> str:
    return f"corpora/{corpus_id}/"


def _check_unused(connection: Connection, corpus_id: str) -> None:
    user = connection.scalar(select(jobs.c.id).where(job_is_unfinished, jobs.c.corpus_id == corpus_id))
    if user is not None:
        raise ConflictError(
            f"Job {user} trains on this corpus. Wait for it to end, or cancel it.", "corpus_in_use"
        )
