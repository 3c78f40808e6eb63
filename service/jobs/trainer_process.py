"""The worker's handle on a trainer: start it, listen to it, end it."""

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

from service.trainer.protocol import Message, Task

_NICENESS = 10


class TrainerProcess:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            # The same modules as this process has, whatever the working directory holds.
            [sys.executable, "-P", "-m", "service.trainer"],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(path or str(Path.cwd()) for path in sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
        )
        self._ending = threading.Lock()
        self.heard_at = time.monotonic()
        self._give_way()

    def run(self, task: Task) -> Iterator[Message]:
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
                yield Message.model_validate(json.loads(line, parse_constant=lambda _: None))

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
