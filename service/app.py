"""The ASGI application: `uvicorn --factory service.app:create_app`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from service.processes import die_with_supervisor, lasting_imports

with lasting_imports():
    from fastapi import FastAPI

    from service.api import (
        category_routes,
        corpus_routes,
        document_routes,
        evaluate_routes,
        infer_routes,
        model_routes,
        probe_routes,
        problems,
        theme_routes,
        topic_routes,
        train_routes,
    )
    from service.api.access import Access
    from service.api.entrance import Entrance
    from service.api.guards import GuardedRoute
    from service.api.openapi import mount_docs
    from service.api.runtime import running
    from service.explorer import mount_explorer
    from service.logs import configure_logging
    from service.settings import Settings


def create_app(settings: Settings | None = None) -> FastAPI:
    """Settings come from the environment unless given. Nothing is opened until the app starts."""
    die_with_supervisor()
    resolved = settings or Settings()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, object]]:
        configure_logging(resolved.log_level)
        async with running(resolved) as runtime:
            yield {"runtime": runtime, "access": Access(resolved)}

    app = FastAPI(
        title="lda-service",
        version=version("lda-service"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        root_path_in_servers=False,
        # A redirect's absolute URL would be wrong behind a proxy.
        redirect_slashes=False,
        # Its records quote exceptions, and so perhaps documents; and it costs each request time.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        exception_handlers=dict.fromkeys(problems.HANDLED, problems.respond),
    )
    # Not `include_router`, which matches each request twice and hides the routes from a 405's `Allow`.
    for group in (
        train_routes,
        topic_routes,
        infer_routes,
        evaluate_routes,
        model_routes,
        theme_routes,
        category_routes,
        document_routes,
        corpus_routes,
        probe_routes,
    ):
        app.routes.extend(group.router.routes)
    busiest = next(
        route for route in app.routes if isinstance(route, GuardedRoute) and route.path == "/infer"
    )
    app.add_middleware(Entrance, shortcut=busiest)
    mount_docs(app)
    mount_explorer(app)
    return app
