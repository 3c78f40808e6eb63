"""The trainer's entry point: a task on standard input, messages on standard output."""

import json
import os
import select
import signal
import sys
import threading
from contextlib import suppress

from service.startup import lasting_imports

with lasting_imports():
    from service.storage.disk import naming_a_full_disk
    from service.trainer.failures import failure_from_exception
    from service.trainer.protocol import HEARTBEAT_SECONDS, Message, Task
    from service.trainer.training import run_task


class _Channel:
    def __init__(self) -> None:
        # A message may quote a lone surrogate, which could not be served as JSON.
        self._pipe = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8", errors="replace")
        self._lock = threading.Lock()
        # Whatever a library prints must not land among the messages.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(self, message: Message) -> None:
        line = json.dumps(message.model_dump(exclude_defaults=True), ensure_ascii=False)
        with self._lock, suppress(BrokenPipeError):
            print(line, file=self._pipe, flush=True)


def _beat_until_orphaned(channel: _Channel) -> None:
    """Input becomes readable only by closing, as it does when the worker dies, however it dies."""
    while not select.select([sys.stdin], [], [], HEARTBEAT_SECONDS)[0]:
        channel.send(Message())
    # The worker made this process the leader of a group, which holds any helpers that it started.
    os.killpg(os.getpid(), signal.SIGKILL)


def main() -> None:
    # A service manager signals every process. The worker hands the job back, and then ends this one.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    channel = _Channel()
    task = Task.model_validate(json.loads(sys.stdin.readline()))
    threading.Thread(target=_beat_until_orphaned, args=[channel], daemon=True).start()
    try:
        with naming_a_full_disk():
            trained = run_task(task, lambda progress: channel.send(Message(progress=progress)))
    except Exception as error:
        channel.send(Message(failed=failure_from_exception(error)))
    else:
        channel.send(Message(trained=trained))


if __name__ == "__main__":
    main()
