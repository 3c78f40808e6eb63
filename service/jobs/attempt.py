"""One attempt at one job: train in a child process, keep the lease, and record how it ended."""

import logging
import threading
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter
from pydantic_core import to_json

from lda_engine import Iteration, Notice, Progress
from service.errors import DiskFullError, UnavailableError
from service.jobs import trainer
from service.jobs.failures import MAY_PASS, TrainerHung, TrainerWatch, reason_for
from service.jobs.leases import Lease, LeaseLost, Leases, Report
from service.jobs.queue import JobProgress
from service.jobs.trainer import Parent, Trained, TrainerTask
from service.logs import Outage
from service.processes.children import WarmProcess
from service.storage import layout
from service.storage.backend import Backend
from service.storage.blobs import Blob
from service.storage.model_file import TopicNames
from service.storage.versions import PendingVersion

logger = logging.getLogger(__name__)

_PROGRESS = TypeAdapter(Progress)


class Attempt:
    def __init__(self, backend: Backend, leases: Leases, warm: WarmProcess, lease: Lease) -> None:
        self._backend = backend
        self._settings = backend.settings
        self._leases = leases
        self._warm = warm
        self._lease = lease
        self._log_fields = {"job_id": lease.job_id, "model": lease.name, "attempt": lease.attempt}
        self._progress = JobProgress(stage="starting")
        self._history: list[Iteration] = []
        self._interrupted = threading.Event()
        self._over = threading.Event()

    def run(self) -> None:
        logger.info("Job started", extra=self._log_fields)
        heartbeat = threading.Thread(target=self._keep_lease, name="heartbeat", daemon=True)
        heartbeat.start()
        try:
            self._train_and_publish()
        except LeaseLost:
            logger.info("Job cancelled or taken over; dropped this attempt", extra=self._log_fields)
        finally:
            self._over.set()
            heartbeat.join()
            self._backend.blobs.discard_folder(layout.shard_folder(self._lease.job_id, self._lease.attempt))

    def interrupt(self) -> None:
        """Stop training. The job goes back to the queue if it is still this worker's."""
        self._interrupted.set()

    def _train_and_publish(self) -> None:
        lease = self._lease
        try:
            with self._backend.scratch.directory() as folder:
                task = self._task(folder)
                outcome = self._train(task)
                self._advance(Progress(stage="publishing"))
                blob, documents_key = self._store(task)
            pending = PendingVersion(
                name=lease.name,
                blob=blob,
                summary=outcome.summary,
                parent_version=lease.parent.record.version if lease.parent else None,
                parent_names=lease.parent.names if lease.parent else TopicNames(),
                parent_revision=lease.parent.revision if lease.parent else 0,
                job_id=lease.job_id,
                documents_key=documents_key,
            )
            self._publish(pending, outcome.warnings)
        except LeaseLost:
            raise
        except Exception as error:
            self._record_failure(error)

    def _store(self, task: TrainerTask) -> tuple[Blob, str | None]:
        """The model's file, and the key of the kept documents."""
        files, job_id = self._backend.loose_files, self._lease.job_id
        model_key = layout.new_model_key()
        documents_key = layout.new_documents_key() if task.kept_path.exists() else None
        keys = [key for key in (model_key, documents_key) if key]
        self._persist(lambda: files.announce(*keys, job_id=job_id), despite=(UnavailableError,))
        if documents_key:
            self._backend.blobs.put(documents_key, task.kept_path)
        return self._backend.blobs.put(model_key, task.model_path), documents_key

    def _train(self, task: TrainerTask) -> Trained:
        def watch(progress: Progress | None) -> None:
            if progress is not None:
                # A figure that is NaN or infinite becomes null, which the database and callers accept.
                self._advance(_PROGRESS.validate_json(to_json(progress, inf_nan_mode="null")))
            if self._interrupted.is_set():
                raise UnavailableError("The worker is stopping.", "shutting_down")
            health.check(advanced=progress is not None)

        with closing(self._warm.fork("lda-trainer")) as child:
            health = TrainerWatch(child, self._settings)
            try:
                return child.call(partial(trainer.run, task), watch)
            except TrainerHung:
                if not child.is_forked:  # Then it is the warm process that hangs.
                    self._warm.stop()
                raise

    def _task(self, scratch: Path) -> TrainerTask:
        lease, parent = self._lease, None
        if (live := lease.parent) is not None:
            parent = Parent(f"{lease.name}@{live.record.version}", live.blob, live.names, live.documents_key)
        return TrainerTask(
            options=lease.options,
            documents=lease.documents,
            corrections=lease.corrections,
            keep_documents=lease.keep_documents,
            parent=parent,
            store_url=self._backend.blobs.url,
            shard_folder=layout.shard_folder(lease.job_id, lease.attempt),
            settings=self._settings,
            scratch=scratch,
        )

    def _advance(self, progress: Progress) -> None:
        if progress.record is not None:
            self._history.append(progress.record)
        if progress.stage in ("evaluating", "publishing"):
            # Training's last figures stay on show, for charts of a finished job.
            self._progress = self._progress.model_copy(update={"stage": progress.stage, "seconds_left": None})
        else:
            self._progress = JobProgress.model_validate(progress)

    def _report(self) -> Report:
        return Report(self._progress, self._history)

    def _keep_lease(self) -> None:
        outage = Outage(logger, "Could not renew the lease; training goes on", **self._log_fields)
        while not self._over.wait(self._settings.poll_seconds):
            with outage:
                try:
                    self._leases.renew(self._lease, self._report())
                except LeaseLost:
                    self.interrupt()
                    return

    def _publish(self, pending: PendingVersion, warnings: list[Notice]) -> None:
        def publish() -> None:
            publication = self._leases.publish(self._lease, self._report(), pending, warnings)
            outcome = {"version": publication.version, "promoted": publication.promoted}
            logger.info("Job succeeded", extra=self._log_fields | outcome)

        # If this fails the file is left to the clean-up: a commit may go through and its answer be lost.
        self._persist(publish, despite=(UnavailableError,))
        self._backend.registry.refresh(pending.name)

    def _record_failure(self, error: Exception) -> None:
        reason = reason_for(error)
        if reason.code == "internal_error":
            logger.error("Unexpected failure", extra=self._log_fields, exc_info=error)
        if self._interrupted.is_set():
            self._leases.hand_back(self._lease)
            logger.info("Job handed back", extra=self._log_fields)
        elif isinstance(error, MAY_PASS):
            logger.warning("Attempt lost", extra={**self._log_fields, "code": reason.code})
            self._leases.abandon(self._lease, reason)
        else:
            self._persist(
                lambda: self._leases.fail(self._lease, self._report(), reason),
                despite=(UnavailableError, DiskFullError),
            )

    def _persist(self, write: Callable[[], None], *, despite: tuple[type[Exception], ...]) -> None:
        """Repeat a write until the database takes it, so that an outage does not waste the training."""
        outage = Outage(logger, "Could not record the job's end; trying again", **self._log_fields)
        while True:
            try:
                return write()
            except despite as error:
                outage.report(error)
                if self._interrupted.wait(self._settings.poll_seconds):
                    raise
