"""The one way to the helper processes, which handle large bodies and files. Bodies and answers pass as files.

Parsing, validating and serialising hold the GIL, so on a thread they would stall every small request.
"""

import asyncio
import logging
import math
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import cache, partial
from pathlib import Path
from time import monotonic
from typing import NamedTuple, TypeVar, TypeVarTuple

import anyio
from anyio import to_thread
from fastapi.concurrency import contextmanager_in_threadpool
from starlette.requests import ClientDisconnect, Request

from lda_engine import Limits, Model, load
from service.api.helper_process import HelperProcess, ModelNotHeld
from service.api.problems import Refusal
from service.logs import Outage
from service.settings import Settings
from service.storage.backend import Backend
from service.storage.model_file import TopicNames
from service.storage.registry import LoadedModel
from service.storage.versions import VersionRecord

logger = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")
Arguments = TypeVarTuple("Arguments")

# Below the server, yet not so low that steady small requests would starve a large one.
_NICER_BY = 10
# A body holds its place while it arrives at this rate. A slower one costs little, and must shut nobody out.
_BYTES_A_SECOND = 2**20


class _Handover(NamedTuple):
    """How a helper gets the very version that the serving process chose for a request."""

    record: VersionRecord
    names: TopicNames
    limits: Limits
    path: Path


class HelperPool:
    """Keeps one helper ready, and starts more when they are needed. Use it from the event loop only."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._turns = asyncio.Semaphore(backend.settings.helper_processes)
        # Apart from the routes' threads, which a hung database may all hold.
        self._threads = anyio.CapacityLimiter(math.inf)
        self._idle = [HelperProcess()]
        self._warming: set[asyncio.Task[None]] = set()
        self._places: dict[Errand, float] = {}
        """Until when each request counts against the limit."""

    @asynccontextmanager
    async def admit(self, request: Request) -> AsyncIterator["Errand"]:
        async with contextmanager_in_threadpool(self.backend.scratch.directory()) as folder:
            errand = Errand(self, request, folder)
            try:
                self.hold_place(errand, 0)
                yield errand
            finally:
                self._places.pop(errand, None)

    def hold_place(self, errand: "Errand", seconds: float) -> None:
        """Count the request for at least this long, or refuse it if it has no place and none is free."""
        now, limit = monotonic(), self.backend.settings.max_concurrent_inferences
        held = self._places.get(errand, 0)
        if held <= now and sum(until > now for until in self._places.values()) >= limit:
            raise Refusal(
                503,
                "overloaded",
                f"The limit of {limit} batches or files at a time is reached. Try again shortly, "
                "or raise LDA_MAX_CONCURRENT_INFERENCES.",
            )
        self._places[errand] = max(held, now + seconds)

    async def run(self, task: Callable[[], Outcome]) -> Outcome:
        """If it is cancelled, the helper is killed."""
        async with self._turns:
            try:
                while self._idle:
                    with suppress(ConnectionError):  # It died while idle, and so never read the task.
                        return await self._run_in(self._idle.pop(), task)
                return await self._run_in(HelperProcess(), task)
            except (EOFError, OSError) as error:
                raise Refusal(
                    503,
                    "helper_died",
                    "The process that handled this request was killed, most likely for lack of memory. "
                    "Send less at a time, or give the service more memory.",
                ) from error
            finally:
                if not self._idle and task is not warm_kernels:
                    self.warm_up()

    async def _run_in(self, helper: HelperProcess, task: Callable[[], Outcome]) -> Outcome:
        try:
            outcome, error = await to_thread.run_sync(
                helper.call, partial(_in_background, task), abandon_on_cancel=True, limiter=self._threads
            )
        except BaseException:
            helper.kill()
            with anyio.CancelScope(shield=True):
                await to_thread.run_sync(self._clear_up_after, helper, limiter=self._threads)
            raise
        self._idle.append(helper)
        if error:
            raise error
        return outcome  # type: ignore[no-any-return]

    def _clear_up_after(self, helper: HelperProcess) -> None:
        helper.wait()
        self.backend.scratch.sweep()

    def warm_up(self) -> asyncio.Task[None]:
        """Get a helper ready, so that no request has to wait for one to start."""

        async def warm() -> None:
            with Outage(logger, "Could not start a helper process"):
                await self.run(warm_kernels)

        self._warming.add(task := asyncio.create_task(warm()))
        task.add_done_callback(self._warming.discard)
        return task

    async def close(self) -> None:
        for task in self._warming:
            task.cancel()
        await asyncio.gather(*self._warming, return_exceptions=True)
        for helper in self._idle:
            helper.kill()
            helper.wait()


class Errand:
    """A request that has been admitted, with a folder to work in."""

    def __init__(self, pool: HelperPool, request: Request, folder: Path) -> None:
        self._pool = pool
        self.request = request
        self.folder = folder

    async def spool(self, chunks: AsyncIterator[bytes]) -> Path:
        path = self.folder / "body"
        async with await anyio.open_file(path, "wb") as file:
            async for chunk in chunks:
                self._pool.hold_place(self, len(chunk) / _BYTES_A_SECOND)
                await file.write(chunk)
        return path

    async def run(self, task: Callable[[*Arguments], Outcome], *arguments: *Arguments) -> Outcome:
        """Stops the helper if the caller hangs up. The request's body must have been read."""
        self._pool.hold_place(self, math.inf)
        with anyio.CancelScope() as scope:
            watcher = asyncio.create_task(self._cancel_on_disconnect(scope))
            try:
                return await self._pool.run(partial(task, *arguments))
            finally:
                watcher.cancel()
        raise ClientDisconnect

    async def run_with_backend(
        self, task: Callable[[Backend, *Arguments], Outcome], *arguments: *Arguments
    ) -> Outcome:
        return await self.run(_with_backend, self._pool.backend.settings, task, arguments)

    async def run_with_model(self, loaded: LoadedModel, task: Callable[[LoadedModel], Outcome]) -> Outcome:
        path, limits = self.folder / f"{loaded.name}@{loaded.version}", self._pool.backend.settings.limits
        handover = _Handover(loaded.record, TopicNames.of(loaded.model), limits, path)
        try:
            return await self.run(_with_model, handover, task)
        except ModelNotHeld:
            # From memory, so that loaded models go on serving while storage is away.
            await to_thread.run_sync(lambda: path.write_bytes(loaded.model.to_bytes()))
            return await self.run(_with_model, handover, task)

    async def _cancel_on_disconnect(self, scope: anyio.CancelScope) -> None:
        while (await self.request.receive())["type"] != "http.disconnect":
            pass
        scope.cancel()


def warm_kernels() -> None:
    # The kernels are compiled for the process, so any model will do, also on an empty server.
    model = Model.from_arrays([[2, 1], [1, 2]], 0.1, ["warm", "up"])
    model.warm_up()
    model.explain(["warm up"])  # for its imports


# What follows runs in a helper.


def _in_background(task: Callable[[], Outcome]) -> Outcome:
    if task is not warm_kernels:  # The server is not ready before that ends, however busy the machine.
        os.setpriority(os.PRIO_PROCESS, 0, os.getpriority(os.PRIO_PROCESS, os.getppid()) + _NICER_BY)
    return task()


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
            raise ModelNotHeld
        _held.clear()
        _held[key] = load(handover.path, limits=handover.limits)
    return task(LoadedModel(handover.record, handover.names.given_to(_held[key])))
