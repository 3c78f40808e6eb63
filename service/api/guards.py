"""The checks that every route makes before a byte of the body is read: who calls, and with what."""

import asyncio
import hashlib
import hmac
import ipaddress
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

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

_PRIVATE_SUFFIXES = (".localhost", ".local", ".internal", ".home.arpa")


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
        self._write = declared.get("security") != READ["security"]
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
            state["access"].check(scope["method"], headers, write=self._write)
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


class Access:
    """Who may call what: API keys, and without keys, no page of another web site."""

    def __init__(self, settings: Settings) -> None:
        self._write = [_digest(key.get_secret_value().encode()) for key in settings.api_keys]
        self._read = [_digest(key.get_secret_value().encode()) for key in settings.read_api_keys]
        self._trusted_origins = {origin.lower().rstrip("/") for origin in settings.trusted_origins}

    def check(self, method: str, headers: Mapping[bytes, bytes], *, write: bool) -> None:
        if self._write or self._read:
            self._check_key(headers.get(b"authorization", b""), write=write)
        elif method != "GET" and (b"origin" in headers or b"sec-fetch-site" in headers):
            # Browsers send these with every such request; curl and other services send neither.
            self._check_page(
                {name.decode("latin-1"): text.decode("latin-1") for name, text in headers.items()}
            )

    def _check_key(self, authorization: bytes, *, write: bool) -> None:
        scheme, _, key = authorization.partition(b" ")
        if scheme.lower() != b"bearer":
            detail = "This service needs an API key. Send it as the header 'Authorization: Bearer KEY'."
            raise Refusal(401, "missing_api_key", detail)
        offered = _digest(key.strip())
        writes, reads = _among(offered, self._write), _among(offered, self._read)
        if not writes and not reads:
            detail = "The API key is not known. Use one from LDA_API_KEYS or LDA_READ_API_KEYS."
            raise Refusal(401, "invalid_api_key", detail)
        if write and not writes:
            detail = "This key may only infer and read topics and models. Use one from LDA_API_KEYS."
            raise Refusal(403, "read_only_api_key", detail)

    def _check_page(self, headers: Mapping[str, str]) -> None:
        origin = headers.get("origin", "").lower()
        if origin in self._trusted_origins or _is_own_page(origin, headers):
            return
        raise Refusal(
            403,
            "untrusted_origin",
            "Without API keys, this service takes such a request from a browser only if it comes from the "
            f"service's own pages. If the page at {origin[:200]!r} is yours, add that address to "
            "LDA_TRUSTED_ORIGINS, or set LDA_API_KEYS.",
        )


def _digest(key: bytes) -> bytes:
    """Digests have one length, so comparing them does not tell a key's."""
    return hashlib.sha256(key).digest()


def _among(offered: bytes, known: list[bytes]) -> bool:
    # `any` would stop early, and its time tell which key matched.
    return sum(hmac.compare_digest(offered, digest) for digest in known) > 0


def _is_own_page(origin: str, headers: Mapping[str, str]) -> bool:
    try:
        page = urlsplit(origin)
    except ValueError:
        return False
    if "sec-fetch-site" in headers:
        same_origin = headers["sec-fetch-site"] in ("same-origin", "none")
    else:
        hosts = (headers.get("host", ""), headers.get("x-forwarded-host", "").partition(",")[0])
        same_origin = bool(page.netloc) and page.netloc in (host.strip().lower() for host in hosts)
    # A site that points its own name at this machine (DNS rebinding) looks same-origin too. It cannot
    # do so over https, where it has no certificate here, or with a name that nobody can register.
    return same_origin and (page.scheme == "https" or _is_unregistrable(page.hostname or ""))


def _is_unregistrable(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return "." not in host or host.endswith(_PRIVATE_SUFFIXES)
    return True
