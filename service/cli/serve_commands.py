"""`serve` and `worker`. Each imports the server's libraries only when it runs."""

import ipaddress
import os
import resource
import signal
import tempfile
import threading
from contextlib import ExitStack
from functools import partial
from pkgutil import resolve_name
from typing import Annotated

import typer

from service.cli.inputs import open_backend
from service.cli.terminal import progress_bar, say
from service.errors import ConfigurationError
from service.logs import configure_logging
from service.processes import lasting_imports
from service.processes.children import SERVER_MODULES, WarmProcess
from service.settings import Settings
from service.storage.served_files import ServedFiles

_OPEN_FILES = 10_240  # the most that every macOS grants


def serve(
    host: Annotated[str, typer.Option(help="Any but a loopback address needs LDA_API_KEYS.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Server processes.")] = 1,
    demo: Annotated[
        bool, typer.Option("--demo", help="If there is no default model, train one on Python's docstrings.")
    ] = False,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]FILE",
            help="Serve only this model file, with no database or training. Repeatable.",
        ),
    ] = None,
) -> None:
    """Serve the API, Swagger UI and the topic explorer. Training jobs run too, unless LDA_RUN_JOBS=false."""
    if model:
        os.environ["LDA_MODEL_FILES"] = ",".join('"{}"'.format(one.replace('"', '""')) for one in model)
    settings = Settings()
    check_exposure(settings, host)
    if demo and settings.model_files:
        raise ConfigurationError(
            "--demo stores a model, which a server of files cannot. Give only one of them."
        )
    # Each connection takes up to three files, and the usual allowance of 256 or 1,024 is soon gone.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))
    warm = WarmProcess(*SERVER_MODULES, training=settings.run_jobs)
    try:
        if workers == 1 and not settings.model_files:
            warm.start_as_copy()
        if demo:
            _prepare_demo(settings, host, port)
        configure_logging(settings.log_level)
        # Migrates once, and reports bad files and storage settings plainly before any worker starts.
        (ServedFiles(settings) if settings.model_files else open_backend(settings)).close()
        _run_uvicorn(settings, host, port, workers, warm)
    finally:
        warm.stop()


def check_exposure(settings: Settings, host: str) -> None:
    """Refuse to let other machines reach a service that has no keys."""
    if settings.api_keys or settings.read_api_keys or settings.allow_anonymous or _is_loopback(host):
        return
    risk = "use and download its models" if settings.model_files else "train and delete models"
    raise ConfigurationError(
        f"On {host!r}, anyone who can reach this machine could {risk}. Set LDA_API_KEYS, "
        "listen on 127.0.0.1, or set LDA_ALLOW_ANONYMOUS=true if something else guards the service."
    )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _run_uvicorn(settings: Settings, host: str, port: int, workers: int, warm: WarmProcess) -> None:
    """Serve until SIGTERM or SIGINT, then let running requests finish and hand the running job back."""
    import uvicorn

    # Each of several workers imports the application, which reads the same settings from the environment.
    factory = "service.app:create_app"
    with ExitStack() as stack:
        if workers > 1:
            # Workers read this when they start, and add up their metrics through it.
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="lda-")
            )
        uvicorn.run(
            factory if workers > 1 else partial(resolve_name(factory), settings, warm),
            factory=True,
            host=host,
            port=port,
            workers=workers,
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            http="service.api.connection:Connection",
            ws="none",
            timeout_keep_alive=settings.keep_alive_seconds,
            timeout_lame_duck=settings.drain_seconds,
            # The default of five seconds would kill a worker that is slow to start on a busy machine.
            timeout_worker_healthcheck=60,
            timeout_graceful_shutdown=max(1, round(settings.shutdown_seconds)),
        )


def _prepare_demo(settings: Settings, host: str, port: int) -> None:
    from service.cli import demo

    with open_backend(settings) as backend:
        if backend.catalog.live(demo.NAME) is None:
            say("Training a demo model on the docstrings of Python's standard library.")
            with progress_bar() as show:
                demo.publish(backend, show)
    typer.echo(demo.welcome(host, port, needs_key=bool(settings.api_keys or settings.read_api_keys)))


def worker() -> None:
    """Run training jobs and serve nothing, for scaled-out deployments."""
    with lasting_imports():
        from service.jobs.worker import Worker

    settings = Settings()
    configure_logging(settings.log_level)
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    with open_backend(settings) as backend, WarmProcess("service.jobs.trainer", training=True) as warm:
        running = Worker(backend, warm)
        running.start()
        try:
            while not stop.wait(1):
                if running.has_died:
                    raise SystemExit("A thread of the worker has died. The log has the cause.")
        finally:
            running.stop()
