"""A server's or a worker's handle on its warm process, and on each child that is forked from it."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from typing import Any, Self, TypeVar

import psutil

from service.processes import warm
from service.processes.lifetime import fork_child, lasting_imports, start_child
from service.processes.memory import KernelKills
from service.processes.rehearsal import load_compiler

Value = TypeVar("Value")

SERVER_MODULES = "service.app", "service.api.storing", "service.jobs.trainer"
"""What the children of a server with storage need."""

STAYS_WARM = sys.platform == "linux"  # macOS's system libraries do not survive a fork
_WATCH_SECONDS = 0.02  # a thread fills some tens of megabytes in this time
_REAPING_SECONDS = 5  # a warm process that is suspended must not hold up whoever ends a child


class ChildDied(Exception):
    def __init__(self, status: int | None) -> None:
        """`status` is negative for a signal, and None if the warm process died and so cannot tell."""
        self.status = status

    def __str__(self) -> str:
        if self.status is None:
            return "the warm process died"
        return f"exit status {self.status}" if self.status >= 0 else str(signal.strsignal(-self.status))


class WarmProcess:
    """It is started when it is first needed, and again if it has died. Any thread may use it."""

    def __init__(self, *modules: str, training: bool) -> None:
        """It imports `modules`, which should bring in whatever the children's tasks need."""
        self._modules, self._training = modules, training
        self._lock = threading.RLock()
        self._process: psutil.Process | None = None

    def start(self) -> int:
        """Returns its pid, without waiting for it to be ready."""
        with self._lock:
            if self._process is None or self._process.status() == psutil.STATUS_ZOMBIE:
                self.stop()
                arguments = f"{self._modules!r}, training={self._training}, stays_warm={STAYS_WARM}"
                program = f"import {warm.__name__} as warm; warm.fork_on_demand({arguments})"
                self._orders, theirs = socket.socketpair()
                with theirs:
                    self._process = start_child(program, stdin=theirs)
            return int(self._process.pid)

    def start_as_copy(self) -> None:
        """Load the modules here and fork, so that the two processes share that memory and the wait.

        Call it before anything is opened. Where a fork is not safe, it leaves the work to `start`.
        """
        if STAYS_WARM and threading.active_count() == 1:
            with lasting_imports():
                for module in self._modules:
                    import_module(module)
                load_compiler()
            work = partial(warm.fork_on_demand, (), training=self._training, stays_warm=True)
            self._orders, theirs = socket.socketpair()
            with theirs:
                self._process = fork_child(work, stdin=theirs)

    def fork(self, name: str) -> "Child":
        """Returns at once: the child's first task waits for it. `name` is what `top` shows."""
        (tasks, their_tasks), (fate, their_fate) = Pipe(), Pipe()
        with self._lock, their_tasks, their_fate:
            pid, order = self.start(), name.encode().ljust(warm.NAME_BYTES)
            with suppress(ConnectionError):  # It died just now, which the child's first task reports.
                socket.send_fds(self._orders, [order], [their_tasks.fileno(), their_fate.fileno()])
            return Child(psutil.Process(pid), tasks, fate)

    def stop(self) -> None:
        """End it, and its children with it."""
        with self._lock:
            if self._process is not None:
                # macOS answers PermissionError for a group that has only dead members.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL)
                self._process.wait()
                self._orders.close()
                self._process = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


class Child:
    """Runs tasks one after another at a low priority, until it is closed."""

    def __init__(self, parent: psutil.Process, tasks: Connection, fate: Connection) -> None:
        self.process = self._parent = parent
        """The warm process, for as long as that has not got round to the fork."""
        self._tasks, self._fate = tasks, fate

    @property
    def is_forked(self) -> bool:
        return self.process is not self._parent

    @property
    def is_alive(self) -> bool:
        with suppress(psutil.NoSuchProcess):
            return not self._tasks.closed and self.process.status() != psutil.STATUS_ZOMBIE
        return False

    def call(self, task: Callable[[], Value], watch: Callable[[Any], None]) -> Value:
        """Return or raise what the task does. A death raises `ChildDied`, or `MemoryError` if that caused it.

        `watch` gets what the task `tell`s, and None at short intervals. If it raises, the child is killed.
        """
        kills = KernelKills()
        try:
            outcome = self._follow(task, watch, kills)
        except (EOFError, OSError, psutil.NoSuchProcess):
            status = self._kill()
            if status == -signal.SIGKILL and kills.lately():
                raise MemoryError from None
            raise ChildDied(status) from None
        except BaseException:
            self._kill()
            raise
        if outcome.error:
            raise outcome.error
        return outcome.value  # type: ignore[return-value]

    def _follow(self, task: object, watch: Callable[[Any], None], kills: KernelKills) -> warm.Outcome:
        while not self.is_forked and not self._fate.poll(_WATCH_SECONDS):
            watch(None)
        if not self.is_forked:
            self.process = psutil.Process(self._fate.recv())
        watch(None)  # It sees the child as it was before the task.
        self._tasks.send(task)
        while True:
            news = self._tasks.recv() if self._tasks.poll(_WATCH_SECONDS) else None
            if isinstance(news, warm.Outcome):
                return news
            kills.look()
            watch(news)

    def close(self) -> None:
        """A child with no task ends when its pipe does, so this does not wait."""
        self._tasks.close()
        self._fate.close()

    def _kill(self) -> int | None:
        """Returns the exit status, once the child is gone."""
        with self._tasks, self._fate, suppress(EOFError, OSError):
            if self.is_forked:
                with suppress(psutil.NoSuchProcess):
                    self.process.kill()
                if self._fate.poll(_REAPING_SECONDS):
                    return int(self._fate.recv())
        return None
