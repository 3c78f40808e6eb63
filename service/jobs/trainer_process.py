"""The worker's handle on a trainer: start it, listen to it, end it, and say why it died."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lda_engine import Notice
from service.jobs.protocol import LESS_MEMORY, Failed, TrainerMessage, TrainerTask

_NICENESS = 10  # about a tenth of a core that the server also wants: a job slows, but never stops


class TrainerProcess:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            # The same modules as this process has, whatever the working directory holds.
            [sys.executable, "-P", "-m", "service.jobs.trainer"],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(path or str(Path.cwd()) for path in sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
        )
        self._ending = threading.Lock()
        self.heard_at = time.monotonic()
        self._give_way()

    def run(self, task: TrainerTask) -> Iterator[TrainerMessage]:
        """Send the task, and yield the trainer's messages until it ends."""
        assert self._process.stdin is not None and self._process.stdout is not None
        with suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(task.model_dump(), default=str).encode() + b"\n")
            self._process.stdin.flush()
        for line in self._process.stdout:
            self.heard_at = time.monotonic()
            # A trainer that is killed may leave half a line.
            if line.endswith(b"\n"):
                # A figure that is NaN or infinite becomes null, which the database and callers accept.
                yield TrainerMessage.model_validate(json.loads(line, parse_constant=lambda _: None))

    def kill(self) -> int:
        """End the trainer and its helpers, and return its exit status. Safe from any thread, and twice."""
        with self._ending:
            if self._process.returncode is None:
                # macOS answers PermissionError for a group that has only dead members.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL)
            return self._process.wait()

    def close(self) -> None:
        self.kill()
        with suppress(BrokenPipeError):
            self._process.__exit__(None, None, None)

    def _give_way(self) -> None:
        """Serving comes first: for the processor, and on Linux when the kernel must kill for memory."""
        pid = self._process.pid
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)
        with suppress(OSError):
            Path(f"/proc/{pid}/oom_score_adj").write_text("1000")


def failure_from_exit(returncode: int) -> Failed:
    if returncode == -signal.SIGKILL:
        detail = (
            f"The trainer was killed (SIGKILL), as the system does when it is out of memory. {LESS_MEMORY}"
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
