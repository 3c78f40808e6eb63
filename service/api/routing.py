"""The checks that every route makes before a byte of the body is read."""

from typing import Any

from fastapi import APIRouter
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from service.api.access import OPEN, READ
from service.api.problems import Refusal
from service.api.runtime import Runtime
from service.errors import InvalidRequestError

# FastAPI parses such a body on the event loop. None holds more than a label.
_SMALL_BODY_BYTES = 16 * 2**10

_JSON, _FORM = "application/json", "multipart/form-data"
_CURL = {_JSON: "-H 'Content-Type: application/json' -d '{...}'", _FORM: "-F file=@documents.csv"}


class GuardedRoute(APIRoute):
    """Checks access, query names, and the body's size and type. By default a route needs a write key."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        declared = self.openapi_extra or {}
        self._open = declared.get("security") == OPEN["security"]
        self._write = declared.get("security") != READ["security"]
        own_body = declared.get("requestBody", {}).get("content", {})
        self._reads_documents = bool(own_body)
        self._media_type: str | None = next(iter(own_body), _JSON if self.body_field else None)
        parameters = get_flat_params(self.dependant)
        elsewhere = [*self.dependant.path_params, *self.dependant.header_params]
        self._query_names = [field.alias for field in parameters if field not in elsewhere]
        self._takes_only_request = not (parameters or self.dependant.dependencies or self.body_field)

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] in (self.methods or ()):
            runtime: Runtime = scope["state"]["runtime"]
            headers = dict(scope["headers"])
            if not self._open:
                runtime.access.check(scope["method"], headers, write=self._write)
            if scope["query_string"]:
                self._check_query(QueryParams(scope["query_string"]))
            receive = self._bound_body(runtime, headers, receive)
            if self._media_type:
                _check_type(self._media_type, headers)
            if self._reads_documents and self._takes_only_request:
                # Such a route reads its own body and builds its own response: nothing to inject.
                response = await self.endpoint(Request(scope, receive))
                await response(scope, receive, send)
                return
        await super().handle(scope, receive, send)

    def _check_query(self, query: QueryParams) -> None:
        for name in query:
            if name not in self._query_names:
                known = ", ".join(self._query_names) or "none"
                detail = f"The query parameter {name[:60]!r} is not known. This route takes: {known}."
                raise InvalidRequestError(detail, "unknown_parameter")

    def _bound_body(self, runtime: Runtime, headers: dict[bytes, bytes], receive: Receive) -> Receive:
        if self._media_type == _FORM:
            limit, setting = int(runtime.settings.max_file_bytes), "LDA_MAX_FILE_BYTES"
        elif self._reads_documents:
            limit, setting = int(runtime.settings.max_body_bytes), "LDA_MAX_BODY_BYTES"
        else:
            limit, setting = _SMALL_BODY_BYTES, None

        if b"transfer-encoding" not in headers:
            if int(headers.get(b"content-length", 0)) > limit:
                raise _too_large(limit, setting)
            return receive
        received = 0

        async def receive_counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise _too_large(limit, setting)
            return message

        return receive_counting


def _check_type(media_type: str, headers: dict[bytes, bytes]) -> None:
    if headers.get(b"content-type", b"").partition(b";")[0].strip().lower() != media_type.encode():
        detail = f"This route takes a body of type {media_type}. With curl: {_CURL[media_type]}"
        raise Refusal(415, "unsupported_media_type", detail)
    if headers.get(b"content-encoding", b"identity") != b"identity":
        detail = "A compressed body is not read. Send it plain, or upload a .gz or .zip file."
        raise Refusal(415, "unsupported_media_type", detail)


def _too_large(limit: int, setting: str | None) -> Refusal:
    cure = f"Send less at a time, or raise {setting}." if setting else "This route takes no documents."
    return Refusal(413, "limit_exceeded", f"The body is past the limit of {limit:,} bytes. {cure}")


def guarded_router(tag: str) -> APIRouter:
    """Each operation's id is the name of its function, which generated clients take over."""
    return APIRouter(
        tags=[tag], route_class=GuardedRoute, generate_unique_id_function=lambda route: route.name
    )
