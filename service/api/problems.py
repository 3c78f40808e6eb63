"""Every error as an RFC 9457 problem. The one place that gives domain errors an HTTP status."""

import logging
import re
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Match, Route

from lda_engine import LDAError
from service import errors
from service.logs import request_id

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
HANDLED = (LDAError, HTTPException, RequestValidationError, ClientDisconnect)

_STATUSES: dict[type, int] = {
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.QueueFullError: 429,
    errors.CorruptDataError: 500,
    errors.ConfigurationError: 500,
    errors.UnavailableError: 503,
    errors.DiskFullError: 507,
    LDAError: 422,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "1"},
}
_READING = ("GET", "HEAD")
_FAULTS_SHOWN = 5  # a body may repeat one mistake for every document
# Pydantic puts the member of a union that it tried into a fault's place.
_UNION_MEMBER = re.compile(r"\.(?:constrained-\w+|(?:list|literal)\[[^.]*\])(?=\.|$)")


class Problem(BaseModel):
    """An error, after RFC 9457."""

    type: str = Field(description="Always `about:blank`; tell errors apart by `code`.")
    title: str = Field(description="The name of the HTTP status.")
    status: int = Field(description="The HTTP status.")
    code: str = Field(description="A stable name for the kind of error.")
    detail: str = Field(description="The cause and the cure.")
    request_id: str = Field(description="Finds this request in the service's log.")
    option: str | None = Field(
        None,
        exclude_if=lambda option: option is None,
        description="The option or setting that `detail` names first, if it names one.",
    )
    choices: dict[str, list[str]] | None = Field(
        None,
        exclude_if=lambda choices: choices is None,
        description="Where the cure is to choose, as among a file's columns: the option, and its values.",
    )


class Refusal(HTTPException):
    """An error that arises in HTTP itself."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(status, detail)
        self.code = code


def files_only(*, writing: bool = False) -> Refusal:
    detail = (
        "This server only serves model files: it trains, stores and changes nothing, and /docs lists its "
        "routes. Replace a file to change its model, or start a server without --model and LDA_MODEL_FILES."
    )
    return Refusal(405, "serves_files_only", detail) if writing else Refusal(404, "serves_files_only", detail)


def status_of(kind: type[LDAError]) -> int:
    return next(_STATUSES[ancestor] for ancestor in kind.__mro__ if ancestor in _STATUSES)


def invalid(faults: Iterable[Mapping[str, Any]]) -> LDAError:
    """From pydantic's errors. It names each place and never quotes the input."""
    faults = list(faults)
    if faults[0]["type"] == "json_invalid":
        return invalid_json(faults[0].get("ctx", {}).get("error", "it is malformed"))
    sentences = [_describe(fault) for fault in faults[:_FAULTS_SHOWN]]
    if n_more := len(faults) - len(sentences):
        sentences.append(f"And {n_more:,} more.")
    return errors.InvalidRequestError(" ".join(sentences))


def invalid_json(reason: str) -> LDAError:
    cure = (
        "A \\u escape there is half a character, as when a text is cut inside an emoji. Remove it."
        if "hex escape" in reason
        else "Send one JSON object in UTF-8."
    )
    return errors.InvalidRequestError(f"The body is not valid JSON: {reason}. {cure}", "invalid_json")


def _describe(fault: Mapping[str, Any]) -> str:
    place = ".".join(str(part)[:60] for part in fault["loc"]) or "body"
    if fault["type"] == "extra_forbidden":
        return f"`{place}` is not a known field. Remove it, or look up its spelling in /docs."
    return f"`{_UNION_MEMBER.sub('', place)}`: {fault['msg'].removeprefix('Value error, ').rstrip('.')}."


async def respond(request: Request, error: Exception) -> Response:
    """The answer to any exception."""
    if isinstance(error, RequestValidationError):
        error = invalid(error.errors())
    elif _lacks_route(request, error) and request.scope["state"]["runtime"].settings.model_files:
        error = files_only(writing=request.method not in _READING)
    status, code, detail = _classify(request, error)
    request.scope["state"]["log_fields"]["code"] = code
    option, choices = (error.option, error.choices) if isinstance(error, LDAError) else (None, None)
    problem = Problem(
        type="about:blank",
        title=HTTPStatus(status).phrase,
        status=status,
        code=code,
        detail=_servable(detail),
        request_id=request_id.get() or "",
        option=option and errors.SETTING_NAMES.get(option, option),
        choices={name: list(map(_servable, values)) for name, values in choices.items()} if choices else None,
    )
    headers = {"Allow": ", ".join(_methods(request))} if status == 405 else _HEADERS.get(status)
    if request.scope["path"].removeprefix(request.scope.get("root_path", "")).startswith("/v2/"):
        # The clients of the Open Inference Protocol show `error`, and only from plain JSON.
        return JSONResponse({"error": problem.detail} | problem.model_dump(), status, headers)
    return Response(problem.model_dump_json(), status, headers, MEDIA_TYPE)


def _lacks_route(request: Request, error: Exception) -> bool:
    """A GET of a route that takes POST is a slip on any server, and keeps its own message."""
    if type(error) is not HTTPException:
        return False
    return error.status_code == 404 or (error.status_code == 405 and request.method not in _READING)


def _servable(text: str) -> str:
    """A message may quote a name with a lone surrogate, which UTF-8 cannot carry."""
    return text.encode(errors="replace").decode()


def _classify(request: Request, error: Exception) -> tuple[int, str, str]:
    match error:
        case LDAError():
            return status_of(type(error)), error.code, error.worded(errors.SETTING_NAMES)
        case Refusal():
            return error.status_code, error.code, error.detail
        case HTTPException(status_code=404):
            return 404, "not_found", "There is no such route. /docs lists them."
        case HTTPException(status_code=405):
            return 405, "method_not_allowed", f"This route takes {' or '.join(_methods(request))}."
        case HTTPException():
            return error.status_code, "bad_request", f"{error.detail}. /docs describes what this route takes."
        case ClientDisconnect():
            return 400, "client_disconnected", "The connection was closed before the answer was ready."
    logger.error("request failed", exc_info=error)
    return 500, "internal_error", "The service failed. Its log has the cause under this `request_id`."


def _methods(request: Request) -> list[str]:
    """Starlette names only the methods of the first route with this path."""
    routes = (route for route in request.app.routes if isinstance(route, Route))
    fitting = (route for route in routes if route.matches(request.scope)[0] is not Match.NONE)
    return sorted({method for route in fitting for method in route.methods or ()}) or ["GET"]
