"""The helper processes, which handle large bodies and files whole. Bodies and answers pass as files.

Parsing, validating and serialising hold the GIL, so on a thread they would stall every small request.
"""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar, TypeVarTuple

import anyio
from anyio import to_process, to_thread
from fastapi.concurrency import contextmanager_in_threadpool
from starlette.requests import ClientDisconnect, Request

from lda_engine import LDAError, Limits, Model, load
from service.api.problems import Refusal
from service.logs import RemoteError, describe_exception
from service.processes import die_with_parent
from service.settings import Settings
from service.storage.backend import Backend
from service.storage.disk import naming_a_full_disk
from service.storage.model_file import TopicNames
from service.storage.registry import LoadedModel
from service.storage.versions import VersionRecord

Outcome = TypeVar("Outcome")
Arguments = TypeVarTuple("Arguments")

# Below the server, yet not so low that steady small requests would starve a large one.
_NICER_BY = 10


class CallAgain(Exception):
    """A helper lacks something that only the serving process can give it."""


class _ModelNotHeld(CallAgain):
    """Asks for the model's file."""


class _Handover(NamedTuple):
    """How a helper gets the very version that the serving process chose for a request."""

    record: VersionRecord
    names: TopicNames
    limits: Limits
    path: Path


class HelperPool:
    """Helpers start when they are first needed. Use it from the event loop only."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._processes = anyio.CapacityLimiter(backend.settings.helper_processes)
        self._admitted = 0

    def folder(self) -> AbstractAsyncContextManager[Path]:
        return contextmanager_in_threadpool(self._backend.scratch.directory())

    @asynccontextmanager
    async def admit(self) -> AsyncIterator[Path]:
        """A place among the inferences that run or wait for a helper, and a folder to work in."""
        if self._admitted >= (limit := self._backend.settings.max_concurrent_inferences):
            raise Refusal(
                503,
                "overloaded",
                f"The limit of {limit} batches or files at a time is reached. Try again shortly, "
                "or raise LDA_MAX_CONCURRENT_INFERENCES.",
            )
        self._admitted += 1
        try:
            async with self.folder() as folder:
                yield folder
        finally:
            self._admitted -= 1

    async def run(self, task: Callable[[*Arguments], Outcome], *arguments: *Arguments) -> Outcome:
        try:
            return await to_process.run_sync(
                _in_background, os.getpid(), task, arguments, cancellable=True, limiter=self._processes
            )
        except anyio.BrokenWorkerProcess as error:
            raise Refusal(
                503,
                "helper_died",
                "The process that handled this request was killed, most likely for lack of memory. "
                "Send less at a time, or give the service more memory.",
            ) from error

    async def run_with_backend(
        self, task: Callable[[Backend, *Arguments], Outcome], *arguments: *Arguments
    ) -> Outcome:
        return await self.run(_with_backend, self._backend.settings, task, arguments)

    async def run_with_model(
        self, request: Request, loaded: LoadedModel, folder: Path, task: Callable[[LoadedModel], Outcome]
    ) -> Outcome:
        """Stops the helper if the caller hangs up. The request's body must have been read."""
        path = folder / f"{loaded.name}@{loaded.version}"
        handover = _Handover(loaded.record, TopicNames.of(loaded.model), self._backend.settings.limits, path)
        with anyio.CancelScope() as scope:
            watcher = asyncio.create_task(_cancel_on_disconnect(request, scope))
            try:
                return await self.run(_with_model, handover, task)
            except _ModelNotHeld:
                # From memory, so that loaded models go on serving while storage is away.
                await to_thread.run_sync(lambda: path.write_bytes(loaded.model.to_bytes()))
                return await self.run(_with_model, handover, task)
            finally:
                watcher.cancel()
        raise ClientDisconnect


async def _cancel_on_disconnect(request: Request, scope: anyio.CancelScope) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    scope.cancel()


# What follows runs in a helper.


def _in_background(
    server: int, task: Callable[[*Arguments], Outcome], arguments: tuple[*Arguments]
) -> Outcome:
    die_with_parent(server)
    os.setpriority(os.PRIO_PROCESS, 0, os.getpriority(os.PRIO_PROCESS, os.getppid()) + _NICER_BY)
    # A signal to the whole process group is for the server, which first lets this request finish.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    try:
        with naming_a_full_disk():
            return task(*arguments)
    except (LDAError, CallAgain):
        raise
    except Exception as error:
        raise RemoteError(describe_exception(error)) from None


_open_backend = cache(Backend)


def _with_backend(
    settings: Settings, task: Callable[[Backend, *Arguments], Outcome], arguments: tuple[*Arguments]
) -> Outcome:
    backend = _open_backend(settings)
    try:
        return task(backend, *arguments)
    finally:
        # An idle helper holds no connection: it ends by being killed, which would leave SQLite's log behind.
        backend.database.disconnect()


# The last one used: a helper's memory stays bounded, and a run of requests loads it once.
_held: dict[tuple[str, int], Model] = {}


def _with_model(handover: _Handover, task: Callable[[LoadedModel], Outcome]) -> Outcome:
    key = handover.record.name, handover.record.version
    if key not in _held:
        if not handover.path.exists():
            raise _ModelNotHeld
        _held.clear()
        _held[key] = load(handover.path, limits=handover.limits)
    return task(LoadedModel(handover.record, handover.names.given_to(_held[key])))
