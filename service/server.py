"""Runs the application under uvicorn."""

import ipaddress
import os
import tempfile
from contextlib import ExitStack
from functools import partial

import uvicorn

from service.app import create_app
from service.errors import ConfigurationError
from service.logs import configure_logging
from service.observability.metrics import SHARED_FOLDER_VARIABLE
from service.settings import Settings
from service.storage.backend import Backend


def check_exposure(settings: Settings, host: str) -> None:
    """Refuse to let other machines reach a service that has no keys."""
    if settings.api_keys or settings.read_api_keys or settings.allow_anonymous or _is_loopback(host):
        return
    raise ConfigurationError(
        f"On {host!r}, anyone who can reach this machine could train and delete models. Set LDA_API_KEYS, "
        "listen on 127.0.0.1, or set LDA_ALLOW_ANONYMOUS=true if something else guards the service."
    )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def serve(settings: Settings, host: str = "127.0.0.1", port: int = 8000, workers: int = 1) -> None:
    """Serve until SIGTERM or SIGINT, then let running requests finish and hand the running job back."""
    check_exposure(settings, host)
    configure_logging(settings.log_level)
    # Migrates once, and reports bad storage settings plainly before any worker starts.
    Backend(settings).close()
    with ExitStack() as stack:
        if workers > 1:
            # Workers read this when they start, and add up their metrics through it.
            os.environ[SHARED_FOLDER_VARIABLE] = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="lda-")
            )
        uvicorn.run(
            # uvicorn's workers import the application, and so read the environment themselves.
            partial(create_app, settings) if workers == 1 else "service.app:create_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            # Longer than load balancers commonly keep a connection, so that they close it first.
            timeout_keep_alive=75,
            # The default of five seconds would kill a worker that is slow to start on a busy machine.
            timeout_worker_healthcheck=60,
            timeout_graceful_shutdown=max(1, round(settings.shutdown_seconds)),
        )
