"""Gives each request an id, one log line, its metrics and, whatever goes wrong, an answer."""

import logging
import re
from random import getrandbits
from time import perf_counter
from typing import Any

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service.api import problems
from service.api.guards import GuardedRoute
from service.logs import log_directly, request_id

logger = logging.getLogger("service.requests")

_SAFE_ID = re.compile(rb"[A-Za-z0-9._:-]{1,128}")
# W3C Trace Context. A later version may add fields; an id of zeros is no id.
_TRACEPARENT = re.compile(
    rb"(?!ff|00.{54})[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}(?:-.*)?"
)
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_POLLED = {"/health/live", "/health/ready", "/v2/health/live", "/v2/health/ready", "/metrics"}


class Entrance:
    def __init__(self, app: ASGIApp, *, shortcut: GuardedRoute) -> None:
        """A POST to `shortcut` skips FastAPI, but none of the route's guards.

        Its endpoint must take only the request and return a response, since nothing is injected.
        """
        self.app = app
        self.shortcut = shortcut

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        began = perf_counter()
        identifier, trace_id = _identify(scope)
        token = request_id.set(identifier.decode())
        # Routes add what only they know.
        fields: dict[str, Any] = scope["state"].setdefault("log_fields", {})
        status = 0

        async def send_observed(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = (b"x-request-id", identifier), (b"x-content-type-options", b"nosniff")
                message["headers"] = [*message["headers"], *added]
            await send(message)

        try:
            path = scope["path"].removeprefix(scope.get("root_path", ""))
            if path == self.shortcut.path and scope["method"] == "POST":
                scope["route"] = self.shortcut
                response = await self.shortcut.endpoint(Request(scope, self.shortcut.guard(scope, receive)))
                await response(scope, receive, send_observed)
            else:
                await self.app(scope, receive, send_observed)
        except Exception as error:
            if status:
                # The server then drops the connection, so half an answer cannot pass for a whole one.
                raise
            response = await problems.respond(Request(scope), error)
            await response(scope, receive, send_observed)
        finally:
            _record(scope, status, perf_counter() - began, fields, trace_id)
            request_id.reset(token)


def _identify(scope: Scope) -> tuple[bytes, str | None]:
    """The request's id and its trace's: a caller's own, so that it can be followed across services."""
    identifier = trace_id = None
    for name, value in scope["headers"]:
        if name == b"x-request-id" and _SAFE_ID.fullmatch(value):
            identifier = value
        elif name == b"traceparent" and (parent := _TRACEPARENT.fullmatch(value)):
            trace_id = parent[1].decode()
    return identifier or b"%016x" % getrandbits(64), trace_id


def _record(scope: Scope, status: int, seconds: float, fields: dict[str, Any], trace_id: str | None) -> None:
    # The route's template, never the path or query: those are the caller's text, and unbounded.
    route = getattr(scope.get("route"), "path", "other")
    method = scope["method"] if scope["method"] in _METHODS else "other"
    scope["state"]["runtime"].metrics.count_request(method, route, status, seconds)
    fields.update(method=method, route=route, status=status)
    if (spans := scope["state"]["spans"]) and route not in _POLLED:
        trace_id = spans.add(scope, seconds, fields, request_id.get())
    fields["ms"] = round(seconds * 1000, 2)
    if trace_id:
        fields["trace_id"] = trace_id
    level = logging.DEBUG if route in _POLLED else logging.WARNING if status >= 500 else logging.INFO
    log_directly(logger, level, "request", fields)
