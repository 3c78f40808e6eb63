"""Serves the topic explorer: a static page at `/` that talks to the public API, and its chart library."""

import json
import os
from pathlib import Path

from fastapi import FastAPI
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from lda_engine import FILE_FORMATS

HERE = Path(__file__).parent
PLOTLY = "plotly.min.js"

CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        "connect-src 'self'",
        # Plotly writes its own style sheet, and draws an exported image from a blob.
        "style-src 'self' 'unsafe-inline'",
        "img-src 'self' data: blob:",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
    ]
)


class ExplorerFiles(StaticFiles):
    """The `static` folder, and Plotly's bundle alone out of its package data."""

    def __init__(self) -> None:
        super().__init__(directory=HERE / "static")
        self._plotly = StaticFiles(packages=[("plotly", "package_data")])

    def lookup_path(self, path: str) -> tuple[str, os.stat_result | None]:
        return self._plotly.lookup_path(path) if path == PLOTLY else super().lookup_path(path)

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # The page's own files are revalidated, so that an upgrade never mixes old and new modules.
        response.headers["Cache-Control"] = "public, max-age=604800" if path == PLOTLY else "no-cache"
        return response


async def page(_: Request) -> Response:
    headers = {
        "Content-Security-Policy": CONTENT_SECURITY_POLICY,
        "Cache-Control": "no-cache",
        "X-Content-Type-Options": "nosniff",
    }
    return FileResponse(HERE / "index.html", headers=headers)


def mount_explorer(app: FastAPI, *, read_only: bool = False) -> None:
    """Serve the page at `/` and its files under `/explorer/`. Neither needs a key.

    With `read_only`, the page offers nothing that trains, stores or changes.
    """
    facts = {"FILE_FORMATS": FILE_FORMATS, "READ_ONLY": read_only}
    module = "".join(f"export const {name} = {json.dumps(value)};\n" for name, value in facts.items())

    async def about_service(_: Request) -> Response:
        return Response(module, media_type="text/javascript", headers={"Cache-Control": "no-cache"})

    app.add_route("/", page, include_in_schema=False)
    app.add_route("/explorer/js/service.js", about_service, include_in_schema=False)
    app.mount("/explorer", GZipMiddleware(ExplorerFiles(), compresslevel=5))
