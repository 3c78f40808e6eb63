"""Removes old jobs, and what crashes and refused deletions left. Versions and corpora go only on request."""

import logging

from sqlalchemy import delete, select, union

from service.storage import layout
from service.storage.backend import Backend
from service.storage.tables import UNFINISHED, corpora, jobs, loose_files, versions

logger = logging.getLogger(__name__)

_KEYS_LOGGED = 100


def clean_up(backend: Backend) -> None:
    """Safe to run in any number of processes at once."""
    backend.scratch.sweep()
    cutoff = backend.database.now - backend.settings.job_retention_seconds
    with backend.database.write(frees_room=True) as connection:
        n_jobs = connection.execute(delete(jobs).where(jobs.c.finished_at < cutoff)).rowcount
        backend.corpora.drop_abandoned(connection)
    # Only after a write: a read-only database may be an old copy, which does not know the newer jobs.
    n_blobs = _discard_job_folders(backend)
    n_blobs += backend.loose_files.sweep(backend.settings.orphan_retention_seconds)
    if n_jobs or n_blobs:
        logger.info("Cleaned up", extra={"jobs": n_jobs, "blobs": n_blobs})


def report_unknown_files(backend: Backend) -> None:
    """They may be all that is left of work done since a backup, so only a person deletes them."""
    stored = {key for key, _ in backend.blobs.list() if layout.is_lasting(key)}
    keys = versions.c.blob_key, versions.c.documents_key, corpora.c.blob_key, loose_files.c.blob_key
    with backend.database.read() as connection:
        unknown = sorted(stored.difference(connection.scalars(union(*map(select, keys)))))
    if unknown:
        logger.warning(
            "The store has files that this database does not know; they are left alone",
            extra={"blobs": len(unknown), "keys": unknown[:_KEYS_LOGGED]},
        )


def _discard_job_folders(backend: Backend) -> int:
    # Listed before the database is read, so that a job which is accepted in between is known.
    written = {layout.job_of(key): written_at for key, written_at in backend.blobs.list(layout.JOBS)}
    with backend.database.read() as connection:
        statuses = dict(connection.execute(select(jobs.c.id, jobs.c.status)).all())
        now = connection.execute(select(backend.database.now)).scalar_one()
    cutoff = now - backend.settings.orphan_retention_seconds
    # The folder of no known job may be that of one whose row is about to be written.
    ended = [
        job_id
        for job_id, written_at in written.items()
        if job_id and statuses.get(job_id) not in UNFINISHED and (job_id in statuses or written_at < cutoff)
    ]
    for job_id in ended:
        backend.blobs.discard_folder(layout.job_folder(job_id))
    backend.blobs.discard_partial_writes(cutoff)
    return len(ended)
