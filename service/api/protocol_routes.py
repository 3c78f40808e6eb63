"""The Open Inference Protocol, as aliases of /infer and the probes. It has a specification of its own."""

from functools import partial
from typing import Any

from fastapi import Request, Response

from service.api import tensors
from service.api.guards import ANY_BODY, OPEN, READ, guarded_router
from service.api.infer_routes import answer_request, find_model
from service.api.probe_routes import check_live, check_ready
from service.api.runtime import Service

router = guarded_router("inference")
router.include_in_schema = False

_MODEL, _VERSION = "/v2/models/{name}", "/v2/models/{name}/versions/{version}"


@router.get("/v2", openapi_extra=READ)
async def describe_server(request: Request) -> dict[str, Any]:
    return {"name": request.app.title, "version": request.app.version, "extensions": ["binary_tensor_data"]}


@router.get("/v2/health/live", openapi_extra=OPEN)
async def check_server_live(runtime: Service) -> dict[str, bool]:
    await check_live(runtime)
    return {"live": True}


@router.get("/v2/health/ready", openapi_extra=OPEN)
async def check_server_ready(runtime: Service) -> dict[str, bool]:
    """The specification names the field `live`, and KServe's client reads `ready`."""
    await check_ready(runtime)
    return {"live": True, "ready": True}


@router.get(_MODEL, openapi_extra=READ)
@router.get(_VERSION, openapi_extra=READ)
async def describe_model(request: Request, runtime: Service) -> dict[str, Any]:
    loaded = await find_model(runtime, _reference(request))
    about = {"name": loaded.name, "versions": [str(loaded.version)], "platform": request.app.title}
    return about | tensors.signature(loaded)


@router.get(f"{_MODEL}/ready", openapi_extra=READ)
@router.get(f"{_VERSION}/ready", openapi_extra=READ)
async def check_model_ready(request: Request, runtime: Service) -> dict[str, Any]:
    await check_ready(runtime)
    return {"name": (await find_model(runtime, _reference(request))).name, "ready": True}


@router.post(f"{_MODEL}/infer", openapi_extra=READ | ANY_BODY)
@router.post(f"{_VERSION}/infer", openapi_extra=READ | ANY_BODY)
async def infer_tensors(request: Request) -> Response:
    json_length = request.headers.get(tensors.JSON_LENGTH)
    parse = partial(tensors.TensorRequest.parse, _reference(request), json_length)
    return await answer_request(request, parse)


def _reference(request: Request) -> str:
    return "@".join(request.path_params.values())
