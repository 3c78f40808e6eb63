"""How a process starts soon, and the rule that none outlives its parent, however that one ends."""

import gc
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import psutil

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


def start_child(program: str, *, stdin: socket.socket) -> psutil.Process:
    """Run Python code in a process that leads a group, prints nothing, and dies with this one."""
    watch = f"import {__name__}; {__name__}.die_with_parent({os.getpid()})"
    with _deaf():
        return psutil.Popen(
            # The same modules as this process has, whatever the working directory holds.
            [sys.executable, "-P", "-c", f"{watch}; {program}"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(path or str(Path.cwd()) for path in sys.path)},
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            process_group=0,
        )


def fork_child(work: Callable[[], None], *, stdin: socket.socket) -> psutil.Process:
    """The same for a function, in a copy of this process."""
    parent = os.getpid()
    with _deaf():
        # The threads that Python warns of are BLAS's, which that library stops for a fork.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pid = os.fork()
        if pid == 0:
            try:
                os.setpgid(0, 0)
                os.dup2(stdin.fileno(), 0)
                stdin.close()
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
                die_with_parent(parent)
                work()
            finally:
                os._exit(1)
    os.setpgid(pid, pid)  # Here too, so that the group is there to be ended however late the child runs.
    return psutil.Process(pid)


@contextmanager
def _deaf() -> Iterator[None]:
    """A signal to stop is for the parent, which first finishes its requests and hands its job back.

    A child inherits the mask, so it is deaf from its first instruction.
    """
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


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
