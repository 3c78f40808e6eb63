"""Why an attempt fails: when a trainer is stopped, and whether another attempt could do better."""

import time

from lda_engine import LDAError, Notice, OutageError
from service.errors import SETTING_NAMES, UnavailableError
from service.logs import describe_exception
from service.processes.children import Child, ChildDied
from service.processes.memory import MemoryLimits
from service.settings import Settings

_BUSY_SHARE = 0.01  # of one core: more than a waiting trainer uses, less than a starved one gets


class TrainerHung(Exception):
    pass


MAY_PASS = UnavailableError, OutageError, ChildDied, TrainerHung
"""The failures after which another attempt could succeed."""


def reason_for(error: Exception) -> Notice:
    match error:
        case LDAError():
            # A message may quote a lone surrogate, which could not be served as JSON.
            return Notice(error.code, error.worded(SETTING_NAMES).encode(errors="replace").decode())
        case MemoryError():
            cure = "Give the worker more memory, or lower `n_topics` or `text.max_features`."
            return Notice("out_of_memory", f"{str(error) or 'The trainer ran out of memory.'} {cure}")
        case ChildDied():
            return Notice("trainer_crashed", f"The trainer crashed ({error}). See the worker's log.")
        case TrainerHung():
            return Notice("trainer_hung", str(error))
    kind = describe_exception(error)["type"]
    return Notice("internal_error", f"Training stopped on an unexpected {kind}. The worker's log says where.")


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
            raise TrainerHung(
                f"The trainer gave no sign of life for {silence:g} seconds. Check that the worker's machine "
                "is not overloaded or swapping and that its disks answer, "
                "or raise LDA_TRAINER_SILENCE_SECONDS."
            )
        if now - self._advanced_at > (seconds := self._settings.trainer_stall_seconds):
            raise TrainerHung(
                f"The trainer made no progress for {seconds:g} seconds. If one pass over this corpus "
                "takes that long, raise LDA_TRAINER_STALL_SECONDS."
            )
        if (limit := self._memory.nearly_reached()) is not None:
            raise MemoryError(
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
