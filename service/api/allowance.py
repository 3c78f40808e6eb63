"""What a request may cost its helper, in proportion to its input.

The bounds are on the process, so they hold for every library and format, also inside compiled code.
"""

import signal
import time
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lda_engine import Document, LimitExceededError, in_batches
from service.errors import NotFoundError
from service.processes.children import Child
from service.processes.memory import MemoryLimits
from service.processes.warm import tell
from service.settings import Settings

if TYPE_CHECKING:
    from service.storage.backend import Backend

OUT_OF_TIME = -signal.SIGPROF
"""The exit status of a helper that took too long over a file."""
DOCUMENT_BYTES = 100
"""What a document counts for beside its text."""

_MEMORY_A_BYTE = 30  # what one long text of mixed scripts takes, the costliest honest input
_NEGLIGIBLE_BYTES = 32 * 2**20  # a request that takes no more is not what fills a container
_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 256, 2**18
_MIB = 2**20


class MemoryWatch:
    """The server's side: it stops a helper that has grown by more than its input allows."""

    def __init__(self, helper: Child, settings: Settings, input_bytes: float) -> None:
        self._helper = helper
        self._allowed = settings.request_memory_bytes + _MEMORY_A_BYTE * input_bytes
        self._container = MemoryLimits()
        self._before: int | None = None
        self.taken = 0

    def check(self, more_input: int) -> None:
        self._allowed += _MEMORY_A_BYTE * more_input
        if not self._helper.is_forked:
            return
        memory = self._helper.process.memory_info()
        held = memory.rss - getattr(memory, "shared", 0)  # Libraries' code is not the request's.
        self._before = self._before or held
        self.taken = held - self._before
        if self.taken > self._allowed:
            raise LimitExceededError(
                f"This input needs more than the {self._allowed / _MIB:,.0f} MiB of memory that one of its "
                "size may take. Split it, save it in a plainer form, or raise LDA_REQUEST_MEMORY_BYTES."
            )
        if self.taken > _NEGLIGIBLE_BYTES and self._container.nearly_reached():
            raise MemoryError


def too_slow() -> LimitExceededError:
    return LimitExceededError(
        "This input takes far longer to read than others of its size. Split it, save it in a plainer form, "
        "or raise LDA_READ_SECONDS."
    )


# What follows runs in a helper.


def count_input(n_bytes: int) -> None:
    """Raise the request's allowance of memory, for something that it reads beside its body."""
    tell(n_bytes)


def count_live_version(backend: "Backend", name: str) -> None:
    """For a request that is about to load it."""
    with suppress(NotFoundError):
        count_input(sum(version.size_bytes for version in backend.catalog.get(name).versions if version.live))


class Reading:
    """Holds the parsing of one file to its time. What is done with the documents is not timed."""

    def __init__(self, path: Path, settings: Settings) -> None:
        """The file's own size has been counted, as the request's body or by `count_input`."""
        self._seconds_a_mib, self._spent = settings.read_seconds, 0.0
        self._size = path.stat().st_size
        self._grow_to(min(_unpacked_size(path), settings.max_unpacked_bytes))

    @contextmanager
    def timed(self) -> Iterator[None]:
        """The kernel ends the process when the time is up, which no parser can catch or delay."""
        began, left = time.process_time(), self._seconds_a_mib * (1 + self._size / _MIB) - self._spent
        if left <= 0:
            raise too_slow()
        signal.setitimer(signal.ITIMER_PROF, left)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._spent += time.process_time() - began

    def of(self, documents: Iterable[Document]) -> Iterator[Document]:
        """A file counts for what has come out of it, if that is more than its size promised."""
        batches, size = in_batches(documents, _BATCH_DOCUMENTS, _BATCH_CHARACTERS), 0
        while True:
            with self.timed():
                if (batch := next(batches, None)) is None:
                    return
            size += sum(DOCUMENT_BYTES + len(document.text or "") for document in batch)
            self._grow_to(size)
            yield from batch

    def _grow_to(self, size: int) -> None:
        if size > self._size:
            count_input(size - self._size)
            self._size = size


def _unpacked_size(path: Path) -> int:
    """As a zip or a gzip file states it."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if file.read(3) == b"\x1f\x8b\x08":
            file.seek(max(size - 4, 0))
            return max(size, int.from_bytes(file.read(), "little"))
        # What is wrong with a damaged one is for its reader to say.
        with suppress(Exception), zipfile.ZipFile(file) as archive:
            return max(size, sum(entry.file_size for entry in archive.infolist()))
    return size
