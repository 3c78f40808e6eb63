"""The workers' side of the queue.

A worker holds a job for as long as it renews its lease. When a lease runs out, the next claim starts
a new attempt, and every write checks the attempt's number: a worker that has been replaced, or whose
job was cancelled, can change nothing.
"""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy import Connection, Row, delete, exists, func, insert, select, update

from lda_engine import Document, Iteration, Notice
from service.jobs.queue import JobProgress
from service.storage.backend import Backend
from service.storage.blobs import Blob
from service.storage.corrections import corrections_of
from service.storage.kept import keeps_documents
from service.storage.records import Publication
from service.storage.references import Promote, Reference
from service.storage.tables import UNFINISHED, job_history, jobs
from service.storage.versions import PendingVersion, StoredVersion, add_version, look_up

logger = logging.getLogger(__name__)


class LeaseLost(Exception):
    """The job was cancelled, or has passed to another worker."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Lease:
    """All that training needs of the database, so that an outage after the claim costs no attempt."""

    job_id: str
    attempt: int
    name: str
    options: dict[str, Any]
    promote: Promote
    documents: Blob
    corrections: Sequence[Document] = field(repr=False)
    keep_documents: bool
    parent: StoredVersion | None


@dataclass(frozen=True, slots=True)
class Report:
    """What an attempt has done so far. The history only grows."""

    progress: JobProgress
    history: Sequence[Iteration]


class Leases:
    def __init__(self, backend: Backend) -> None:
        self._settings = backend.settings
        self._database = database = backend.database
        self._files = backend.loose_files
        self._expiry = database.now + backend.settings.lease_seconds
        # Jobs on one name run in order, each from what the one before it published, so none is lost.
        earlier = jobs.alias()
        is_behind = exists().where(
            earlier.c.model == jobs.c.model,
            earlier.c.position < jobs.c.position,
            earlier.c.status.in_(UNFINISHED),
        )
        is_abandoned = (jobs.c.status == "running") & (jobs.c.lease_expires_at < database.now)
        self._next = (
            select(jobs)
            .where((jobs.c.status == "queued") | is_abandoned, ~is_behind)
            .order_by(jobs.c.position)
            .limit(1)
        )

    def claim(self) -> Lease | None:
        """Take the oldest job that can run, after failing any that has used up its attempts."""
        while True:
            # An idle worker only reads.
            with self._database.read() as connection:
                if connection.execute(self._next).first() is None:
                    return None
            with self._database.write() as connection:
                row = connection.execute(self._next).first()
                if row is None:
                    return None
                lost = row.lost_attempts + (row.status == "running")
                if lost < self._settings.max_attempts:
                    return self._start(connection, row, lost)
                error = _exhausted(lost, row.error)
                connection.execute(update(jobs).where(jobs.c.id == row.id).values(self._failure(error)))
            self._after_failure(row.id, error)

    def renew(self, lease: Lease, report: Report) -> None:
        with self._database.write() as connection:
            _record(connection, lease, report, lease_expires_at=self._expiry)

    def hand_back(self, lease: Lease) -> None:
        """Return the job to the queue at no cost to its attempts."""
        with self._database.write() as connection:
            _write(connection, lease, status="queued", progress={"stage": "queued"}, parent_version=None)
            connection.execute(delete(job_history).where(job_history.c.job_id == lease.job_id))

    def abandon(self, lease: Lease, reason: Notice) -> None:
        """Leave the job to be tried again when the lease runs out, which gives the cause time to pass."""
        with self._database.write() as connection:
            _write(connection, lease, error=asdict(reason))

    def fail(self, lease: Lease, report: Report, error: Notice) -> None:
        with self._database.write(frees_room=True) as connection:
            _record(connection, lease, report, **self._failure(error))
        self._after_failure(lease.job_id, error)

    def publish(
        self, lease: Lease, report: Report, pending: PendingVersion, warnings: Sequence[Notice]
    ) -> Publication:
        """Add the version and finish the job, in one transaction."""
        with self._database.write() as connection:
            _record(connection, lease, report)
            publication = add_version(connection, pending, lease.promote, self._database.now)
            # Replicas may trust an earlier live version for this long. Until then, the job shows as running.
            replaces = publication.promoted and publication.version > 1
            _write(
                connection,
                lease,
                status="succeeded",
                version=publication.version,
                promoted=publication.promoted,
                held_back=[*map(asdict, publication.held_back)],
                quality=quality.model_dump(mode="json") if (quality := pending.summary.quality) else None,
                warnings=[asdict(warning) for warning in (*warnings, *publication.warnings)],
                error=None,
                finished_at=self._database.now + (self._settings.freshness_seconds if replaces else 0),
            )
        self._files.discard_job(lease.job_id)
        return publication

    def _start(self, connection: Connection, row: Row[Any], lost: int) -> Lease:
        parent = look_up(connection, Reference(row.model))
        connection.execute(delete(job_history).where(job_history.c.job_id == row.id))
        connection.execute(
            update(jobs)
            .where(jobs.c.id == row.id)
            .values(
                status="running",
                attempts=row.attempts + 1,
                lost_attempts=lost,
                lease_expires_at=self._expiry,
                parent_version=parent.record.version if parent else None,
                progress={"stage": "starting"},
                error=None,
                started_at=self._database.now,
            )
        )
        options = dict(row.options)
        asked = options.pop("keep_documents", None)
        keep = keeps_documents(asked, options.get("mode"), parent.record if parent else None)
        return Lease(
            job_id=row.id,
            attempt=row.attempts + 1,
            name=row.model,
            options=options,
            promote=row.promote,
            documents=Blob.from_row(row),
            corrections=corrections_of(connection, row.model),
            keep_documents=keep,
            parent=parent,
        )

    def _failure(self, error: Notice) -> dict[str, Any]:
        return {"status": "failed", "error": asdict(error), "finished_at": self._database.now}

    def _after_failure(self, job_id: str, error: Notice) -> None:
        self._files.discard_job(job_id)
        # The detail may quote a document, so it is not logged.
        logger.warning("Job failed", extra={"job_id": job_id, "code": error.code})


def _write(connection: Connection, lease: Lease, **values: Any) -> None:
    fenced = update(jobs).where(
        jobs.c.id == lease.job_id, jobs.c.attempts == lease.attempt, jobs.c.status == "running"
    )
    if connection.execute(fenced.values(values)).rowcount == 0:
        raise LeaseLost


def _record(connection: Connection, lease: Lease, report: Report, **values: Any) -> None:
    _write(connection, lease, progress=report.progress.model_dump(mode="json"), **values)
    stored = connection.execute(select(func.count()).where(job_history.c.job_id == lease.job_id)).scalar_one()
    entries = [
        {"job_id": lease.job_id, "position": position, "entry": asdict(entry)}
        for position, entry in enumerate(report.history[stored:], stored)
    ]
    if entries:
        connection.execute(insert(job_history), entries)


def _exhausted(attempts: int, last_reason: dict[str, str] | None) -> Notice:
    reason = (
        last_reason["detail"]
        if last_reason
        else "Its worker died or stopped answering, which most often means that it ran out of memory. "
        "See the worker's log, give it more memory or train a smaller model, and submit the job again."
    )
    return Notice("attempts_exhausted", f"Every attempt was lost ({attempts} in all). {reason}")
