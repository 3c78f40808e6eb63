"""/infer and /infer/file."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from typing import Annotated

from anyio import to_thread
from fastapi import Query, Request, Response

from service.api import bodies, examples
from service.api.access import READ
from service.api.answers import answer
from service.api.offload import tasks
from service.api.routing import guarded_router
from service.api.runtime import Runtime, Service
from service.api.schemas.inference import InferRequest, InferResponse, ScoreOptions
from service.observability.traffic import Traffic
from service.scoring.output import MEDIA_TYPES
from service.storage.registry import LoadedModel

router = guarded_router("inference")

# Work is reckoned as topics times (bytes + a fixed cost a document). Up to the first figure, a request is
# answered on the event loop in about a millisecond; up to the second, on a thread; past it, by a helper.
_LOOP_WORK = 3_000_000
_THREAD_WORK = 40_000_000
_DOCUMENT_BYTES = 500
_LEAST_TOPICS = 100  # reading the text costs the same however few the topics are


@router.post(
    "/infer",
    summary="Find the topics of documents",
    response_model=InferResponse,
    openapi_extra=READ | bodies.json_body(InferRequest, examples.INFER),
)
async def infer(request: Request) -> Response:
    """Runs the variational E-step. A document's answer does not depend on the others in the request."""
    runtime: Runtime = request.scope["state"]["runtime"]
    body = await bodies.read_json(request)
    if not isinstance(body, bytes):
        return await _infer_in_helper(request, runtime, body)
    parsed = bodies.parse(InferRequest, body)
    bodies.check_count(parsed.documents, runtime.settings)
    loaded = await runtime.model(parsed.model)
    work = max(loaded.model.n_topics, _LEAST_TOPICS) * (len(body) + _DOCUMENT_BYTES * len(parsed.documents))
    if work > _THREAD_WORK:
        return await _infer_in_helper(request, runtime, body, loaded)

    traffic = Traffic()
    pieces = answer(parsed, loaded.name, loaded.version, loaded.model, runtime.limits, traffic)
    if work <= _LOOP_WORK and "explain" not in parsed.include:
        # Giving way lets concurrent requests go through each stage together, while it is in the CPU's cache.
        await asyncio.sleep(0)
        content = b"".join(pieces)
        await asyncio.sleep(0)
    else:
        with runtime.helpers.admit():
            content = await to_thread.run_sync(b"".join, pieces)
    _record(request, runtime, loaded, traffic)
    return Response(content, media_type="application/json")


async def _infer_in_helper(
    request: Request, runtime: Runtime, body: bytes | AsyncIterator[bytes], loaded: LoadedModel | None = None
) -> Response:
    helpers = runtime.helpers
    with helpers.admit():
        async with helpers.folder() as folder:
            spooled, output = await bodies.spool(body, folder / "body"), folder / "answer"
            loaded = loaded or await runtime.model(
                await helpers.run(tasks.read_reference, runtime.settings, spooled)
            )
            task = partial(tasks.infer, runtime.settings, spooled, output)
            _record(request, runtime, loaded, await helpers.run_with_model(request, loaded, folder, task))
            return await bodies.send_file(output, "application/json")


@router.post(
    "/infer/file",
    summary="Score a whole file",
    response_class=Response,
    responses={
        200: {
            "description": "A row for each document. `X-Model` names the version that answered.",
            "content": {
                kind.partition(";")[0]: {"schema": {"type": "string"}} for kind in MEDIA_TYPES.values()
            },
        }
    },
    openapi_extra=READ | bodies.file_body("Documents, in any format that POST /corpora reads."),
)
async def infer_file(
    request: Request, runtime: Service, options: Annotated[ScoreOptions, Query()]
) -> Response:
    """The answer starts once the whole file is scored: it is complete, with a length, or it is an error."""
    loaded, helpers = await runtime.model(options.model), runtime.helpers
    with helpers.admit():
        async with helpers.receive_upload(request) as upload:
            folder = upload.body.parent
            output = folder / "answer"
            task = partial(tasks.score_file, runtime.settings, upload, options, output)
            _record(request, runtime, loaded, await helpers.run_with_model(request, loaded, folder, task))
            headers = bodies.attachment(f"{loaded.name}-{loaded.version}-scored.{options.format}")
            headers["X-Model"] = f"{loaded.name}@{loaded.version}"
            return await bodies.send_file(output, MEDIA_TYPES[options.format], headers)


def _record(request: Request, runtime: Runtime, loaded: LoadedModel, traffic: Traffic) -> None:
    runtime.metrics.count_inference(loaded, traffic)
    fields = request.scope["state"]["log_fields"]
    fields.update(model=loaded.name, version=loaded.version, documents=len(traffic))
