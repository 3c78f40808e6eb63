"""Reads the files that a path stands for, be it one file, a zip or a folder, and names every failure."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from lda_engine.documents import Document
from lda_engine.errors import LDAError, UnreadableFileError
from lda_engine.limits import DEFAULT_LIMITS, Limits
from lda_engine.readers.archives import Member, folder_members, opener, zip_members
from lda_engine.readers.columns import recognised_names
from lda_engine.readers.formats import ZIP_SIGNATURES, format_of_zip, read_tables
from lda_engine.readers.frames import FrameDocuments, unframed
from lda_engine.readers.options import FileFormat, ReadOptions
from lda_engine.readers.picking import pick_documents
from lda_engine.readers.preview import FilePreview, preview_table
from lda_engine.readers.report import ReadReport
from lda_engine.readers.source import Source
from lda_engine.readers.table import Table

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
        return _read_path(path, pick_documents, filename, options, limits, report or ReadReport())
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
    return next(_read_path(path, preview_table, filename, options, limits, ReadReport()))


def _read_path(
    path: str | PathLike[str],
    pick: _Pick[_Item],
    filename: str | None,
    options: ReadOptions | None,
    limits: Limits,
    report: ReadReport,
) -> Iterator[_Item]:
    path, options = Path(path), options or ReadOptions()
    source = Source(filename or path.name, opener(path), options, limits, report)
    with _failures_named(source.name):
        yield from _read(path, source, pick)
        if not report.n_documents:
            raise UnreadableFileError("It holds no documents. Check that the export or copy is complete.")


def _read(path: Path, source: Source, pick: _Pick[_Item]) -> Iterator[_Item]:
    if path.is_dir():
        yield from _read_members(folder_members(path, source), pick)
    elif source.head(4) in ZIP_SIGNATURES:
        with zipfile.ZipFile(path) as archive:
            if file_format := format_of_zip(archive):
                yield from _read_file(source, file_format, pick)
            else:
                yield from _read_members(zip_members(archive, source), pick)
    elif source.head(1):
        yield from _read_file(source, source.options.file_format, pick)


def _read_members(members: list[Member], pick: _Pick[_Item]) -> Iterator[_Item]:
    def read(member: Member, pick: _Pick[Any], report: ReadReport) -> Iterator[Any]:
        source, file_format = member
        with _failures_named(source.name):
            # A copy, so that the preview that it caches is not kept for every file.
            copy = replace(source, report=report, id_prefix=f"{source.name}:" if len(members) > 1 else "")
            yield from _read_file(copy, file_format, pick)

    def names_text(table: Table, source: Source, _: FileFormat | None) -> Iterator[bool]:
        yield recognised_names(table.names, source.options) > 0

    any_names_text = cache(lambda: any(any(read(member, names_text, ReadReport())) for member in members))

    def pick_unless_index(table: Table, source: Source, file_format: FileFormat | None) -> Iterator[_Item]:
        has_text = not table.names or recognised_names(table.names, source.options) or table.has_sentences()
        is_one_column = len(table.names) == 1 and not table.has_records
        if has_text or is_one_column or not any_names_text():
            yield from pick(table, source, file_format)
        else:  # as a list of users is, beside their messages
            source.report.note_passed("files", [source.name])

    for member in members:
        yield from read(member, pick_unless_index, member.source.report)


def _read_file(source: Source, file_format: FileFormat | None, pick: _Pick[_Item]) -> Iterator[_Item]:
    file_format, tables = read_tables(source, file_format)
    with closing(tables):
        for table in tables:
            yield from pick(table, source, file_format)


@contextmanager
def _failures_named(name: str) -> Iterator[None]:
    shown = ascii(name)[1:-1] if not name.isprintable() else name
    try:
        yield
    except LDAError as error:
        raise type(error)(f"{shown[:200]}: {error.detail}", error.code, error.choices) from None
    except (FileNotFoundError, PermissionError) as error:
        raise UnreadableFileError(f"{shown[:200]}: {error.strerror}. Check the path.") from None
    except RecursionError:
        raise UnreadableFileError(f"{shown[:200]}: It is nested too deeply. Flatten it.") from None
    except MemoryError:
        raise
    except Exception as error:
        # The libraries behind the binary formats raise almost any type on a damaged file.
        raise UnreadableFileError(
            f"{shown[:200]}: The file is damaged or cut short ({ascii(str(error))[1:-1][:200]}). "
            "Export or copy it again."
        ) from error
