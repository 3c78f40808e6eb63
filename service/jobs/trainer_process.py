"""The worker's handle on its trainers: start one, listen to it, end it, and say why it died."""

import json
import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lda_engine import Notice, ProgressCallback
from service.jobs.memory import MemoryLimits
from service.jobs.protocol import LESS_MEMORY, Failed, Trained, TrainerMessage, TrainerTask
from service.processes import start_child
from service.settings import Settings

_NICENESS = 10  # about a tenth of a core that the server also wants: a job slows, but never stops
_WATCH_SECONDS = 0.02  # a thread fills some tens of megabytes in this time
# A trainer's death is reported only after this long. If the whole service is being killed, process by
# process, the worker does not live to record it, and the job is retried instead of failed.
_DEATH_DELAY_SECONDS = 1.0


class Trainers:
    """Runs one task at a time, through the warm process."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._warm: _WarmProcess | None = None

    def warm_up(self) -> "_WarmProcess":
        """Start the warm process if none is alive, without waiting for it."""
        if self._warm is None or not self._warm.is_alive():
            self.close()
            self._warm = _WarmProcess()
        return self._warm

    def train(
        self, task: TrainerTask, progress: ProgressCallback, interrupted: threading.Event
    ) -> Trained | Failed:
        """When this returns, the trainer is gone."""
        warm = self.warm_up()
        try:
            return self._follow(warm, task, progress, interrupted)
        finally:
            if warm.is_busy:
                self.close()

    def close(self) -> None:
        if self._warm is not None:
            self._warm.close()
            self._warm = None

    def _follow(
        self,
        warm: "_WarmProcess",
        task: TrainerTask,
        progress: ProgressCallback,
        interrupted: threading.Event,
    ) -> Trained | Failed:
        watch = _Watch(self._settings)
        outcome = pid = status = None
        for messages in warm.run(task):
            for message in messages:
                if message.progress is not None:
                    progress(message.progress)
                outcome = message.trained or message.failed or outcome
                pid, status = message.pid or pid, message.exit_status
            if not warm.is_busy:
                break
            if (failure := watch.check(messages)) is not None:
                return outcome or failure
            if interrupted.is_set():
                if pid is None:
                    break
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        if outcome is not None:
            return outcome
        interrupted.wait(_DEATH_DELAY_SECONDS)
        if status is not None:
            return _failure_from_exit(status)
        # The warm process is small, so its death says nothing about the job.
        return _crash(warm.kill()) if task.forked else _failure_from_exit(warm.kill())


class _WarmProcess:
    def __init__(self) -> None:
        self._process = start_child(
            "import service.jobs.trainer; service.jobs.trainer.main()",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            process_group=0,
        )
        self.is_busy = False
        self._give_way()

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, task: TrainerTask) -> Iterator[list[TrainerMessage]]:
        """Send the task. Then yield what has come, at short intervals, until the process ends."""
        assert self._process.stdin is not None and self._process.stdout is not None
        # Through a file, because a long line could block on a process that does not read.
        file = task.scratch / "task.json"
        file.write_text(json.dumps(task.model_dump(), default=str))
        self.is_busy = True
        with suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(str(file)).encode() + b"\n")
        rest = b""
        with selectors.DefaultSelector() as selector:
            selector.register(self._process.stdout, selectors.EVENT_READ)
            while True:
                lines: list[bytes] = []
                if selector.select(_WATCH_SECONDS):
                    if not (chunk := self._process.stdout.read(2**16)):
                        return
                    *lines, rest = (rest + chunk).split(b"\n")
                messages = list(_parse(lines))
                self.is_busy = all(message.exit_status is None for message in messages)
                yield messages

    def kill(self) -> int:
        """End the process and its trainer, and return its exit status."""
        if self._process.returncode is None:
            # macOS answers PermissionError for a group that has only dead members.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        return self._process.wait()

    def close(self) -> None:
        with self._process:
            self.kill()

    def _give_way(self) -> None:
        """Serving comes first: for the processor, and on Linux when the kernel must kill for memory."""
        pid = self._process.pid
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)
        with suppress(OSError):
            Path(f"/proc/{pid}/oom_score_adj").write_text("1000")


def _parse(lines: list[bytes]) -> Iterator[TrainerMessage]:
    for line in lines:
        try:
            # A figure that is NaN or infinite becomes null, which the database and callers accept.
            fields = json.loads(line, parse_constant=lambda _: None)
        except ValueError:  # a blank line, or the half that a killed trainer left
            continue
        yield TrainerMessage.model_validate(fields)


class _Watch:
    """The reasons to stop a trainer that is alive."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._memory = MemoryLimits()
        self._heard_at = self._advanced_at = time.monotonic()

    def check(self, messages: list[TrainerMessage]) -> Failed | None:
        now = time.monotonic()
        if messages:
            self._heard_at = now
        if any(message.progress for message in messages):
            self._advanced_at = now
        if now - self._heard_at > (seconds := self._settings.trainer_silence_seconds):
            return _hung(
                f"The trainer gave no sign of life for {seconds:g} seconds. Check that the worker's machine "
                "is not overloaded or swapping and that its disks answer, "
                "or raise LDA_TRAINER_SILENCE_SECONDS."
            )
        if now - self._advanced_at > (seconds := self._settings.trainer_stall_seconds):
            return _hung(
                f"The trainer made no progress for {seconds:g} seconds. If one pass over this corpus "
                "takes that long, raise LDA_TRAINER_STALL_SECONDS."
            )
        if (limit := self._memory.nearly_reached()) is not None:
            return _out_of_memory(
                f"The job was stopped before it filled its container's memory ({limit / 2**20:,.0f} MiB)."
            )
        return None


def _hung(detail: str) -> Failed:
    return Failed(error=Notice("trainer_hung", detail), may_pass=True)


def _out_of_memory(cause: str) -> Failed:
    return Failed(error=Notice("out_of_memory", f"{cause} {LESS_MEMORY}"))


def _crash(status: int) -> Failed:
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return Failed(
        error=Notice("trainer_crashed", f"The trainer crashed ({how}). See the worker's log."), may_pass=True
    )


def _failure_from_exit(status: int) -> Failed:
    if status == -signal.SIGKILL:
        return _out_of_memory(
            "The trainer was killed (SIGKILL), as the system does when it is out of memory."
        )
    return _crash(status)
