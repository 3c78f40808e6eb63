"""The OpenAPI document, and Swagger UI from local files. Every URL is relative, to work behind a prefix."""

import json
from functools import cache, partial
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.staticfiles import StaticFiles

from lda_engine import TextOptions, TrainOptions
from service.api import bodies, guards, problems

_DESCRIPTION = """\
Train LDA topic models and find the topics of new documents.

To start, execute the examples of **POST /train**, **GET /topics** and **POST /infer** in that order.
They use the model name `example`.
"""
_DESCRIPTION_OF_FILES = """\
Find the topics of new documents, by the model files that this server was given.

**GET /models** lists their names. Put one in place of `example` in the examples.
"""
_TAGS = {
    "training": "Train a model and follow the job.",
    "topics": "Read and name a model's topics.",
    "inference": "Find the topics of new documents. The Open Inference Protocol is served too, under `/v2`.",
    "models": "Versions, promotion and model files.",
    "categories": "Correct wrong answers, and rename categories.",
    "documents": "The documents that a version kept: read them, and break them down.",
    "corpora": "Files of documents, stored for training.",
    "operations": "Probes and metrics.",
}
_KEY_HELP = (
    "Needed if the service has keys: one of LDA_API_KEYS, or for the `read` scope of LDA_READ_API_KEYS."
)


def describe(app: FastAPI) -> dict[str, Any]:
    in_use = {tag for route in app.routes for tag in getattr(route, "tags", ())}
    document = get_openapi(
        title=app.title,
        version=app.version,
        description=_DESCRIPTION if "training" in in_use else _DESCRIPTION_OF_FILES,
        routes=app.routes,
        tags=[{"name": name, "description": text} for name, text in _TAGS.items() if name in in_use],
        servers=[{"url": ".", "description": "This server"}],
        separate_input_output_schemas=False,
    )
    components = document["components"]
    models: list[type[BaseModel]] = [*bodies.DECLARED.values(), problems.Problem]
    _, declared = models_json_schema(
        [(model, "validation") for model in models],
        ref_template="#/components/schemas/{model}",
    )
    schemas = declared["$defs"] | components["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    _move_defaults_into_text(schemas)
    components["schemas"] = dict(sorted(schemas.items()))
    components["securitySchemes"] = {
        guards.SCHEME: {"type": "http", "scheme": "bearer", "description": _KEY_HELP}
    }

    content = {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for operations in document["paths"].values():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"]["default"] = {"description": "An error.", "content": content}
            _prefer_examples_to_defaults(operation.get("parameters", []))
    return document


def _prefer_examples_to_defaults(parameters: list[dict[str, Any]]) -> None:
    """Swagger UI fills in a default rather than the first of `examples`, but a schema's `example` wins."""
    for parameter in parameters:
        if "examples" in parameter and "default" in parameter["schema"]:
            parameter["schema"]["example"] = next(iter(parameter["examples"].values()))["value"]


def _move_defaults_into_text(schemas: dict[str, Any]) -> None:
    """Generated clients send every default, which would override what a retraining should inherit."""
    for name, inherited in (("TrainRequest", TrainOptions), ("TextOptions", TextOptions)):
        for option in inherited.model_fields if name in schemas else ():
            field = schemas[name]["properties"][option]
            if (default := field.pop("default", None)) is not None:
                field["description"] += f" Default: `{json.dumps(default)}`."


def _document(request: Request) -> Response:
    """On a thread, since the first request for it builds it."""
    return JSONResponse(request.app.openapi())


async def _swagger_page(request: Request) -> Response:
    return get_swagger_ui_html(
        title=f"{request.app.title} API",
        openapi_url="openapi.json",
        swagger_js_url="swagger/swagger-ui-bundle.js",
        swagger_css_url="swagger/swagger-ui.css",
        swagger_favicon_url="swagger/favicon-32x32.png",
        swagger_ui_parameters={"validatorUrl": None, "displayRequestDuration": True},
    )


async def _to_swagger_page(_: Request) -> Response:
    return RedirectResponse("../docs", 308)


def mount_docs(app: FastAPI) -> None:
    app.openapi = cache(partial(describe, app))  # type: ignore[method-assign]
    app.add_route("/openapi.json", _document, include_in_schema=False)
    app.add_route("/docs", _swagger_page, include_in_schema=False)
    app.add_route("/docs/", _to_swagger_page, include_in_schema=False)
    app.mount(
        "/swagger", GZipMiddleware(StaticFiles(packages=[("fastapi_swagger", "resources")]), compresslevel=5)
    )
