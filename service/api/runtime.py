"""What one serving process holds, from start-up to shutdown."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cached_property
from types import FrameType
from typing import TYPE_CHECKING, Annotated

from anyio import to_thread
from fastapi import Depends, Request

from service.api.answers import SmallRequests
from service.api.helpers import HelperPool
from service.api.metrics import Metrics
from service.api.problems import files_only
from service.processes.children import SERVER_MODULES, WarmProcess
from service.processes.rehearsal import rehearse, release_freed_memory
from service.settings import Settings
from service.storage.served_files import ServedFiles

# A server of files never imports the database's libraries.
if TYPE_CHECKING:
    from service.jobs.queue import JobQueue
    from service.jobs.worker import Worker
    from service.storage.backend import Backend

_FLUSH_SECONDS = 1.0  # how far one worker's figures may lag in a scrape of another


class Runtime:
    """A route that reads models through `registry` and `catalog` also works where only files are served."""

    def __init__(self, source: "Backend | ServedFiles", warm_process: WarmProcess) -> None:
        self._source, self._warm_process = source, warm_process
        self.settings = source.settings
        self.limits = source.settings.limits
        self.registry, self.catalog = source.registry, source.catalog
        self.runs_jobs = self.settings.run_jobs and not self.settings.model_files
        self.helpers = HelperPool(self.settings, source.scratch, warm_process)
        self.metrics = Metrics(self.registry)
        self.small_requests = SmallRequests(self.limits, self.metrics)
        self.warm = False
        self.draining = False

    @property
    def backend(self) -> "Backend":
        if isinstance(self._source, ServedFiles):
            raise files_only()
        return self._source

    @cached_property
    def jobs(self) -> "JobQueue":
        from service.jobs.queue import JobQueue

        return JobQueue(self.backend)

    @cached_property
    def worker(self) -> "Worker":
        from service.jobs.worker import Worker

        return Worker(self.backend, self._warm_process)

    async def warm_up(self) -> None:
        done: Future[None] = Future()
        done.set_running_or_notify_cancel()

        def here() -> None:
            rehearse(training=False)
            self.registry.preload()
            release_freed_memory()
            done.set_result(None)

        # A daemon, so that a shutdown need not wait for the compiler.
        threading.Thread(target=here, name="warm-up", daemon=True).start()
        await asyncio.wrap_future(done)
        if not self.settings.model_files:
            await self.helpers.wait_until_ready()
        self.warm = True


async def _runtime(request: Request) -> Runtime:
    runtime: Runtime = request.state.runtime
    return runtime


Service = Annotated[Runtime, Depends(_runtime)]


@asynccontextmanager
async def running(settings: Settings, warm_process: WarmProcess | None = None) -> AsyncIterator[Runtime]:
    async with AsyncExitStack() as stack:
        runtime = _open(settings, warm_process, stack)
        stack.callback(runtime.helpers.close)
        if runtime.runs_jobs:
            runtime.worker.start()
            stack.push_async_callback(to_thread.run_sync, runtime.worker.stop)
        # In the background, so that the liveness probe answers while the kernels compile.
        stack.callback(asyncio.create_task(runtime.warm_up()).cancel)
        stack.callback(asyncio.create_task(_keep_flushing(runtime.metrics)).cancel)
        _watch_for_shutdown(runtime)
        yield runtime


def _open(settings: Settings, warm_process: WarmProcess | None, stack: AsyncExitStack) -> Runtime:
    if settings.model_files:
        # Not started until a large request needs it.
        warm_process = WarmProcess("service.app", training=False)
        stack.callback(warm_process.stop)
        return Runtime(stack.enter_context(ServedFiles(settings)), warm_process)
    from service.storage.backend import Backend

    warm_process = stack.enter_context(
        warm_process or WarmProcess(*SERVER_MODULES, training=settings.run_jobs)
    )
    return Runtime(stack.enter_context(Backend(settings)), warm_process)


async def _keep_flushing(metrics: Metrics) -> None:
    while True:
        await asyncio.sleep(_FLUSH_SECONDS)
        metrics.flush()


def _watch_for_shutdown(runtime: Runtime) -> None:
    """ASGI tells of a shutdown only after the last request, too late for callers who wait on a job."""
    if threading.current_thread() is not threading.main_thread():
        return
    servers_own = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}

    def drain(number: int, frame: FrameType | None) -> None:
        runtime.draining = True
        servers_own[number](number, frame)  # type: ignore[index, misc, operator]

    for number, handler in servers_own.items():
        if callable(handler):
            signal.signal(number, drain)
