"""/train and /jobs."""

import pathlib
from time import monotonic
from typing import Annotated, Self

import anyio
from anyio import to_thread
from fastapi import Header, Path, Query, Request, Response
from pydantic import Field, model_validator

from lda_engine import TrainOptions
from service.api import bodies, examples
from service.api.allowance import count_live_version
from service.api.guards import WRITE, guarded_router
from service.api.runtime import Runtime, Service
from service.api.schemas import DOCUMENTS_HELP, ID_PATTERN, PROMOTE_HELP, AnyDocument, Limit, Listing, Offset
from service.errors import UnavailableError
from service.jobs.queue import Job, JobQueue, JobStatus
from service.storage.backend import Backend
from service.storage.references import DEFAULT_MODEL, NAME_PATTERN, Promote

router = guarded_router("training")

JobId = Annotated[str, Path(pattern=ID_PATTERN, description="The id that POST /train gave.")]
Wait = Annotated[
    float,
    Query(
        ge=0,
        le=86_400,
        description="Hold the answer until the job ends, for at most this many seconds.",
        openapi_examples={"two minutes": {"value": 120}},
    ),
]
IdempotencyKey = Annotated[
    str | None,
    Header(
        min_length=1,
        max_length=255,
        description="Repeating a key returns the same job; repeating it with another body is refused.",
    ),
]


class TrainRequest(TrainOptions):
    """What to train on, and how. `refit` and `update` take the options left out from the live version."""

    model: str = Field(
        DEFAULT_MODEL,
        description="The name to train under: 1 to 64 of a-z, 0-9, - and _.",
        json_schema_extra={"pattern": NAME_PATTERN},
    )
    documents: list[AnyDocument] | None = Field(
        None, description=f"{DOCUMENTS_HELP} Erased when the job ends, unless they are kept."
    )
    corpus_id: str | None = Field(
        None,
        pattern=ID_PATTERN,
        description="A corpus from POST /corpora, instead of `documents`. With neither, the job works from "
        "the live version, its kept documents and its corrections.",
    )
    promote: Promote = Field("if_stable", description=PROMOTE_HELP)
    keep_documents: bool | None = Field(
        None,
        description="Keep these documents and their fields with the version, to read and to break down. "
        "Omitted, a retraining keeps them if the live version has kept documents.",
    )

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        if self.documents is not None and self.corpus_id is not None:
            raise ValueError("give `documents` or `corpus_id`, not both")
        return self

    def options(self) -> TrainOptions:
        """Only what the caller gave, so that the rest can be inherited."""
        given = self.model_fields_set.intersection(TrainOptions.model_fields)
        return TrainOptions(**{name: getattr(self, name) for name in given})


class JobList(Listing):
    """A page of jobs."""

    jobs: list[Job] = Field(description="Newest first.")


@router.post(
    "/train",
    summary="Train a model",
    status_code=202,
    response_description="The job is queued or running. `Location` says where to follow it.",
    responses={200: {"model": Job, "description": "With `wait`: the job has ended, whatever its status."}},
    openapi_extra=WRITE | bodies.json_body(TrainRequest, examples.TRAIN),
)
async def train(
    request: Request,
    response: Response,
    runtime: Service,
    wait: Wait = 0,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Adds a version under the name. Topics that survive keep their key, label and id."""
    body = await bodies.read_json(request)
    if isinstance(body, bytes):
        job = await to_thread.run_sync(_submit, runtime.backend, body, idempotency_key)
    else:
        async with runtime.helpers.admit(request) as errand:
            job = await errand.run_with_backend(_submit, await errand.spool(body), idempotency_key)
    runtime.worker.wake()
    request.state.log_fields.update(job_id=job.id, model=job.model)
    job = await _wait_for(job, wait, request, runtime)
    response.status_code = 200 if wait and job.finished else 202
    response.headers["Location"] = f"{request.scope.get('root_path', '')}/jobs/{job.id}"
    return job


def _submit(backend: Backend, body: bytes | pathlib.Path, idempotency_key: str | None) -> Job:
    request = bodies.parse(TrainRequest, body, backend.settings)
    if isinstance(body, pathlib.Path):
        count_live_version(backend, request.model)
    return JobQueue(backend).submit(
        request.model,
        request.options(),
        documents=request.documents,  # type: ignore[arg-type]
        corpus_id=request.corpus_id,
        promote=request.promote,
        keep_documents=request.keep_documents,
        idempotency_key=idempotency_key,
    )


async def _wait_for(job: Job, seconds: float, request: Request, runtime: Runtime) -> Job:
    began = monotonic()
    while not job.finished and (waited := monotonic() - began) < seconds:
        if runtime.draining or await request.is_disconnected():
            break
        # Often at first, for small jobs; seldom later, when reading a long history costs other callers.
        await anyio.sleep(min(0.02 + waited / 50, 1, seconds - waited))
        try:
            job = await to_thread.run_sync(runtime.jobs.get, job.id)
        except UnavailableError:
            # The job is accepted: an error now would make the caller submit it again.
            continue
    return job


@router.get("/jobs", summary="List jobs", openapi_extra=WRITE)
def list_jobs(
    runtime: Service,
    limit: Limit = 100,
    offset: Offset = 0,
    model: Annotated[
        str | None, Query(pattern=NAME_PATTERN, description="Only jobs under this name.")
    ] = None,
    status: Annotated[JobStatus | None, Query(description="Only jobs with this status.")] = None,
) -> JobList:
    page = runtime.jobs.list(limit=limit, offset=offset, model=model, status=status)
    return JobList(jobs=page.items, total=page.total)


@router.get("/jobs/{id}", summary="Follow a job", openapi_extra=WRITE)
def get_job(runtime: Service, id: JobId) -> Job:
    return runtime.jobs.get(id)


@router.post("/jobs/{id}/cancel", summary="Cancel a job", openapi_extra=WRITE)
def cancel_job(runtime: Service, id: JobId) -> Job:
    """Answers 409 once the job has published its version."""
    return runtime.jobs.cancel(id)
