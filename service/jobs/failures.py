"""Why an attempt fails: when a trainer is stopped, and whether another attempt could do better."""

import time

from lda_engine import LDAError, Notice, OutageError
from service.errors import SETTING_NAMES, UnavailableError
from service.logs import describe_exception
from service.processes.children import Child, ChildDied
from service.processes.memory import MemoryLimits
from service.settings import Settings

_BUSY_SHARE = 0.01  # of one core: more than a waiting trainer uses, less than a starved one gets
_LESS_MEMORY = "Give the worker more memory, or lower `n_topics` or `text.max_features`."


class Failed(Exception):
    def __init__(self, error: Notice, *, may_pass: bool = False, trace: object = None) -> None:
        self.error = error
        self.may_pass = may_pass
        """Whether another attempt could succeed."""
        self.trace = trace
        """Where an unexpected exception came from, for the worker's log."""


def failure_from_exception(error: Exception) -> Failed:
    match error:
        case Failed():
            return error
        case LDAError():
            # A message may quote a lone surrogate, which could not be served as JSON.
            detail = error.worded(SETTING_NAMES).encode(errors="replace").decode()
            return Failed(
                Notice(error.code, detail), may_pass=isinstance(error, UnavailableError | OutageError)
            )
        case MemoryError():
            return _out_of_memory("The trainer ran out of memory.")
        case ChildDied():
            detail = f"The trainer crashed ({error}). See the worker's log."
            return Failed(Notice("trainer_crashed", detail), may_pass=True)
    trace = describe_exception(error)
    detail = f"Training stopped on an unexpected {trace['type']}. The worker's log says where."
    return Failed(Notice("internal_error", detail), trace=trace)


class TrainerWatch:
    """The reasons to stop a trainer that is alive."""

    def __init__(self, trainer: Child, settings: Settings) -> None:
        self._trainer, self._settings = trainer, settings
        self._memory = MemoryLimits()
        self._busy_at = self._advanced_at = time.monotonic()
        self._used = 0.0

    def check(self, *, advanced: bool) -> None:
        now, silence = time.monotonic(), self._settings.trainer_silence_seconds
        if advanced:
            self._busy_at = self._advanced_at = now
        # While a cluster works, the trainer only waits.
        if self._settings.dask_scheduler or self._has_used(_BUSY_SHARE * silence):
            self._busy_at = now
        if now - self._busy_at > silence:
            raise _hung(
                f"The trainer gave no sign of life for {silence:g} seconds. Check that the worker's machine "
                "is not overloaded or swapping and that its disks answer, "
                "or raise LDA_TRAINER_SILENCE_SECONDS."
            )
        if now - self._advanced_at > (seconds := self._settings.trainer_stall_seconds):
            raise _hung(
                f"The trainer made no progress for {seconds:g} seconds. If one pass over this corpus "
                "takes that long, raise LDA_TRAINER_STALL_SECONDS."
            )
        if (limit := self._memory.nearly_reached()) is not None:
            raise _out_of_memory(
                f"The job was stopped before it filled its container's memory ({limit / 2**20:,.0f} MiB)."
            )

    def _has_used(self, seconds: float) -> bool:
        """Whether it took this much more of the processor. One that waits for good does not."""
        times = self._trainer.process.cpu_times()
        # The count falls once, when the warm process hands over to its fork.
        if abs(times.user + times.system - self._used) <= seconds:
            return False
        self._used = times.user + times.system
        return True


def _hung(detail: str) -> Failed:
    return Failed(Notice("trainer_hung", detail), may_pass=True)


def _out_of_memory(cause: str) -> Failed:
    return Failed(Notice("out_of_memory", f"{cause} {_LESS_MEMORY}"))
