"""`serve` and `worker`. Each imports the server's libraries only when it runs."""

import signal
import threading
from typing import Annotated

import typer

from service.cli.inputs import open_backend
from service.cli.terminal import progress_bar, say
from service.settings import Settings
from service.startup import lasting_imports


def serve(
    host: Annotated[str, typer.Option(help="Any but a loopback address needs LDA_API_KEYS.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Server processes.")] = 1,
    demo: Annotated[
        bool, typer.Option("--demo", help="If there is no default model, train one on Python's docstrings.")
    ] = False,
) -> None:
    """Serve the API, Swagger UI and the topic explorer. Training jobs run too, unless LDA_RUN_JOBS=false."""
    with lasting_imports():
        from service import server

    settings = Settings()
    if demo:
        server.check_exposure(settings, host)
        _prepare_demo(settings, host, port)
    server.serve(settings, host, port, workers)


def _prepare_demo(settings: Settings, host: str, port: int) -> None:
    from service import demo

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
        from service.logs import configure_logging

    settings = Settings()
    configure_logging(settings.log_level)
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    with open_backend(settings) as backend:
        running = Worker(backend)
        running.start()
        try:
            # A wait with no timeout cannot be interrupted on Windows.
            while not stop.wait(1):
                pass
        finally:
            running.stop()
