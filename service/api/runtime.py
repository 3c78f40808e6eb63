"""What one serving process holds, from start-up to shutdown."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager
from types import FrameType
from typing import Annotated

from anyio import to_thread
from fastapi import Depends, Request

from service.api.answers import SmallRequests
from service.api.helpers import HelperPool
from service.api.metrics import Metrics
from service.jobs.queue import JobQueue
from service.jobs.worker import Worker
from service.processes.children import WarmProcess
from service.processes.rehearsal import rehearse
from service.settings import Settings
from service.storage.backend import Backend

_FLUSH_SECONDS = 1.0  # how far one worker's figures may lag in a scrape of another


class Runtime:
    def __init__(self, backend: Backend, warm_process: WarmProcess) -> None:
        self.settings = backend.settings
        self.limits = backend.settings.limits
        self.backend = backend
        self.jobs = JobQueue(backend)
        self.worker = Worker(backend, warm_process)
        self.helpers = HelperPool(backend, warm_process)
        self.metrics = Metrics(backend.registry)
        self.small_requests = SmallRequests(self.limits, self.metrics)
        self.warm = False
        self.draining = False

    async def warm_up(self) -> None:
        done: Future[None] = Future()
        done.set_running_or_notify_cancel()

        def here() -> None:
            rehearse(training=False)
            self.backend.registry.preload()
            done.set_result(None)

        # A daemon, so that a shutdown need not wait for the compiler.
        threading.Thread(target=here, name="warm-up", daemon=True).start()
        await asyncio.wrap_future(done)
        await self.helpers.wait_until_ready()
        self.warm = True


async def _runtime(request: Request) -> Runtime:
    runtime: Runtime = request.state.runtime
    return runtime


Service = Annotated[Runtime, Depends(_runtime)]


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[Runtime]:
    async with AsyncExitStack() as stack:
        warm_process = stack.enter_context(WarmProcess("service.app", training=settings.run_jobs))
        runtime = Runtime(stack.enter_context(Backend(settings)), warm_process)
        stack.callback(runtime.helpers.close)
        if settings.run_jobs:
            runtime.worker.start()
            stack.push_async_callback(to_thread.run_sync, runtime.worker.stop)
        # In the background, so that the liveness probe answers while the kernels compile.
        stack.callback(asyncio.create_task(runtime.warm_up()).cancel)
        stack.callback(asyncio.create_task(_keep_flushing(runtime.metrics)).cancel)
        _watch_for_shutdown(runtime)
        yield runtime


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
