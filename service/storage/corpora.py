"""Corpora that are uploaded once and trained on often."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime
from typing import Any

from pydantic import Field
from sqlalchemy import Connection, Row, delete, insert, select

from lda_engine import DocumentLike, Limits, ReadReport
from service.errors import ConflictError, NotFoundError
from service.storage import layout
from service.storage.blobs import Blob, Blobs
from service.storage.corpus_file import write_corpus
from service.storage.database import Database, Page, RowModel, read_page
from service.storage.disk import Scratch
from service.storage.tables import corpora, job_is_unfinished, jobs


class CorpusRecord(RowModel):
    """Documents stored for training."""

    id: str = Field(description="Give this as `corpus_id` to /train.")
    filename: str | None = Field(description="The name of the uploaded file.")
    n_documents: int = Field(description="How many documents were read.")
    size_bytes: int = Field(description="The size as stored, compressed.")
    created_at: datetime = Field(description="When it was uploaded.")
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
    def __init__(self, database: Database, blobs: Blobs, scratch: Scratch, limits: Limits) -> None:
        self._database = database
        self._blobs = blobs
        self._scratch = scratch
        self._limits = limits

    def add(
        self,
        documents: Iterable[DocumentLike],
        *,
        filename: str | None = None,
        read: ReadReport | None = None,
    ) -> CorpusRecord:
        """`read` is the report that reading `documents` fills in."""
        corpus_id = layout.new_id()
        with self._scratch.directory() as folder:
            written = write_corpus(folder / "corpus", documents, self._limits)
            blob = self._blobs.put(layout.corpus_key(corpus_id), folder / "corpus")
        with self._database.write() as connection:
            connection.execute(
                insert(corpora).values(
                    id=corpus_id,
                    # A lone surrogate could not be served back as JSON.
                    filename=filename and filename.encode(errors="replace").decode(),
                    n_documents=written.n_documents,
                    read=read and asdict(read),
                    created_at=self._database.now,
                    **asdict(blob),
                )
            )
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

    def delete(self, corpus_id: str) -> None:
        with self._database.write(frees_room=True) as connection:
            row = find_corpus(connection, corpus_id)
            user = connection.scalar(select(jobs.c.id).where(job_is_unfinished, jobs.c.corpus_id == row.id))
            if user is not None:
                raise ConflictError(
                    f"Job {user} trains on this corpus. Wait for it to end, or cancel it.", "corpus_in_use"
                )
            connection.execute(delete(corpora).where(corpora.c.id == row.id))
        self._blobs.discard(row.blob_key)
