"""Immutable, checksummed files in a folder or an S3 bucket."""

import hashlib
import io
import logging
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Self, cast
from urllib.parse import unquote, urlsplit

import obstore
from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from service.errors import ConfigurationError, CorruptDataError, UnavailableError
from service.storage.disk import NO_RIGHT, NO_ROOM, disk_full, flush_to_disk, read_only
from service.storage.s3 import open_bucket

logger = logging.getLogger(__name__)

# The client's timeout covers a whole request, so a file travels in parts, one at a time: a slow link then
# needs to carry only this much in that time. S3 takes no smaller part.
_PART_BYTES = 5 * 2**20
_LEAST_READ_BYTES = 2**16  # Arrow asks for exactly what it needs, so reading far ahead is waste
_S3_ERROR = re.compile(r"<Code>(\w+)</Code>(?:\s*<Message>([^<]*))?")


@dataclass(frozen=True, slots=True)
class Blob:
    """A stored file. The fields are named as the columns that refer to one."""

    blob_key: str
    sha256: str
    size_bytes: int

    @classmethod
    def from_row(cls, row: Any) -> Self:
        return cls(row.blob_key, row.sha256, row.size_bytes)


class Blobs:
    """The files under one URL. S3 credentials come from the `AWS_*` variables of whichever process reads."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        is_bucket = parts.scheme == "s3" and re.fullmatch(r"[\w.-]+", parts.netloc, re.ASCII)
        is_folder = parts.scheme == "file" and not parts.netloc and parts.path.startswith("/")
        if not (is_bucket or is_folder) or parts.query or parts.fragment:
            raise ConfigurationError(
                "LDA_STORE_URL must look like s3://bucket/prefix or file:///path/to/folder. "
                "Give credentials and the endpoint in the AWS_* variables."
            )
        self.url = url
        self._folder = Path(unquote(parts.path)) if is_folder else None
        self._bucket = open_bucket(url) if is_bucket else None

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.url,)

    @cached_property
    def _store(self) -> LocalStore | S3Store:
        return self._bucket or LocalStore(self._folder, mkdir=True)

    def put(self, key: str, content: Path | bytes) -> Blob:
        """Store `content`. Readers never see part of it, and once this returns it survives a power cut."""
        if isinstance(content, Path):
            with content.open("rb") as file:
                blob = Blob(key, hashlib.file_digest(file, "sha256").hexdigest(), content.stat().st_size)
        else:
            blob = Blob(key, hashlib.sha256(content).hexdigest(), len(content))
        with _named_failures(writing=True):
            self._store.put(key, content, chunk_size=_PART_BYTES, max_concurrency=1)
            if self._folder is not None:
                flush_to_disk(self._folder / key, self._folder.parent)
        return blob

    def get_unchecked(self, key: str) -> bytes:
        with _named_failures():
            return b"".join(self._parts(key))

    def chunks(self, blob: Blob, *, what: str, code: str) -> Iterator[bytes]:
        """Stream a blob, and raise after its last chunk if it is not what was written."""
        digest = hashlib.sha256()
        try:
            for chunk in self._parts(blob.blob_key):
                digest.update(chunk)
                yield chunk
        except FileNotFoundError:
            fault = "is missing from the store (check LDA_STORE_URL)"
        else:
            if digest.hexdigest() == blob.sha256:
                return
            fault = "is corrupt: its checksum does not match"
        raise CorruptDataError(f"{what} {fault}. Restore {blob.blob_key} from a backup, or delete it.", code)

    def open(self, key: str) -> IO[bytes]:
        """For a format that is read in parts, and checks them itself. No copy is left on this machine."""
        with _named_failures(may_be_missing=True):
            # Not HEAD, whose answer has no body to name an error in. This one's body is left unread.
            size = self._store.get(key).meta["size"]
            reader = obstore.open_reader(self._store, key, buffer_size=_LEAST_READ_BYTES, size=size)
            return cast(IO[bytes], _Reader(reader))

    def _parts(self, key: str) -> Iterator[bytes]:
        file = self.open(key)
        while part := file.read(_PART_BYTES):
            yield part

    def list(self, prefix: str | None = None) -> Iterator[tuple[str, float]]:
        """Each key under the folder `prefix`, with the time it was written."""
        with _named_failures():
            for batch in self._store.list(prefix):
                for entry in batch:
                    yield entry["path"], entry["last_modified"].timestamp()

    def delete(self, key: str) -> None:
        """Once this returns, the blob is gone for good. One that is missing is gone already."""
        with suppress(FileNotFoundError), _named_failures(may_be_missing=True, writing=True):
            self._store.delete(key)
            if self._folder is not None:
                flush_to_disk((self._folder / key).parent, self._folder)

    def discard_folder(self, prefix: str) -> None:
        """Delete what can be deleted now. The periodic clean-up finds the rest."""
        if self._folder is not None:
            # Takes partial writes and the folder itself along, which obstore would leave.
            shutil.rmtree(self._folder / prefix, ignore_errors=True)
            return
        with postponing(prefix):
            for key, _ in list(self.list(prefix)):
                self.delete(key)

    def discard_partial_writes(self, before: float) -> None:
        """A killed writer leaves `key#N` in a folder, which obstore neither lists nor deletes."""
        if self._folder is not None:
            for path in self._folder.rglob("*#[0-9]*"):
                with suppress(FileNotFoundError):
                    if path.stat().st_mtime < before:
                        path.unlink()


class _Reader(io.RawIOBase):
    """obstore's reader as a Python file, which Arrow insists on, and with failures named."""

    def __init__(self, reader: "obstore.ReadableFile") -> None:
        self._reader = reader

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._reader.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        with _named_failures(may_be_missing=True):
            return bytes(self._reader.read(None if size < 0 else size))


@dataclass(frozen=True)
class BlobShardStore:
    """Where a Dask cluster's workers find the corpus. The folder goes when the job ends."""

    blobs: Blobs
    folder: str

    def put(self, key: str, data: bytes) -> None:
        self.blobs.put(f"{self.folder}/{key}", data)

    def get(self, key: str) -> bytes:
        return self.blobs.get_unchecked(f"{self.folder}/{key}")


@contextmanager
def postponing(key: str) -> Iterator[None]:
    try:
        yield
    except UnavailableError as error:
        fields = {"blob": key, "detail": error.detail}
        logger.warning("Could not delete from the store; clean-up will try again", extra=fields)


@contextmanager
def _named_failures(*, may_be_missing: bool = False, writing: bool = False) -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        # obstore passes on the store's error, and the system's, only as text.
        text = str(error).partition("\n\nDebug source")[0]
        answer = _S3_ERROR.search(text)
        if may_be_missing and isinstance(error, FileNotFoundError) and "NoSuchBucket" not in text:
            raise
        if answer:
            raise _away(": ".join(filter(None, answer.groups()))) from error
        for number in NO_ROOM:
            if os.strerror(number) in text:
                raise disk_full(number) from error
        for number in NO_RIGHT if writing else ():
            if os.strerror(number) in text:
                raise read_only(f"The blob store cannot be written ({os.strerror(number)})") from error
        raise _away(text.partition("\n")[0]) from error
    except BaseException as error:
        # A panic of Rust's is no `Exception`, and its class cannot be imported. Its text may quote a key.
        if type(error).__name__ == "PanicException":
            raise _away("its client cannot make a request with these settings") from None
        raise


def _away(reason: str) -> UnavailableError:
    return UnavailableError(
        f"The blob store is unavailable ({reason[:300]}). Try again shortly; if it lasts, check "
        "LDA_STORE_URL and the AWS_* variables.",
        "store_unavailable",
    )
