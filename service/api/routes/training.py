"""/train and /jobs."""

from time import monotonic
from typing import Annotated

import anyio
from anyio import to_thread
from fastapi import Header, Path, Query, Request, Response

from service.api import bodies, examples
from service.api.access import WRITE
from service.api.offload import tasks
from service.api.routing import guarded_router
from service.api.runtime import Runtime, Service
from service.api.schemas.common import Limit, Offset
from service.api.schemas.training import ID_PATTERN, JobList, TrainRequest
from service.errors import UnavailableError
from service.jobs.queue import Job, JobStatus
from service.storage.references import NAME_PATTERN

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
    body, helpers = await bodies.read_json(request), runtime.helpers
    if isinstance(body, bytes):
        job = await to_thread.run_sync(tasks.submit, runtime.backend, body, idempotency_key)
    else:
        async with helpers.folder() as folder:
            spooled = await bodies.spool(body, folder / "body")
            job = await helpers.run(tasks.submit_spooled, runtime.settings, spooled, idempotency_key)
    runtime.worker.wake()
    request.state.log_fields.update(job_id=job.id, model=job.model)
    job = await _wait_for(job, wait, request, runtime)
    response.status_code = 200 if wait and job.finished else 202
    response.headers["Location"] = f"{request.scope.get('root_path', '')}/jobs/{job.id}"
    return job


async def _wait_for(job: Job, seconds: float, request: Request, runtime: Runtime) -> Job:
    began = monotonic()
    while not job.finished and (waited := monotonic() - began) < seconds:
        if runtime.draining or await request.is_disconnected():
            break
        # Often at first, for small jobs; seldom later, when reading a long history costs other callers.
        await anyio.sleep(min(0.05 + waited / 50, 1, seconds - waited))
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
