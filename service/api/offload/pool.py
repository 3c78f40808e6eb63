"""The serving process's side: admission, spooling, and calls to the helper processes."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from pathlib import Path
from typing import TypeVar, TypeVarTuple

import anyio
from anyio import to_process, to_thread
from fastapi.concurrency import contextmanager_in_threadpool
from starlette.requests import ClientDisconnect, Request

from lda_engine import LDAError
from service.api import bodies
from service.api.offload.handover import Handover, ModelNotHeldError
from service.api.offload.uploads import Upload
from service.api.problems import Refusal
from service.logs import RemoteError, describe_exception
from service.storage.backend import Backend
from service.storage.disk import naming_a_full_disk
from service.storage.registry import LoadedModel

Outcome = TypeVar("Outcome")
Arguments = TypeVarTuple("Arguments")

# Below the server, yet not so low that steady small requests would starve a large one.
_NICER_BY = 10


class HelperPool:
    """Helpers start when they are first needed. Use it from the event loop only."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._processes = anyio.CapacityLimiter(backend.settings.helper_processes)
        self._admitted = 0

    @contextmanager
    def admit(self) -> Iterator[None]:
        """A place among the inferences that run or wait away from the event loop."""
        if self._admitted >= (limit := self._backend.settings.max_concurrent_inferences):
            raise Refusal(
                503,
                "overloaded",
                f"The limit of {limit} batches or files at a time is reached. Try again shortly, "
                "or raise LDA_MAX_CONCURRENT_INFERENCES.",
            )
        self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1

    def folder(self) -> AbstractAsyncContextManager[Path]:
        return contextmanager_in_threadpool(self._backend.scratch.directory())

    @asynccontextmanager
    async def receive_upload(self, request: Request) -> AsyncIterator[Upload]:
        async with self.folder() as folder:
            body = await bodies.spool(request.stream(), folder / "body")
            yield Upload(body, request.headers["content-type"])

    async def run(self, task: Callable[[*Arguments], Outcome], *arguments: *Arguments) -> Outcome:
        try:
            return await to_process.run_sync(
                _in_background, task, arguments, cancellable=True, limiter=self._processes
            )
        except anyio.BrokenWorkerProcess as error:
            raise Refusal(
                503,
                "helper_died",
                "The process that handled this request was killed, most likely for lack of memory. "
                "Send less at a time, or give the service more memory.",
            ) from error

    async def run_with_model(
        self, request: Request, loaded: LoadedModel, folder: Path, task: Callable[[Handover], Outcome]
    ) -> Outcome:
        """Stops the helper if the caller hangs up. The request's body must have been read."""
        handover = Handover(loaded.name, loaded.version, dict(loaded.model.labels), folder / "model")
        with anyio.CancelScope() as scope:
            watcher = asyncio.create_task(_cancel_on_disconnect(request, scope))
            try:
                return await self.run(task, handover)
            except ModelNotHeldError:
                # From memory, so that loaded models go on serving while storage is away.
                await to_thread.run_sync(lambda: handover.path.write_bytes(loaded.model.to_bytes()))
                return await self.run(task, handover)
            finally:
                watcher.cancel()
        raise ClientDisconnect


async def _cancel_on_disconnect(request: Request, scope: anyio.CancelScope) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    scope.cancel()


def _in_background(task: Callable[[*Arguments], Outcome], arguments: tuple[*Arguments]) -> Outcome:
    os.setpriority(os.PRIO_PROCESS, 0, os.getpriority(os.PRIO_PROCESS, os.getppid()) + _NICER_BY)
    # A signal to the whole process group is for the server, which first lets this request finish.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    try:
        with naming_a_full_disk():
            return task(*arguments)
    except (LDAError, ModelNotHeldError):
        raise
    except Exception as error:
        raise RemoteError(describe_exception(error)) from None
