"""Turning whatever stopped an attempt into a cause and a cure."""

import signal
import traceback

from lda_engine import LDAError, Notice
from service.errors import UnavailableError
from service.trainer.protocol import Failed

_LESS_MEMORY = "Give the worker more memory, or lower `n_topics` or `text.max_features`."


def failure_from_exception(error: Exception) -> Failed:
    if isinstance(error, LDAError):
        return Failed(error=Notice(error.code, error.detail), may_pass=isinstance(error, UnavailableError))
    if isinstance(error, MemoryError):
        return Failed(error=Notice("out_of_memory", f"The trainer ran out of memory. {_LESS_MEMORY}"))
    kind = type(error).__name__
    return Failed(
        error=Notice(
            "internal_error", f"Training stopped on an unexpected {kind}. The worker's log says where."
        ),
        # Without the exception's message, which may quote a document.
        trace="".join(traceback.format_tb(error.__traceback__)) + kind,
    )


def failure_from_exit(returncode: int) -> Failed:
    if returncode == -signal.SIGKILL:
        detail = (
            f"The trainer was killed (SIGKILL), as the system does when it is out of memory. {_LESS_MEMORY}"
        )
        return Failed(error=Notice("out_of_memory", detail))
    how = signal.strsignal(-returncode) if returncode < 0 else f"exit status {returncode}"
    return Failed(
        error=Notice("trainer_crashed", f"The trainer crashed ({how}). See the worker's log."), may_pass=True
    )


def failure_from_silence(seconds: float) -> Failed:
    detail = (
        f"The trainer gave no sign of life for {seconds:g} seconds. Check that the worker's machine is "
        "not overloaded or swapping, or raise LDA_TRAINER_SILENCE_SECONDS."
    )
    return Failed(error=Notice("trainer_hung", detail), may_pass=True)
