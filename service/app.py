"""The ASGI application: `uvicorn --factory service.app:create_app`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from service.processes import die_with_supervisor, lasting_imports

with lasting_imports():
    from fastapi import FastAPI
    from starlette.routing import BaseRoute

    from service.api import (
        evaluate_routes,
        infer_routes,
        model_routes,
        probe_routes,
        problems,
        protocol_routes,
        theme_routes,
        topic_routes,
    )
    from service.api.access import Access
    from service.api.entrance import Entrance
    from service.api.guards import GuardedRoute
    from service.api.openapi import mount_docs
    from service.api.runtime import running
    from service.api.tracing import exporting
    from service.explorer import mount_explorer
    from service.logs import configure_logging
    from service.processes.children import WarmProcess
    from service.settings import Settings


def create_app(settings: Settings | None = None, warm_process: WarmProcess | None = None) -> FastAPI:
    """Settings come from the environment unless given. Nothing is opened until the app starts."""
    die_with_supervisor()
    resolved = settings or Settings()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, object]]:
        configure_logging(resolved.log_level)
        async with running(resolved, warm_process) as runtime, exporting(app.title, app.version) as spans:
            yield {"runtime": runtime, "access": Access(resolved), "spans": spans}

    app = FastAPI(
        title="lda-service",
        version=version("lda-service"),
        lifespan=lifespan,
        openapi_url=None,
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
    app.routes.extend(_routes(resolved))
    busiest = next(
        route for route in app.routes if isinstance(route, GuardedRoute) and route.path == "/infer"
    )
    app.add_middleware(Entrance, shortcut=busiest)
    mount_docs(app)
    mount_explorer(app, read_only=bool(resolved.model_files))
    return app


def _routes(settings: Settings) -> list[BaseRoute]:
    """A server of files has none that needs a database or a write key."""
    groups = topic_routes, infer_routes, evaluate_routes, model_routes, theme_routes, probe_routes
    routes = [route for group in (*groups, protocol_routes) for route in group.router.routes]
    if settings.model_files:
        return [route for route in routes if isinstance(route, GuardedRoute) and not route.writes]
    with lasting_imports():
        from service.api import storing

    return [*(route for router in storing.ROUTERS for route in router.routes), *routes]
