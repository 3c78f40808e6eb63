"""The ASGI application: `uvicorn --factory service.app:create_app`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI

from service.api import problems
from service.api.observer import Observer
from service.api.openapi import mount_docs
from service.api.routes import corpora, inference, models, operations, topics, training
from service.api.runtime import Runtime, running
from service.explorer import mount_explorer
from service.observability.logs import configure_logging
from service.settings import Settings


def create_app(settings: Settings | None = None) -> FastAPI:
    """Settings come from the environment unless given. Nothing is opened until the app starts."""
    resolved = settings or Settings()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Runtime]]:
        configure_logging(resolved.log_level)
        async with running(resolved) as runtime:
            yield {"runtime": runtime}

    app = FastAPI(
        title="lda-service",
        version=version("lda-service"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        root_path_in_servers=False,
        # A redirect's absolute URL would be wrong behind a proxy.
        redirect_slashes=False,
        exception_handlers=dict.fromkeys(problems.HANDLED, problems.respond),
    )
    app.add_middleware(Observer)
    # Flat, with /infer first: routes are tried in order, and an included router matches twice.
    groups = inference, training, topics, models, corpora, operations
    app.router.routes[:0] = [route for group in groups for route in group.router.routes]
    mount_docs(app)
    mount_explorer(app)
    return app
