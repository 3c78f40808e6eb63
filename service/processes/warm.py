"""What runs in the warm process and in the children that it forks.

Loading the imports and kernels takes far longer than a small job or request, so it is done once. The warm
process itself never holds a user's documents.
"""

import os
import pickle
import socket
import sys
import threading
import warnings
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple, NoReturn

from lda_engine import LDAError
from service.logs import RemoteError, describe_exception
from service.processes.lifetime import die_with_parent, lasting_imports
from service.processes.rehearsal import rehearse, release_freed_memory
from service.storage.disk import naming_a_full_disk

NAME_BYTES = 15  # the most that Linux keeps of a process's name
_NICER_BY = 10  # about a tenth of a core that the server also wants: the work slows, but never stops

_pipe: Connection | None = None


class Outcome(NamedTuple):
    """A task's last message."""

    value: object = None
    error: Exception | None = None


def tell(news: object) -> None:
    """Send news of the running task to whoever watches it. Outside a child, nobody does."""
    if _pipe is not None:
        _pipe.send(news)


def fork_on_demand(modules: tuple[str, ...], *, training: bool, stays_warm: bool) -> None:
    """Each order on standard input has a child's name, the pipe for its tasks, and the pipe for its fate."""
    _show_as(b"lda-warm")
    if stays_warm:
        # Whatever fails here fails in a child too, which names it.
        with lasting_imports(), suppress(Exception):
            for module in modules:
                import_module(module)
            rehearse(training=training)
        release_freed_memory()
    warm, orders = os.getpid(), socket.socket(fileno=0)
    while (order := socket.recv_fds(orders, NAME_BYTES, 2))[0]:
        name, (tasks, fate), *_ = order
        # The other threads only wait for processes, and hold no lock.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pid = os.fork()
        if pid == 0:
            orders.close()
            if stays_warm:
                run_tasks(name, warm, tasks)
            os.set_inheritable(tasks, True)
            program = f"import {__name__}; {__name__}.run_tasks({name!r}, {warm}, {tasks})"
            os.execv(sys.executable, [sys.executable, "-P", "-c", program])
        os.close(tasks)
        threading.Thread(target=_report_fate, args=(pid, Connection(fate)), daemon=True).start()


def _report_fate(pid: int, fate: Connection) -> None:
    with fate:
        with suppress(OSError):
            fate.send(pid)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        with suppress(OSError):
            fate.send(status)


def _give_way(name: bytes) -> None:
    """Serving comes first: for the processor, and on Linux when the kernel must kill for memory."""
    os.nice(_NICER_BY)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    _show_as(name)


def _show_as(name: bytes) -> None:
    with suppress(OSError):
        Path("/proc/self/comm").write_bytes(name)


def run_tasks(name: bytes, warm: int, descriptor: int) -> NoReturn:
    """A child's whole life, which ends when its pipe is closed."""
    global _pipe
    try:
        die_with_parent(warm)
        _give_way(name.strip())
        _pipe = Connection(descriptor)
        while True:
            _pipe.send_bytes(_outcome(_pipe.recv_bytes()))
    finally:
        os._exit(1)


def _outcome(task: bytes) -> bytes:
    try:
        with naming_a_full_disk():
            return pickle.dumps(Outcome(pickle.loads(task)()))
    except LDAError as error:
        return pickle.dumps(Outcome(error=error))
    except MemoryError:
        return pickle.dumps(Outcome(error=MemoryError()))
    except BaseException as error:  # A panic in a Rust library is no `Exception`.
        return pickle.dumps(Outcome(error=RemoteError(describe_exception(error))))
