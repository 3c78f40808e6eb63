"""/infer and /infer/file. A small request is answered here, and any other in a helper process."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from anyio import to_thread
from fastapi import Query, Request, Response
from pydantic import Field, field_validator

from lda_engine import ReadOptions, ReadReport
from service.api import bodies, examples
from service.api.answers import InferRequest, InferResponse, answer
from service.api.guards import READ, guarded_router
from service.api.helpers import Errand
from service.api.metrics import Traffic
from service.api.runtime import Runtime, Service
from service.api.schemas import MIN_CONFIDENCE_HELP, ModelQuery
from service.api.uploads import Upload, receive_upload
from service.scoring import BOM_HELP, MEDIA_TYPES, Extra, OutputFormat, score
from service.settings import Settings
from service.storage.records import LoadedModel
from service.storage.references import DEFAULT_MODEL

router = guarded_router("inference")

# Work is reckoned as topics times (bytes + a fixed cost a document). This much, about 30 news articles at 100
# topics, holds the event loop for a few milliseconds: no longer than a busy thread may hold the GIL.
_LOOP_WORK = 10_000_000
_DOCUMENT_BYTES = 500  # building a result, however short the document
_LEAST_TOPICS = 100  # reading the text costs the same however few the topics are
_TOP_TOPIC_WORK = 2_500  # each is an object of its own
_EXPLAIN_FACTOR = 20  # explaining goes word by word in Python, where inferring is compiled
_UNICODE_FACTOR = 4  # so does a text with even one letter of a script that the compiled scanner lacks

_JSON = "application/json"
_Headers = dict[str, str]
_Answering = Callable[[LoadedModel, Traffic, _Headers], Iterator[bytes]]
_PARSE = partial(bodies.parse, InferRequest)


class ScoreOptions(ReadOptions):
    model: ModelQuery = DEFAULT_MODEL
    format: OutputFormat = Field("csv", description="The format of the answer.")
    include: list[Extra] = Field(default_factory=list, description="Extra columns.")
    min_confidence: float | None = Field(None, ge=0, le=1, description=MIN_CONFIDENCE_HELP)
    bom: bool = Field(False, description=BOM_HELP)

    @field_validator("include", mode="before")
    @classmethod
    def _split_commas(cls, values: Any) -> list[str]:
        return [name for value in values for name in value.split(",")]


@router.post(
    "/infer",
    summary="Find the topics of documents",
    response_model=InferResponse,
    openapi_extra=READ | bodies.json_body(InferRequest, examples.INFER),
)
async def infer(request: Request) -> Response:
    """Runs the variational E-step. A document's answer does not depend on the others in the request."""
    return await answer_request(request, _PARSE)


async def answer_request(
    request: Request, parse: Callable[[bytes | Path, Settings], InferRequest]
) -> Response:
    """The one handler, for any protocol that `parse` reads."""
    runtime: Runtime = request.scope["state"]["runtime"]
    body = await bodies.read_json(request)
    if not isinstance(body, bytes):
        async with runtime.helpers.admit(request) as errand:
            parsed = await errand.run(parse, await errand.spool(body), runtime.settings)
            return await _answer_in_helper(errand, runtime, await find_model(runtime, parsed.model), parsed)
    parsed = parse(body, runtime.settings)
    loaded = await find_model(runtime, parsed.model)
    if not _is_small(body, parsed, loaded.model.n_topics) or loaded.model.may_backtrack:
        async with runtime.helpers.admit(request) as errand:
            return await _answer_in_helper(errand, runtime, loaded, parsed)
    headers: _Headers = {}
    content = await runtime.small_requests.answer(parsed, loaded, headers)
    _log(request, loaded, len(parsed.documents))
    return Response(content, headers=headers, media_type=_JSON)


@router.post(
    "/infer/file",
    summary="Score a whole file",
    response_class=Response,
    responses={
        200: {
            "description": "A row for each document. `X-Model` names the version that answered, and "
            "`X-Read-Report` is a `ReadReport` as JSON.",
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
    loaded = await find_model(runtime, options.model)
    async with runtime.helpers.admit(request) as errand:
        scoring = partial(_score_upload, await receive_upload(errand), options, runtime.settings)
        output, headers = await _in_helper(errand, runtime, loaded, scoring)
        headers |= bodies.attachment(f"{loaded.name}-{loaded.version}-scored.{options.format}")
        headers["X-Model"] = f"{loaded.name}@{loaded.version}"
        return await bodies.send_file(output, MEDIA_TYPES[options.format], headers)


def _is_small(body: bytes, parsed: InferRequest, n_topics: int) -> bool:
    n_documents = len(parsed.documents)
    work = max(n_topics, _LEAST_TOPICS) * (len(body) + _DOCUMENT_BYTES * n_documents)
    work += _TOP_TOPIC_WORK * min(parsed.top_k or 0, n_topics) * n_documents
    if "explain" in parsed.include:
        return work * _EXPLAIN_FACTOR <= _LOOP_WORK
    return work * _UNICODE_FACTOR <= _LOOP_WORK or (
        work <= _LOOP_WORK and body.isascii() and b"\\u" not in body
    )


async def find_model(runtime: Runtime, reference: str) -> LoadedModel:
    """Leaves the event loop only if the model is not at hand."""
    return runtime.registry.peek(reference) or await to_thread.run_sync(runtime.registry.get, reference)


async def _answer_in_helper(
    errand: Errand, runtime: Runtime, loaded: LoadedModel, parsed: InferRequest
) -> Response:
    output, headers = await _in_helper(errand, runtime, loaded, partial(answer, parsed, runtime.settings))
    return await bodies.send_file(output, _JSON, headers)


async def _in_helper(
    errand: Errand, runtime: Runtime, loaded: LoadedModel, answering: _Answering
) -> tuple[Path, _Headers]:
    output = errand.folder / "answer"
    traffic, headers = await errand.run_with_model(loaded, partial(_write_answer, answering, output))
    runtime.metrics.count_inference(loaded, traffic)
    _log(errand.request, loaded, len(traffic))
    return output, headers


def _log(request: Request, loaded: LoadedModel, n_documents: int) -> None:
    fields = request.scope["state"]["log_fields"]
    fields.update(model=loaded.name, version=loaded.version, documents=n_documents)


# What follows runs in a helper.


def _write_answer(answering: _Answering, output: Path, loaded: LoadedModel) -> tuple[Traffic, _Headers]:
    traffic = Traffic()
    headers: _Headers = {}
    with output.open("wb") as stream:
        stream.writelines(answering(loaded, traffic, headers))
    return traffic, headers


def _score_upload(
    upload: Upload,
    options: ScoreOptions,
    settings: Settings,
    loaded: LoadedModel,
    traffic: Traffic,
    headers: _Headers,
) -> Iterator[bytes]:
    report = ReadReport()
    documents = upload.unpack().documents(options, settings, report)
    yield from score(
        loaded.model,
        documents,
        format=options.format,
        include=options.include,
        min_confidence=options.min_confidence,
        bom=options.bom,
        on_batch=traffic.add,
        limits=settings.limits,
    )
    headers["X-Read-Report"] = json.dumps(asdict(report))
