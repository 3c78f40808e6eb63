"""One helper process: the server's handle on it, and the loop that it runs."""

import pickle
import subprocess
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

from lda_engine import LDAError
from service.logs import RemoteError, describe_exception
from service.processes import start_child
from service.storage.disk import naming_a_full_disk

# Importing the application now spares the first request from importing its route.
_PROGRAM = f"import service.app, {__name__} as helper; helper.serve(%d)"


class ModelNotHeld(Exception):
    """A helper asks for a model's file."""


class HelperProcess:
    def __init__(self) -> None:
        self._pipe, theirs = Pipe()
        with theirs:
            self._process = start_child(
                _PROGRAM % theirs.fileno(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # A library's warning may quote a document.
                pass_fds=[theirs.fileno()],
            )

    def call(self, task: Callable[[], Any]) -> tuple[Any, Exception | None]:
        """What the task returned or raised. Blocks; raises EOFError or ConnectionError if it dies."""
        self._pipe.send(task)
        return self._pipe.recv()  # type: ignore[no-any-return]

    def kill(self) -> None:
        self._process.kill()

    def wait(self) -> None:
        self._process.wait()


def serve(descriptor: int) -> None:
    with Connection(descriptor) as pipe, suppress(EOFError):
        while True:
            pipe.send_bytes(_outcome(pipe.recv_bytes()))


def _outcome(task: bytes) -> bytes:
    try:
        with naming_a_full_disk():
            return pickle.dumps((pickle.loads(task)(), None))
    except (LDAError, ModelNotHeld) as error:
        return pickle.dumps((None, error))
    except Exception as error:
        return pickle.dumps((None, RemoteError(describe_exception(error))))
