"""How a process starts soon, and the rule that none outlives its parent, however that one ends."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

_WATCH_SECONDS = 0.1  # shorter than a restart takes, which may need the orphan's port


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Keep the garbage collector off what is imported: it is never garbage, and searching it is slow."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@cache
def die_with_parent(parent: int) -> None:
    """Call it in a child. The parent gives its own id, since it may be gone before the child can ask."""

    def outlive() -> None:
        # Linux's parent-death signal would fire when the starting thread ends, and macOS has none.
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)

    _die_after(outlive)


@cache
def die_with_supervisor() -> None:
    """The same for a worker that `multiprocessing` started, as uvicorn's are. Any other process lives on."""
    if (supervisor := multiprocessing.parent_process()) is not None:
        _die_after(supervisor.join)


def _die_after(wait: Callable[[], None]) -> None:
    def watch() -> None:
        wait()
        # A process that leads a group takes along whatever it started.
        kill = os.killpg if os.getpgrp() == os.getpid() else os.kill
        kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, name="parent-watch", daemon=True).start()
