"""Reads the files that a path stands for, be it one file, a zip or a folder, and names every failure."""

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeVar

from lda_engine.documents import Document
from lda_engine.errors import LDAError, UnreadableFileError
from lda_engine.limits import DEFAULT_LIMITS, Limits
from lda_engine.readers.columns import Table, listing
from lda_engine.readers.formats import (
    EXTENSIONS,
    GZIP_SIGNATURE,
    MEDIA_EXTENSIONS,
    SUPPORTED,
    UNSUPPORTED_EXTENSIONS,
    extension,
    format_of_zip,
    read_tables,
)
from lda_engine.readers.frames import FrameDocuments, unframed
from lda_engine.readers.options import AmbiguousFileError, FileFormat, ReadOptions
from lda_engine.readers.picking import pick_documents
from lda_engine.readers.preview import FilePreview, preview_table
from lda_engine.readers.report import ReadReport
from lda_engine.readers.source import Source

_SYSTEM_FILE = re.compile(r"\.[^.].*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini", re.IGNORECASE)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_NO_DOCUMENTS = "It holds no documents. Check that the export or copy is complete."

Member = tuple[Source, FileFormat]
_Item = TypeVar("_Item")
_Pick = Callable[[Table, Source, FileFormat | None], Iterator[_Item]]


def read_documents(
    path: Any,
    options: ReadOptions | None = None,
    *,
    filename: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    report: ReadReport | None = None,
) -> Iterator[Document]:
    """Stream the documents of a file, a zip, a folder or a DataFrame, in order.

    `filename` is the name by which the user knows the file, where `path` is a temporary copy.
    `report`, a new `ReadReport`, is filled in as the documents are read.
    A file that cannot be read raises an `LDAError` during iteration, and so does one with no documents.
    """
    if isinstance(path, str | PathLike):
        path = Path(path)
        source = Source(
            filename or path.name, _opener(path), options or ReadOptions(), limits, report or ReadReport()
        )
        return _read_path(path, source)
    if isinstance(documents := unframed(path, limits, options, report), FrameDocuments):
        return documents
    raise UnreadableFileError(f"Give a path or a DataFrame to read, not one {type(path).__name__}.")


def preview_file(
    path: str | PathLike[str],
    options: ReadOptions | None = None,
    *,
    filename: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> FilePreview:
    """The start of the first table that `read_documents` would read."""
    path = Path(path)
    source = Source(filename or path.name, _opener(path), options or ReadOptions(), limits, ReadReport())
    with _failures_named(source.name):
        for preview in _read(path, source, preview_table):
            return preview
        raise UnreadableFileError(_NO_DOCUMENTS)


def _read_path(path: Path, source: Source) -> Iterator[Document]:
    limits = source.limits
    with _failures_named(source.name):
        for position, document in enumerate(_read(path, source, pick_documents), 1):
            if document.text is not None and len(document.text) > limits.max_document_length:
                limits.check("max_document_length", len(document.text), f"The length of document {position}")
            yield document
        if not source.report.n_documents:
            raise UnreadableFileError(_NO_DOCUMENTS)


def _read(path: Path, source: Source, pick: _Pick[_Item]) -> Iterator[_Item]:
    if path.is_dir():
        yield from _read_members(_folder_members(path, source), pick)
    elif not source.head(1):
        return
    elif source.head(4) in (b"PK\x03\x04", b"PK\x05\x06"):
        with zipfile.ZipFile(path) as archive:
            if file_format := format_of_zip(archive.namelist()):
                yield from _read_file(source, file_format, pick)
            else:
                yield from _read_members(_zip_members(archive, source), pick)
    else:
        yield from _read_file(source, source.options.file_format, pick)


def _read_members(members: list[Member], pick: _Pick[_Item]) -> Iterator[_Item]:
    for member, file_format in members:
        with _failures_named(member.name):
            # A copy, so that the preview that it caches is not kept for every file.
            copy = replace(member, id_prefix=f"{member.name}:" if len(members) > 1 else "")
            yield from _read_file(copy, file_format, pick)


def _read_file(source: Source, file_format: FileFormat | None, pick: _Pick[_Item]) -> Iterator[_Item]:
    file_format, tables = read_tables(source, file_format)
    with closing(tables):
        for table in tables:
            yield from pick(table, source, file_format)


def _opener(path: Path) -> Callable[[], IO[bytes]]:
    return lambda: path.open("rb")


def _folder_members(folder: Path, parent: Source) -> list[Member]:
    paths = filter(Path.is_file, folder.rglob("*"))
    return _select(((path.relative_to(folder).as_posix(), _opener(path)) for path in paths), parent)


def _zip_members(archive: zipfile.ZipFile, parent: Source) -> list[Member]:
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    # zipfile never gives more of an entry than its stated size.
    parent.check_unpacked(sum(entry.file_size for entry in entries))
    if any(entry.flag_bits & _ENCRYPTED for entry in entries):
        raise UnreadableFileError("The zip has a password. Pack the files again without one.")
    members = _select(((_entry_name(entry), partial(archive.open, entry)) for entry in entries), parent)
    for member, _ in members:
        if member.head(2) == GZIP_SIGNATURE:
            raise UnreadableFileError(f"{member.name!r} is an archive inside the zip. Unpack it first.")
    is_lone_text = len(members) == 1 and members[0][1] == "document" and not parent.options.file_format
    if is_lone_text and "\n" in members[0][0].preview.strip():
        raise AmbiguousFileError(
            "The zip holds one text file of several lines. Set `file_format` to 'text' "
            "if each line is a document, or to 'document' if the file is one."
        )
    return members


def _entry_name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename.replace("\\", "/")
    if not entry.flag_bits & _UTF8_NAME:
        # macOS and Linux write UTF-8 names without saying so.
        with suppress(UnicodeError):
            return name.encode("cp437").decode()
    return name


def _select(files: Iterable[tuple[str, Callable[[], IO[bytes]]]], parent: Source) -> list[Member]:
    kinds: dict[FileFormat, list[Source]] = {}
    unsupported = []
    for name, open_bytes in sorted(files, key=lambda file: _natural_order(file[0])):
        suffix = extension(name)
        if any(map(_SYSTEM_FILE.fullmatch, PurePosixPath(name).parts)):
            continue
        if suffix in MEDIA_EXTENSIONS:
            parent.report.note_passed("files", [name])
        elif suffix in UNSUPPORTED_EXTENSIONS or suffix == ".zip":
            unsupported.append(name)
        else:
            file = replace(parent, name=name, open_bytes=open_bytes)
            kinds.setdefault(EXTENSIONS.get(suffix, "document"), []).append(file)

    if wanted := parent.options.file_format:
        chosen = kinds.pop(wanted, None) or kinds.pop("document", [])
        parent.report.note_passed(
            "files", unsupported + [file.name for rest in kinds.values() for file in rest]
        )
        return [(file, wanted) for file in chosen]
    if unsupported:
        raise UnreadableFileError(
            f"These files cannot be read: {listing(unsupported)}. "
            f"Save them as {SUPPORTED}, or pass over them by setting `file_format` "
            "(to 'document' for text files)."
        )
    if len(kinds) > 1:
        raise AmbiguousFileError(
            f"There are files of several formats. Set `file_format` to one of: {listing(list(kinds))} "
            "('document' takes each text file as one document).",
            choices={"file_format": list(kinds)},
        )
    return [(file, kind) for kind, group in kinds.items() for file in group]


def _natural_order(name: str) -> list[str]:
    """Sorts 2.txt before 10.txt, as file managers do."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


@contextmanager
def _failures_named(name: str) -> Iterator[None]:
    shown = ascii(name)[1:-1] if not name.isprintable() else name
    try:
        yield
    except LDAError as error:
        raise type(error)(f"{shown[:200]}: {error.detail}", error.code, error.choices) from None
    except (FileNotFoundError, PermissionError) as error:
        raise UnreadableFileError(f"{shown[:200]}: {error.strerror}. Check the path.") from None
    except MemoryError:
        raise
    except Exception as error:
        # The libraries behind zip, gzip, xlsx and Parquet raise almost any type on a damaged file.
        raise UnreadableFileError(
            f"{shown[:200]}: The file is damaged or cut short ({ascii(str(error))[1:-1][:200]}). "
            "Export or copy it again."
        ) from error
