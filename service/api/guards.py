"""The checks that every route makes before a byte of the body is read: who calls, and with what."""

import asyncio
from typing import Any

from fastapi import APIRouter
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from starlette.datastructures import QueryParams
from starlette.types import Message, Receive, Scope, Send

from service.api.problems import Refusal
from service.errors import InvalidRequestError
from service.settings import Settings

SCHEME = "ApiKey"

# A route passes one of these as `openapi_extra`, so what is documented is what is enforced.
OPEN: dict[str, Any] = {"security": []}
READ: dict[str, Any] = {"security": [{SCHEME: ["read"]}]}
WRITE: dict[str, Any] = {"security": [{SCHEME: ["write"]}]}
# Documents under any media type, or none, as some clients of a standard protocol send them.
ANY_BODY: dict[str, Any] = {"requestBody": {"content": {"*/*": {}}}}

# FastAPI parses such a body on the event loop. None holds more than a label.
_SMALL_BODY_BYTES = 16 * 2**10

_JSON, _FORM = "application/json", "multipart/form-data"
_CURL = {_JSON: "-H 'Content-Type: application/json' -d '{...}'", _FORM: "-F file=@documents.csv"}


class GuardedRoute(APIRoute):
    """Checks access, the query, and the body's size, type and pace. By default it takes a write key."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        declared = self.openapi_extra or {}
        self._open = declared.get("security") == OPEN["security"]
        self.writes = not self._open and declared.get("security") != READ["security"]
        own_body = declared.get("requestBody", {}).get("content", {})
        self._reads_documents = bool(own_body)
        self._media_type: str | None = next(iter(own_body), _JSON if self.body_field else None)
        elsewhere = [*self.dependant.path_params, *self.dependant.header_params]
        self._query_names = [
            field.alias for field in get_flat_params(self.dependant) if field not in elsewhere
        ]

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] in (self.methods or ()):
            receive = self.guard(scope, receive)
        await super().handle(scope, receive, send)

    def guard(self, scope: Scope, receive: Receive) -> Receive:
        """Refuse the request, or return a `receive` that holds its body to the limit and the timeout."""
        state, headers = scope["state"], dict(scope["headers"])
        if not self._open:
            state["access"].check(scope, headers, write=self.writes)
        if scope["query_string"]:
            self._check_query(QueryParams(scope["query_string"]))
        receive = self._bound_body(state["runtime"].settings, headers, receive)
        if self._media_type:
            _check_type(self._media_type, headers)
        return receive

    def _check_query(self, query: QueryParams) -> None:
        for name in query:
            if name not in self._query_names:
                known = ", ".join(self._query_names) or "none"
                detail = f"The query parameter {name[:60]!r} is not known. This route takes: {known}."
                raise InvalidRequestError(detail, "unknown_parameter")

    def _bound_body(self, settings: Settings, headers: dict[bytes, bytes], receive: Receive) -> Receive:
        if self._media_type == _FORM:
            limit, setting = int(settings.max_file_bytes), "LDA_MAX_FILE_BYTES"
        elif self._reads_documents:
            limit, setting = int(settings.max_body_bytes), "LDA_MAX_BODY_BYTES"
        else:
            limit, setting = _SMALL_BODY_BYTES, None

        if int(headers.get(b"content-length", 0)) > limit:
            raise _too_large(limit, setting)
        received, arriving = 0, True

        async def receive_bounded() -> Message:
            nonlocal received, arriving
            if not arriving:  # Whoever listens now waits for the caller to hang up.
                return await receive()
            try:
                async with asyncio.timeout(settings.client_timeout_seconds):
                    message = await receive()
            except TimeoutError:
                raise Refusal(
                    408,
                    "request_timeout",
                    f"No more of the body came for {settings.client_timeout_seconds:g} seconds. "
                    "Send it again, or raise LDA_CLIENT_TIMEOUT_SECONDS.",
                ) from None
            received, arriving = received + len(message.get("body", b"")), message.get("more_body", False)
            if received > limit:
                raise _too_large(limit, setting)
            return message

        return receive_bounded


def _check_type(media_type: str, headers: dict[bytes, bytes]) -> None:
    given = headers.get(b"content-type", b"").partition(b";")[0].strip().lower()
    if given != media_type.encode() and media_type != "*/*":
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
