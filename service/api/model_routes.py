"""/models."""

from typing import TYPE_CHECKING, Annotated

from anyio import to_thread
from fastapi import Path, Query, Request, Response
from pydantic import BaseModel, Field

from lda_engine import Changes, ModelInfo
from service.api import bodies, examples
from service.api.allowance import count_input, count_live_version
from service.api.guards import READ, WRITE, guarded_router
from service.api.runtime import Service
from service.api.schemas import PROMOTE_HELP, REFERENCE_HELP, Body, FromVersion, Limit, Listing, Offset
from service.api.uploads import Upload, receive_upload
from service.storage.records import LoadedModel, ModelRecord, Publication, VersionRecord
from service.storage.references import NAME_PATTERN, REFERENCE_PATTERN, Promote, check_name

if TYPE_CHECKING:
    from service.storage.backend import Backend

router = guarded_router("models")

Ref = Annotated[
    str,
    Path(
        description=REFERENCE_HELP,
        json_schema_extra={"pattern": REFERENCE_PATTERN},
        openapi_examples={examples.MODEL: {"value": examples.MODEL}},
    ),
]
Name = Annotated[
    str,
    Path(
        description="A model's name, with no version.",
        json_schema_extra={"pattern": NAME_PATTERN},
        openapi_examples={examples.MODEL: {"value": examples.MODEL}},
    ),
]

_BINARY = "application/octet-stream"
_MAPPED_HERE = 100  # topics; a larger map would hold up other requests, and so is drawn in a helper


class ModelList(Listing):
    """A page of models."""

    models: list[ModelRecord] = Field(description="By name.")


class ModelDetail(ModelRecord, VersionRecord, ModelInfo):
    """One version: its options, quality and training history, with the name's other versions."""

    alpha: list[float] = Field(description="The document-topic prior, one value a topic.")
    eta: float | None = Field(description="The topic-word prior; null for a model made from arrays.")
    imported_from: str | None = Field(
        None,
        description="The source that the model file records, such as `scikit-learn` or `arrays`; "
        "null if this package trained the model.",
    )


class LiveRequest(Body):
    """The version that the bare name is to refer to."""

    version: int = Field(ge=1, le=999_999_999, strict=True, description="An existing version.", examples=[1])


class ChangeReport(Changes, FromVersion):
    """Each topic's fate. Every topic is in `kept`, `new` or `gone`; `split` and `merged` explain some."""

    parent_version: int | None = Field(
        description="The version that this one followed. If null, it followed none and the lists are empty."
    )


class TopicPoint(BaseModel):
    """A topic's place on the map."""

    topic_id: int = Field(description="The topic's index in gamma.")
    x: float = Field(description="The first coordinate.")
    y: float = Field(description="The second coordinate.")


class TopicMap(FromVersion):
    """The topics on a plane, where similar ones are close."""

    points: list[TopicPoint] = Field(description="By topic id.")


@router.get("/models", summary="List models and their versions", openapi_extra=READ)
def list_models(runtime: Service, limit: Limit = 100, offset: Offset = 0) -> ModelList:
    page = runtime.catalog.list(limit=limit, offset=offset)
    return ModelList(models=page.items, total=page.total)


@router.get("/models/{ref}", summary="Show a version's options, quality and history", openapi_extra=READ)
def get_model(runtime: Service, ref: Ref) -> ModelDetail:
    loaded = runtime.registry.get(ref)
    model, record = loaded.model, runtime.catalog.get(loaded.name)
    fields = dict(model.info) | dict(loaded.record) | dict(record)
    fields["live"] = record.live_version == loaded.version
    # The version's `source` says how it reached this service, and hides the file's.
    fields["imported_from"] = None if model.info.source == "trained" else model.info.source
    return ModelDetail(**fields, alpha=model.alpha.tolist(), eta=model.eta)


@router.delete(
    "/models/{ref}", summary="Delete a version, or a whole model", status_code=204, openapi_extra=WRITE
)
def delete_model(
    runtime: Service,
    ref: Ref,
    force: Annotated[bool, Query(description="Needed for a bare name, which removes every version.")] = False,
) -> None:
    """Answers 409 for the live version, and for what a job uses."""
    runtime.backend.catalog.delete(ref, force=force)


@router.get(
    "/models/{ref}/file",
    summary="Download a model file",
    response_class=Response,
    responses={200: {"content": {_BINARY: {"schema": {"type": "string", "format": "binary"}}}}},
    openapi_extra=READ,
)
def download_model(runtime: Service, ref: Ref) -> Response:
    """A safetensors file with the current labels and categories, for `lda_engine.load` or another server."""
    record, data = runtime.catalog.download(ref)
    return Response(
        data, media_type=_BINARY, headers=bodies.attachment(f"{record.name}-{record.version}.safetensors")
    )


@router.post(
    "/models/{name}/versions",
    summary="Upload a model file",
    status_code=201,
    openapi_extra=WRITE | bodies.file_body("A downloaded model, or one written by `Model.save`."),
)
async def upload_model(
    request: Request,
    response: Response,
    runtime: Service,
    name: Name,
    promote: Annotated[Promote, Query(description=PROMOTE_HELP)] = "if_stable",
) -> Publication:
    """The file is validated in full and nothing in it is run. Its topics are matched to the live ones."""
    check_name(name)
    async with runtime.helpers.admit(request) as errand:
        published = await errand.run_with_backend(_add_version, await receive_upload(errand), name, promote)
    await to_thread.run_sync(runtime.backend.registry.refresh, name)
    response.headers["Location"] = f"{request.scope.get('root_path', '')}/models/{name}@{published.version}"
    return published


def _add_version(backend: "Backend", upload: Upload, name: str, promote: Promote) -> Publication:
    count_live_version(backend, name)
    return backend.catalog.upload(name, upload.unpack(field_names=()).path.read_bytes(), promote=promote)


@router.put("/models/{name}/live", summary="Promote a version, or roll back", openapi_extra=WRITE)
def set_live_version(runtime: Service, name: Name, body: LiveRequest) -> ModelRecord:
    """No request fails during the switch, and none mixes versions."""
    return runtime.backend.catalog.promote(name, body.version)


@router.get("/models/{ref}/changes", summary="Compare a version with the one it followed", openapi_extra=READ)
def get_changes(runtime: Service, ref: Ref) -> ChangeReport:
    loaded = runtime.registry.get(ref)
    # A file uploaded under a new name may still tell of the version that it followed elsewhere.
    changes = loaded.model.changes if loaded.parent_version else None
    fates = dict(changes) if changes else dict.fromkeys(Changes.model_fields, ()) | {"rerouted": None}
    return ChangeReport(
        model=loaded.name, version=loaded.version, parent_version=loaded.parent_version, **fates
    )


@router.get("/models/{ref}/map", summary="Place the topics on a map by similarity", openapi_extra=READ)
async def get_topic_map(request: Request, runtime: Service, ref: Ref) -> TopicMap:
    loaded = await to_thread.run_sync(runtime.registry.get, ref)
    if loaded.model.n_topics <= _MAPPED_HERE:
        return await to_thread.run_sync(_topic_map, loaded)
    async with runtime.helpers.admit(request) as errand:
        return await errand.run_with_model(loaded, _topic_map)


def _topic_map(loaded: LoadedModel) -> TopicMap:
    count_input(8 * loaded.model.n_topics**2)  # the distances between the topics
    points = [TopicPoint(topic_id=k, x=x, y=y) for k, (x, y) in enumerate(loaded.model.topic_map().tolist())]
    return TopicMap(model=loaded.name, version=loaded.version, points=points)
