"""The local disk: scratch folders that do not outlive a crash, locks, and writes that it refuses."""

import errno
import fcntl
import math
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from service.errors import DiskFullError, UnavailableError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
NO_RIGHT = (errno.EROFS, errno.EACCES, errno.EPERM)
_LOCK_POLL_SECONDS = 0.002  # flock has no timeout of its own
_SHARED_PREFIX = "lda-scratch-"
_IN_MEMORY = Path("/dev/shm")  # writable even in a container whose file system is not
_PROBE_BYTES = 2**16  # more than opening SQLite takes


def read_only(cause: str, place: str = "LDA_DATA_DIR and LDA_STORE_URL") -> UnavailableError:
    return UnavailableError(
        f"{cause}. Nothing can be stored or changed until the service has write access to {place}.",
        "storage_read_only",
    )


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
def _writing_in(folder: Path) -> Iterator[None]:
    try:
        with naming_a_full_disk():
            yield
    except OSError as error:
        if error.errno in NO_RIGHT:
            raise read_only(f"{folder} cannot be written ({error.strerror})") from error
        raise


def check_writable(folder: Path) -> None:
    """Raise the named error, if there is one, that a write in `folder` meets now."""
    with suppress(OSError), _writing_in(folder), tempfile.TemporaryFile(dir=folder) as file:
        file.write(bytes(_PROBE_BYTES))


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def locked(folder: Path, *, seconds: float = math.inf) -> Iterator[None]:
    """Hold a lock that the system releases when the process dies. `BlockingIOError` after `seconds`."""
    deadline = time.monotonic() + seconds
    with _opened(folder) as descriptor:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(_LOCK_POLL_SECONDS)
        yield


def flush_to_disk(file: Path, root: Path) -> None:
    """Make `file`, and the folder entries that lead to it from `root`, survive a power cut."""
    for path in (file, *file.parents):
        if path.is_relative_to(root):
            with _opened(path) as descriptor:
                os.fsync(descriptor)


class Scratch:
    """Temporary folders under the data folder, because /tmp is often small or held in memory.

    With no data folder, or a read-only one, they are in the system's after all, so that batches are served.
    A folder is locked while in use, so one that can be locked was left by a process that died.
    """

    def __init__(self, root: Path | None) -> None:
        self._root = root
        if root is not None:
            with suppress(OSError):  # Only what needs a folder is refused for want of one.
                root.mkdir(exist_ok=True)

    @contextmanager
    def directory(self) -> Iterator[Path]:
        with naming_a_full_disk(), ExitStack() as stack:
            root, prefix = self._place()
            with _writing_in(root):
                root.mkdir(parents=True, exist_ok=True)
                with locked(root):
                    path = Path(tempfile.mkdtemp(dir=root, prefix=prefix))
                    stack.enter_context(locked(path))
            stack.callback(shutil.rmtree, path, ignore_errors=True)
            yield path

    def sweep(self) -> None:
        root, prefix = self._place()
        folders = []
        with suppress(FileNotFoundError), locked(root):
            folders = list(root.glob(f"{prefix}*/"))
        for folder in folders:
            with suppress(OSError), locked(folder, seconds=0):
                shutil.rmtree(folder, ignore_errors=True)

    def _place(self) -> tuple[Path, str]:
        """The parent of the folders, and how their names begin."""
        if self._root and os.access(self._root if self._root.exists() else self._root.parent, os.W_OK):
            return self._root, ""
        try:
            return Path(tempfile.gettempdir()), _SHARED_PREFIX
        except FileNotFoundError:  # The system has no folder to write in either.
            return _IN_MEMORY, _SHARED_PREFIX
