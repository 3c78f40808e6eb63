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


class GuardedRoute(APIRoute):
    """Checks access, query names and body size. A route that declares no access needs a write key."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        declared = self.openapi_extra or {}
        self._open = declared.get("security") == OPEN["security"]
        self._write = declared.get("security") != READ["security"]
        self._media_type: str | None = next(iter(declared.get("requestBody", {}).get("content", ())), None)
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
            if self._media_type and self._takes_only_request:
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
        if self._media_type == "multipart/form-data":
            limit, setting = int(runtime.settings.max_file_bytes), "LDA_MAX_FILE_BYTES"
        elif self._media_type:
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


def _too_large(limit: int, setting: str | None) -> Refusal:
    cure = f"Send less at a time, or raise {setting}." if setting else "This route takes no documents."
    return Refusal(413, "limit_exceeded", f"The body is past the limit of {limit:,} bytes. {cure}")


def guarded_router(tag: str) -> APIRouter:
    """Each operation's id is the name of its function, which generated clients take over."""
    return APIRouter(
        tags=[tag], route_class=GuardedRoute, generate_unique_id_function=lambda route: route.name
    )
