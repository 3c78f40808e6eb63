"""The local disk: scratch folders that do not outlive a crash, locks, and running out of room."""

import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from service.errors import DiskFullError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def disk_full(number: int) -> DiskFullError:
    return DiskFullError(
        f"The disk is full ({os.strerror(number)}). Free some space under LDA_DATA_DIR, for example by "
        "deleting old versions and corpora, then try again."
    )


@contextmanager
def naming_a_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM:
            raise disk_full(error.errno) from error
        raise


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def locked(folder: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold a lock that the system releases when the process dies, however it dies."""
    with _opened(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def flush_to_disk(file: Path, root: Path) -> None:
    """Make `file`, and the folder entries that lead to it from `root`, survive a power cut."""
    for path in (file, *file.parents):
        if path.is_relative_to(root):
            with _opened(path) as descriptor:
                os.fsync(descriptor)


class Scratch:
    """Temporary folders under the data folder, because /tmp is often small or held in memory.

    A folder is locked while in use, so one that can be locked was left by a process that died.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        root.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def directory(self) -> Iterator[Path]:
        with naming_a_full_disk(), ExitStack() as stack:
            with locked(self._root):
                path = Path(tempfile.mkdtemp(dir=self._root))
                stack.enter_context(locked(path))
            stack.callback(shutil.rmtree, path, ignore_errors=True)
            yield path

    def sweep(self) -> None:
        with locked(self._root):
            folders = list(self._root.iterdir())
        for folder in folders:
            with suppress(BlockingIOError, FileNotFoundError), locked(folder, wait=False):
                shutil.rmtree(folder, ignore_errors=True)
