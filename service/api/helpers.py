"""The one way to the helper processes, which handle large bodies and files. Bodies and answers pass as files.

Parsing, validating and serialising hold the GIL, so on a thread they would stall every small request.
"""

import asyncio
import logging
import math
import os
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache, partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, TypeVar, TypeVarTuple

import anyio
from anyio import to_thread
from fastapi.concurrency import contextmanager_in_threadpool
from starlette.requests import ClientDisconnect, Request

from lda_engine import Limits, Model, load
from service.api import allowance
from service.api.problems import Refusal
from service.logs import Outage
from service.processes.children import Child, ChildDied, WarmProcess
from service.settings import Settings
from service.storage.disk import Scratch
from service.storage.model_file import TopicNames
from service.storage.records import LoadedModel, VersionRecord

if TYPE_CHECKING:
    from service.storage.backend import Backend

logger = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")
Arguments = TypeVarTuple("Arguments")

# A body holds its place while it arrives at this rate. A slower one costs little, and must shut nobody out.
_BYTES_A_SECOND = 2**20
# A run of requests shares a helper and the model that it has loaded. Then the memory is given back.
_IDLE_SECONDS = 10
_KEPT_BYTES = 128 * 2**20  # a helper that a request has grown by more is not used again


class _Helper:
    """Its methods block. A child whose caller has gone is killed, so none is left with a task half done."""

    def __init__(self, child: Child, settings: Settings) -> None:
        self.child, self._settings = child, settings
        self.abandoned = False
        self._holds: tuple[str, int] | None = None

    def call(self, task: Callable[[], Outcome], input_bytes: float = math.inf) -> Outcome:
        """Without `input_bytes`, the task is the service's own, and its memory is not bounded."""
        memory = allowance.MemoryWatch(self.child, self._settings, input_bytes)

        def watch(more_input: int | None) -> None:
            if self.abandoned:
                raise ClientDisconnect
            memory.check(more_input or 0)

        try:
            return self.child.call(partial(_silently, task), watch)
        finally:
            # What the allocator keeps would come on top of the next request's allowance.
            if input_bytes < math.inf and memory.taken > _KEPT_BYTES:
                self.child.close()

    def hold(self, loaded: LoadedModel, folder: Path) -> None:
        """It holds one model at a time, so its memory stays bounded."""
        if self._holds != (loaded.name, loaded.version):
            self._holds, path = None, folder / "model"
            # From memory, so that loaded models go on serving while storage is away.
            path.write_bytes(loaded.model.to_bytes())
            self.call(partial(_hold, path, self._settings.limits))
            self._holds = loaded.name, loaded.version


class HelperPool:
    """Forks helpers when they are needed, and ends them when they are not. Use it from the event loop."""

    def __init__(self, settings: Settings, scratch: Scratch, warm: WarmProcess) -> None:
        self.settings = settings
        self._scratch = scratch
        self._warm = warm
        self._turns = asyncio.Semaphore(settings.helper_processes)
        # Apart from the routes' threads, which a hung database may all hold.
        self._threads = anyio.CapacityLimiter(math.inf)
        self._idle: dict[_Helper, asyncio.TimerHandle] = {}
        self._places: dict[Errand, float] = {}
        """Until when each request counts against the limit."""

    @asynccontextmanager
    async def admit(self, request: Request) -> AsyncIterator["Errand"]:
        async with contextmanager_in_threadpool(self._scratch.directory()) as folder:
            errand = Errand(self, request, folder)
            try:
                self.hold_place(errand, 0)
                yield errand
            finally:
                self._places.pop(errand, None)

    def hold_place(self, errand: "Errand", seconds: float) -> None:
        """Count the request for at least this long, or refuse it if it has no place and none is free."""
        now, limit = monotonic(), self.settings.max_concurrent_inferences
        held = self._places.get(errand, 0)
        if held <= now and sum(until > now for until in self._places.values()) >= limit:
            raise Refusal(
                503,
                "overloaded",
                f"The limit of {limit} batches or files at a time is reached. Try again shortly, "
                "or raise LDA_MAX_CONCURRENT_INFERENCES.",
            )
        self._places[errand] = max(held, now + seconds)

    async def run(self, work: Callable[[_Helper], Outcome]) -> Outcome:
        """Lend a helper to `work`, on a thread. If this is cancelled, the helper is killed."""
        async with self._turns:
            helper = self._take()
            working = asyncio.create_task(to_thread.run_sync(work, helper, limiter=self._threads))
            try:
                return await asyncio.shield(working)
            except (ChildDied, MemoryError) as error:
                raise _why_it_ended(error) from None
            finally:
                with anyio.CancelScope(shield=True):
                    helper.abandoned = not working.done()
                    await asyncio.gather(working, return_exceptions=True)
                    await self._put_back(helper)

    def _take(self) -> _Helper:
        while self._idle:
            helper, retirement = self._idle.popitem()
            retirement.cancel()
            if helper.child.is_alive:
                return helper
            helper.child.close()
        return _Helper(self._warm.fork("lda-helper"), self.settings)

    async def _put_back(self, helper: _Helper) -> None:
        if helper.child.is_alive:
            helper.abandoned = False
            self._idle[helper] = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._retire, helper)
        else:
            helper.child.close()
            await to_thread.run_sync(self._scratch.sweep, limiter=self._threads)

    def _retire(self, helper: _Helper) -> None:
        self._idle.pop(helper).cancel()
        helper.child.close()

    async def wait_until_ready(self) -> None:
        """Until the warm process forks, so that no request has to wait for that."""
        with Outage(logger, "Could not start a helper process"):
            await self.run(lambda helper: helper.call(os.getpid))
        self.close()

    def close(self) -> None:
        for helper in list(self._idle):
            self._retire(helper)


def _why_it_ended(error: ChildDied | MemoryError) -> Exception:
    if isinstance(error, MemoryError):
        cause = "ran out of memory. Send less at a time, or give the service more memory"
    elif error.status == allowance.OUT_OF_TIME:
        return allowance.too_slow()
    else:
        cause = f"ended ({error}). Try again"
    return Refusal(503, "helper_died", f"The process that handled this request {cause}.")


class Errand:
    """A request that has been admitted, with a folder to work in."""

    def __init__(self, pool: HelperPool, request: Request, folder: Path) -> None:
        self._pool = pool
        self.request = request
        self.folder = folder
        self._body_bytes = 0

    async def spool(self, chunks: AsyncIterator[bytes]) -> Path:
        path = self.folder / "body"
        async with await anyio.open_file(path, "wb") as file:
            async for chunk in chunks:
                self._pool.hold_place(self, len(chunk) / _BYTES_A_SECOND)
                self._body_bytes += await file.write(chunk)
        return path

    async def run(self, task: Callable[[*Arguments], Outcome], *arguments: *Arguments) -> Outcome:
        """Stops the helper if the caller hangs up. The request's body must have been read."""
        return await self._lend(lambda helper: helper.call(partial(task, *arguments), self._body_bytes))

    async def run_with_backend(
        self, task: Callable[["Backend", *Arguments], Outcome], *arguments: *Arguments
    ) -> Outcome:
        return await self.run(_with_backend, self._pool.settings, task, arguments)

    async def run_with_model(self, loaded: LoadedModel, task: Callable[[LoadedModel], Outcome]) -> Outcome:
        """The task gets the very version that the serving process chose, under its present names."""

        def work(helper: _Helper) -> Outcome:
            helper.hold(loaded, self.folder)
            given = partial(_with_model, loaded.record, TopicNames.of(loaded.model), task)
            # A task may build tables of the model's own size.
            return helper.call(given, self._body_bytes + loaded.model.nbytes / 10)

        return await self._lend(work)

    async def _lend(self, work: Callable[[_Helper], Outcome]) -> Outcome:
        self._pool.hold_place(self, math.inf)
        with anyio.CancelScope() as scope:
            watcher = asyncio.create_task(self._cancel_on_disconnect(scope))
            try:
                return await self._pool.run(work)
            finally:
                watcher.cancel()
        raise ClientDisconnect

    async def _cancel_on_disconnect(self, scope: anyio.CancelScope) -> None:
        while (await self.request.receive())["type"] != "http.disconnect":
            pass
        scope.cancel()


# What follows runs in a helper.


def _silently(task: Callable[[], Outcome]) -> Outcome:
    """A library's warning may quote a document, so nothing reaches the log."""
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    return task()


@cache
def _open_backend(settings: Settings) -> "Backend":
    from service.storage.backend import Backend

    return Backend(settings)


def _with_backend(
    settings: Settings, task: Callable[["Backend", *Arguments], Outcome], arguments: tuple[*Arguments]
) -> Outcome:
    backend = _open_backend(settings)
    try:
        return task(backend, *arguments)
    finally:
        # An idle helper holds no connection: it ends by being killed, which would leave SQLite's log behind.
        backend.database.disconnect()


_held: list[Model] = []


def _hold(path: Path, limits: Limits) -> None:
    _held.clear()
    _held.append(load(path, limits=limits))
    _held[0].warm_up()


def _with_model(record: VersionRecord, names: TopicNames, task: Callable[[LoadedModel], Outcome]) -> Outcome:
    return task(LoadedModel(record, names.given_to(_held[0])))
