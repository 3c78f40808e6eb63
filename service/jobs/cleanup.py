"""Removes old jobs, and files that nothing refers to. Versions and corpora go only on request."""

import logging

from sqlalchemy import delete, select, union

from service.storage import layout
from service.storage.backend import Backend
from service.storage.tables import UNFINISHED, corpora, jobs, versions

logger = logging.getLogger(__name__)


def clean_up(backend: Backend) -> None:
    """Safe to run in any number of processes at once."""
    backend.scratch.sweep()
    cutoff = backend.database.now - backend.settings.job_retention_seconds
    with backend.database.write(frees_room=True) as connection:
        n_jobs = connection.execute(delete(jobs).where(jobs.c.finished_at < cutoff)).rowcount
    # Only after a write: a read-only database may be an old copy, which does not know the newer files.
    n_blobs = _discard_orphans(backend)
    if n_jobs or n_blobs:
        logger.info("Cleaned up", extra={"jobs": n_jobs, "blobs": n_blobs})


def _discard_orphans(backend: Backend) -> int:
    # Listed before the database is read, so that a file which is published in between is seen as used.
    stored = list(backend.blobs.list())
    with backend.database.read() as connection:
        keys = versions.c.blob_key, versions.c.documents_key, corpora.c.blob_key
        used = set(connection.scalars(union(*map(select, keys))))
        statuses = dict(connection.execute(select(jobs.c.id, jobs.c.status)).all())
        now = connection.execute(select(backend.database.now)).scalar_one()
    cutoff = now - backend.settings.orphan_retention_seconds
    count = 0
    for key, written_at in stored:
        owner = layout.owner_of(key)
        if owner is None or key in used or statuses.get(owner) in UNFINISHED:
            continue
        # A file of no known job may be an upload whose row is about to be written.
        if owner in statuses or written_at < cutoff:
            if key.startswith(layout.job_folder(owner)):
                backend.blobs.discard_folder(layout.job_folder(owner))
            else:
                backend.blobs.discard(key)
            count += 1
    backend.blobs.discard_partial_writes(cutoff)
    return count
