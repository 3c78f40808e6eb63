"""The callers' side of the queue: submit, look at and cancel jobs."""

import hashlib
import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any, Literal, get_args

from pydantic import Field
from sqlalchemy import Connection, Row, case, func, insert, select, update

from lda_engine import DocumentLike, Iteration, Notice, Quality, TrainOptions, resolve_options
from service.errors import ConflictError, InvalidRequestError, NotFoundError, QueueFullError
from service.jobs.sources import earlier_documents
from service.storage import layout
from service.storage.backend import Backend
from service.storage.blobs import Blob
from service.storage.corpus_file import write_corpus, write_no_corpus
from service.storage.database import read_page
from service.storage.records import Page, RowModel
from service.storage.references import Promote, check_name
from service.storage.tables import UNFINISHED, job_history, job_is_unfinished, jobs

logger = logging.getLogger(__name__)


JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class JobProgress(RowModel):
    """How far a job has come."""

    stage: str = Field(
        description="`queued`, `starting`, `reading`, `selecting`, `training`, `evaluating`, `publishing` "
        "or `done`. A job that failed or was cancelled keeps the stage it had reached."
    )
    iteration: int = Field(default=0, description="Documents so far while reading, else the iteration.")
    max_iter: int | None = Field(default=None, description="The most iterations that training will run.")
    tol: float | None = Field(default=None, description="The threshold at which training stops early.")
    seconds_left: float | None = Field(default=None, description="An estimate, once there is one.")


class Job(RowModel):
    """A training job."""

    id: str = Field(description="The job's id.")
    status: JobStatus = Field(description="The last three are final.")
    model: str = Field(description="The name it trains under.")
    version: int | None = Field(description="The version it published, once it has succeeded.")
    promoted: bool = Field(description="Whether that version became the live one.")
    held_back: list[Notice] = Field(description="Why `if_stable` held that version back, if it did.")
    quality: Quality | None = Field(description="That version's, with its `accuracy` on labelled documents.")
    progress: JobProgress = Field(description="How far it has come.")
    history: list[Iteration] = Field(description="One entry per recorded iteration.")
    warnings: list[Notice] = Field(description="What to know about a result that is still usable.")
    error: Notice | None = Field(description="Why it failed, and the cure.")
    attempts: int = Field(description="How many times a worker has started it.")
    corpus_id: str | None = Field(description="The stored corpus it reads, if any.")
    created_at: datetime = Field(description="When it was accepted.")
    started_at: datetime | None = Field(description="When its latest attempt began.")
    finished_at: datetime | None = Field(description="When it ended.")

    @property
    def finished(self) -> bool:
        return self.status not in UNFINISHED


class JobQueue:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._settings = backend.settings
        self._database = database = backend.database
        # A job that replaced a live version has its end set a moment ahead (see `Leases.publish`).
        settling = (jobs.c.status == "succeeded") & jobs.c.promoted & (jobs.c.finished_at > database.now)
        self._shown_status = case((settling, "running"), else_=jobs.c.status)
        self._rows = select(jobs, self._shown_status.label("shown_status"))

    def submit(
        self,
        name: str,
        options: TrainOptions,
        *,
        documents: Iterable[DocumentLike] | None = None,
        corpus_id: str | None = None,
        promote: Promote = "if_stable",
        keep_documents: bool | None = None,
        idempotency_key: str | None = None,
    ) -> Job:
        """Accept a job. Once this returns, the job survives a crash."""
        if documents is not None and corpus_id is not None:
            raise InvalidRequestError("Give `documents` or `corpus_id`, not both.")
        job_id = layout.new_id()
        request: dict[str, Any] = {
            "model": check_name(name),
            # What was left out stays out, to be inherited from the version that is live when the job runs.
            "options": options.model_dump(mode="json", exclude_unset=True),
            "promote": promote,
            "corpus_id": corpus_id,
        }
        if keep_documents is not None:
            request["options"]["keep_documents"] = keep_documents
        with self._backend.scratch.directory() as folder:
            file, inline, fingerprint = folder / "documents", None, None
            if documents is not None:
                fingerprint = write_corpus(file, documents, self._settings.limits).fingerprint
            elif corpus_id is None:
                write_no_corpus(file)
            if idempotency_key is not None:
                request |= {
                    "request_hash": _hash([request, fingerprint]),
                    "idempotency_hash": _hash(idempotency_key),
                }
            with self._database.read() as connection:
                repeated = self._admit(connection, request)
                behind = connection.scalar(select(jobs.c.id).where(job_is_unfinished, jobs.c.model == name))
            if repeated is not None:
                return repeated
            self._check_options(name, options, parent_may_change=behind is not None)
            if documents is None and corpus_id is None and behind is None:
                self._check_live_version_suffices(name, options)
            if corpus_id is None:
                inline = self._backend.blobs.put(layout.inline_documents_key(job_id), file)
        try:
            job = self._enqueue(job_id, request, inline)
        except (InvalidRequestError, QueueFullError):
            # After any other failure the commit may have gone through, so the documents must stay.
            self._backend.blobs.discard_folder(layout.job_folder(job_id))
            raise
        if job.id != job_id:
            self._backend.blobs.discard_folder(layout.job_folder(job_id))
        return job

    def get(self, job_id: str) -> Job:
        with self._database.read() as connection:
            return self._find(connection, job_id)

    def list(
        self, *, limit: int = 100, offset: int = 0, model: str | None = None, status: JobStatus | None = None
    ) -> Page[Job]:
        """Newest first."""
        query = self._rows.order_by(jobs.c.position.desc())
        if model is not None:
            query = query.where(jobs.c.model == check_name(model))
        if status is not None:
            query = query.where(self._shown_status == status)
        with self._database.read() as connection:
            rows, total = read_page(connection, query, limit, offset)
            return Page(_with_history(connection, rows), total)

    def counts(self) -> dict[JobStatus, int]:
        with self._database.read() as connection:
            rows = connection.execute(select(jobs.c.status, func.count()).group_by(jobs.c.status))
            return dict.fromkeys(get_args(JobStatus), 0) | dict(rows.all())

    def cancel(self, job_id: str) -> Job:
        """From here on the job cannot publish; its worker stops the trainer at the next heartbeat."""
        with self._database.write(frees_room=True) as connection:
            self._find(connection, job_id)
            this_job = jobs.c.id == job_id
            name, version = connection.execute(select(jobs.c.model, jobs.c.version).where(this_job)).one()
            if version is not None:
                raise ConflictError(
                    f"The job has already published {name}@{version}. Roll back with "
                    f"PUT /models/{name}/live, or delete that version.",
                    "job_already_published",
                )
            connection.execute(
                update(jobs)
                .where(this_job, job_is_unfinished)
                .values(status="cancelled", error=None, finished_at=self._database.now)
            )
            job = self._find(connection, job_id)
        self._backend.loose_files.discard_job(job_id)
        return job

    def _check_options(self, name: str, options: TrainOptions, *, parent_may_change: bool) -> None:
        """Refuse now what the trainer would refuse later, as far as that can be known."""
        if options.mode != "fresh" and not parent_may_change:
            parent = self._backend.catalog.live(name)
            resolve_options(options, parent.model if parent else None, self._settings.limits)
        elif options.mode == "fresh" or (options.mode != "update" and "n_topics" in options.model_fields_set):
            # With the number of topics given, no parent can cure what a fresh start refuses.
            resolve_options(options.model_copy(update={"mode": "fresh"}), None, self._settings.limits)

    def _check_live_version_suffices(self, name: str, options: TrainOptions) -> None:
        live = self._backend.catalog.live(name)
        kept = () if live and live.record.documents_kept else None
        corrected = self._backend.corrections.exist(name)
        earlier_documents(live.model if live else None, kept, options, corrected=corrected)

    def _admit(self, connection: Connection, request: dict[str, Any]) -> Job | None:
        """The job that this request repeats; else None if there is room for a new one."""
        if "idempotency_hash" in request:
            same_key = jobs.c.idempotency_hash == request["idempotency_hash"]
            earlier = connection.execute(select(jobs.c.id, jobs.c.request_hash).where(same_key)).first()
            if earlier is not None:
                if earlier.request_hash != request["request_hash"]:
                    raise InvalidRequestError(
                        f"This Idempotency-Key was used for job {earlier.id}, with another body. "
                        "Use a new key.",
                        "idempotency_key_reused",
                    )
                return self._find(connection, earlier.id)
        waiting = connection.execute(select(func.count()).where(jobs.c.status == "queued")).scalar_one()
        if waiting >= self._settings.max_queued_jobs:
            raise QueueFullError(
                f"The queue is full: {waiting} jobs are waiting. Try again later, add workers, "
                "or raise LDA_MAX_QUEUED_JOBS."
            )
        return None

    def _enqueue(self, job_id: str, request: dict[str, Any], inline: Blob | None) -> Job:
        with self._database.write() as connection:
            repeated = self._admit(connection, request)
            if repeated is not None:
                return repeated
            blob = inline or self._backend.corpora.take_for_job(connection, request["corpus_id"], job_id)
            connection.execute(
                insert(jobs).values(
                    id=job_id,
                    status="queued",
                    attempts=0,
                    lost_attempts=0,
                    progress={"stage": "queued"},
                    warnings=[],
                    promoted=False,
                    created_at=self._database.now,
                    **request,
                    **asdict(blob),
                )
            )
            job = self._find(connection, job_id)
        logger.info("Job accepted", extra={"job_id": job_id, "model": job.model})
        return job

    def _find(self, connection: Connection, job_id: str) -> Job:
        rows = connection.execute(self._rows.where(jobs.c.id == job_id)).all() if layout.is_id(job_id) else []
        if not rows:
            raise NotFoundError(
                f"There is no job {job_id[:80]!r}. GET /jobs lists them; old ones are cleaned up.",
                "job_not_found",
            )
        return _with_history(connection, rows)[0]


def _with_history(connection: Connection, rows: Sequence[Row[Any]]) -> list[Job]:
    histories: dict[str, list[object]] = {row.id: [] for row in rows}
    query = select(job_history).where(job_history.c.job_id.in_(histories)).order_by(job_history.c.position)
    for job_id, _, entry in connection.execute(query):
        histories[job_id].append(entry)
    return [_as_job(row, histories[row.id]) for row in rows]


def _as_job(row: Row[Any], history: list[object]) -> Job:
    fields = {**row._asdict(), "status": row.shown_status, "history": history}
    if row.shown_status in UNFINISHED:
        fields |= {"version": None, "promoted": False, "warnings": [], "error": None, "finished_at": None}
        fields |= {"held_back": [], "quality": None}
    elif row.shown_status == "succeeded":
        fields["progress"] = {**row.progress, "stage": "done"}
    return Job.model_validate(fields)


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
