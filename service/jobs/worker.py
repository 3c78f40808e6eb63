"""Runs jobs one at a time, and cleans up between times."""

import logging
import threading

from service.jobs.attempt import Attempt
from service.jobs.cleanup import clean_up, report_unknown_files
from service.jobs.leases import Leases
from service.logs import Outage
from service.processes.children import WarmProcess
from service.storage.backend import Backend

logger = logging.getLogger(__name__)

_STOP_SECONDS = 5  # handing a job back is one write; a hung database must not hold up a shutdown


class Worker:
    def __init__(self, backend: Backend, warm: WarmProcess) -> None:
        self._backend = backend
        self._leases = Leases(backend)
        self._warm = warm
        self._stopping = threading.Event()
        self._woken = threading.Event()
        self._attempt: Attempt | None = None
        self._threads = [
            threading.Thread(target=self._work, name="worker", daemon=True),
            threading.Thread(target=self._tidy, name="cleanup", daemon=True),
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    @property
    def has_died(self) -> bool:
        """Whether a thread has ended unasked. Only a new process cures that."""
        ended = any(thread.ident and not thread.is_alive() for thread in self._threads)
        return ended and not self._stopping.is_set()

    def wake(self) -> None:
        """Look for a job now, without waiting for the next poll."""
        self._woken.set()

    def stop(self) -> None:
        """Hand the running job back. If the database is away, its lease runs out instead."""
        self._stopping.set()
        self.wake()
        if (attempt := self._attempt) is not None:
            attempt.interrupt()
        for thread in self._threads:
            if thread.is_alive():
                thread.join(_STOP_SECONDS)

    def _work(self) -> None:
        outage = Outage(logger, "The worker cannot take or finish jobs")
        while not self._stopping.is_set():
            self._woken.clear()
            with outage:
                if self._run_next_job():
                    continue
            if not self._stopping.is_set():
                self._woken.wait(self._backend.settings.poll_seconds)

    def _run_next_job(self) -> bool:
        lease = self._leases.claim()
        if lease is None:
            return False
        # An earlier attempt that was killed on this machine left its copy of the documents.
        self._backend.scratch.sweep()
        self._attempt = Attempt(self._backend, self._leases, self._warm, lease)
        if self._stopping.is_set():
            self._attempt.interrupt()
        self._attempt.run()
        self._attempt = None
        return True

    def _tidy(self) -> None:
        outage = Outage(logger, "Could not clean up")
        with outage:
            report_unknown_files(self._backend)
        while not self._stopping.is_set():
            with outage:
                clean_up(self._backend)
            self._stopping.wait(self._backend.settings.cleanup_seconds)
