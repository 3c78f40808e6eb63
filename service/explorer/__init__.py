"""The topic explorer: a static page at `/` that talks to the public API."""

from pathlib import Path

from fastapi import FastAPI
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles

STATIC = Path(__file__).parent / "static"


def mount_explorer(app: FastAPI) -> None:
    """Serve the page at `/` and its files under `/explorer/`. Neither needs a key."""
    app.add_route("/", lambda _: FileResponse(STATIC / "index.html"), include_in_schema=False)
    app.mount("/explorer", GZipMiddleware(StaticFiles(directory=STATIC)))
