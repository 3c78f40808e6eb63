"""Probes and metrics."""

from contextlib import suppress

from anyio import move_on_after, to_thread
from fastapi import Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field

from service.api.guards import OPEN, READ, guarded_router
from service.api.metrics import JobCounts
from service.api.problems import Refusal
from service.api.runtime import Runtime, Service
from service.errors import ServiceError

router = guarded_router("operations")

_DATABASE_SECONDS = 2  # well within the ten that Prometheus gives a scrape


class Health(BaseModel):
    """A probe's answer."""

    status: str = Field(description="Always `ok`; a probe that fails answers with a problem.")


@router.head("/health/live", include_in_schema=False, openapi_extra=OPEN)
@router.get("/health/live", summary="Is the process alive?", openapi_extra=OPEN)
async def check_live(runtime: Service) -> Health:
    if runtime.runs_jobs and runtime.worker.has_died:
        raise Refusal(503, "worker_died", "The job worker has died. Restart the service; its log says why.")
    return Health(status="ok")


@router.head("/health/ready", include_in_schema=False, openapi_extra=OPEN)
@router.get("/health/ready", summary="Is it ready for traffic?", openapi_extra=OPEN)
async def check_ready(runtime: Service) -> Health:
    """Ready once the kernels are warm. It needs no model, nor the database: loaded models do without."""
    await check_live(runtime)
    if runtime.draining:
        raise Refusal(503, "shutting_down", "The service is shutting down. Use another replica.")
    if not runtime.warm:
        raise Refusal(
            503, "warming_up", "The service is compiling its kernels and loading models. Wait a moment."
        )
    return Health(status="ok")


@router.get("/metrics", summary="Prometheus metrics", response_class=PlainTextResponse, openapi_extra=READ)
async def get_metrics(runtime: Service) -> Response:
    runtime.metrics.flush()
    stored = [] if runtime.settings.model_files else [await _ask_the_database(runtime)]
    text = await to_thread.run_sync(runtime.metrics.render, *stored)
    return Response(text, media_type="text/plain; version=0.0.4")


async def _ask_the_database(runtime: Runtime) -> JobCounts:
    job_counts = None
    with move_on_after(_DATABASE_SECONDS), suppress(ServiceError):
        job_counts = await to_thread.run_sync(runtime.jobs.counts, abandon_on_cancel=True)
        deleted = await to_thread.run_sync(runtime.backend.catalog.deleted_names, abandon_on_cancel=True)
        runtime.metrics.forget(deleted)
    return JobCounts(job_counts)
