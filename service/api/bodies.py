"""Bodies that hold documents. Their routes read them, so that FastAPI parses none on the event loop."""

from codecs import BOM_UTF8
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any, TypeVar

import anyio
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import StreamingResponse
from starlette.types import Send

from service.api import spooled_json
from service.api.problems import invalid
from service.settings import Settings

Parsed = TypeVar("Parsed", bound=BaseModel)

# The largest JSON body that the serving process parses itself: the GIL is held for all of a parse.
SERVED_BYTES = 256 * 2**10
_CHUNK_BYTES = 256 * 2**10  # each is read on a thread, so smaller ones would mostly cost the hand-over

DECLARED: dict[str, type[BaseModel]] = {}
"""The schemas of such bodies, which FastAPI cannot find in a route's signature."""


def _declare(media_type: str, content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: content}}}


def json_body(schema: type[BaseModel], example: dict[str, Any]) -> dict[str, Any]:
    """For `openapi_extra`."""
    DECLARED[schema.__name__] = schema
    reference = {"$ref": f"#/components/schemas/{schema.__name__}"}
    return _declare("application/json", {"schema": reference, "example": example})


def file_body(description: str) -> dict[str, Any]:
    """For `openapi_extra`."""
    file = {"type": "string", "format": "binary", "description": description}
    schema = {
        "type": "object",
        "properties": {"file": file},
        "required": ["file"],
        "additionalProperties": False,
    }
    return _declare("multipart/form-data", {"schema": schema})


async def read_json(request: Request) -> bytes | AsyncIterator[bytes]:
    """A body of at most `SERVED_BYTES` whole; a larger one as a stream, for a helper process."""
    head, more = b"", True
    # Not `request.stream`, whose generator is a noticeable part of a small request.
    while more and len(head) <= SERVED_BYTES:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        head, more = head + message.get("body", b""), message.get("more_body", False)
    return head if len(head) <= SERVED_BYTES else _rejoin(head, more, request)


async def _rejoin(head: bytes, more: bool, request: Request) -> AsyncIterator[bytes]:
    yield head
    if more:
        async for chunk in request.stream():
            yield chunk


def parse(schema: type[Parsed], body: bytes | Path, settings: Settings) -> Parsed:
    """A body that was spooled is parsed in a helper, and its `documents` only as they are read."""
    options, documents = spooled_json.split(body, settings) if isinstance(body, Path) else (body, None)
    try:
        # A body may be a file that was saved on Windows.
        parsed = schema.model_validate_json(options.removeprefix(BOM_UTF8))
    except ValidationError as error:
        raise invalid(error.errors(include_input=False, include_url=False)) from None
    if documents is not None:
        return parsed.model_copy(update={"documents": documents})
    if len(getattr(parsed, "documents", None) or ()) > settings.max_documents_per_request:
        raise spooled_json.too_many_documents(settings)
    return parsed


class _FileAnswer(StreamingResponse):
    async def stream_response(self, send: Send) -> None:
        """The last bytes end the answer, since a client that has them all may send its next request."""
        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        left = int(self.headers["Content-Length"])
        if not left:
            await send({"type": "http.response.body"})
        async for chunk in self.body_iterator:
            left -= len(chunk)
            await send({"type": "http.response.body", "body": chunk, "more_body": left > 0})


async def send_file(path: Path, media_type: str, headers: dict[str, str] | None = None) -> StreamingResponse:
    """Opens the file at once, so that its folder may be removed before the answer is sent."""
    file = await anyio.open_file(path, "rb")

    async def chunks() -> AsyncIterator[bytes]:
        async with file:
            while chunk := await file.read(_CHUNK_BYTES):
                yield chunk

    length = {"Content-Length": str(path.stat().st_size)}
    return _FileAnswer(chunks(), media_type=media_type, headers=length | (headers or {}))


def attachment(filename: str) -> dict[str, str]:
    """`filename` is made of a model's name and version, which need no quoting."""
    return {"Content-Disposition": f'attachment; filename="{filename}"'}
