"""From a path to a stream of documents, with every failure named."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from lda_engine.documents import Document
from lda_engine.errors import LDAError, UnreadableFileError
from lda_engine.limits import DEFAULT_LIMITS, Limits
from lda_engine.readers.archives import Member, folder_members, zip_members
from lda_engine.readers.formats import SUPPORTED, read_file
from lda_engine.readers.options import ReadOptions
from lda_engine.readers.source import Source, opener
from lda_engine.readers.workbook import read_workbook


def read_documents(
    path: Path | str,
    options: ReadOptions | None = None,
    *,
    filename: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Iterator[Document]:
    """Stream the documents of a file, a zip or a folder, in order.

    `filename` is the name by which the user knows the file, where `path` is a temporary copy.
    A file that cannot be read raises an `LDAError` during iteration, and so does one with no documents.
    """
    path = Path(path)
    source = Source(filename or path.name, opener(path), options or ReadOptions(), limits)
    position = 0
    with _failures_named(source.name):
        for position, document in enumerate(_read(path, source), 1):
            if document.text is not None and len(document.text) > limits.max_document_length:
                limits.check("max_document_length", len(document.text), f"The length of document {position}")
            yield document
        if not position:
            raise UnreadableFileError("It holds no documents. Check that the export or copy is complete.")


def _read(path: Path, source: Source) -> Iterator[Document]:
    if path.is_dir():
        yield from _read_members(folder_members(path, source))
    elif not source.head(1):
        return
    elif source.head(4) in (b"PK\x03\x04", b"PK\x05\x06"):
        with zipfile.ZipFile(path) as archive:
            names = set(archive.namelist())
            if "xl/workbook.xml" in names:
                yield from read_workbook(source)
            elif names & {"[Content_Types].xml", "mimetype"}:
                raise UnreadableFileError(f"This kind of office file cannot be read. Save it as {SUPPORTED}.")
            else:
                yield from _read_members(zip_members(archive, source))
    else:
        yield from read_file(source, source.options.file_format)


def _read_members(members: list[Member]) -> Iterator[Document]:
    for member, file_format in members:
        with _failures_named(member.name):
            # A copy, so that the preview that it caches is not kept for every file.
            copy = replace(member, id_prefix=f"{member.name}:" if len(members) > 1 else "")
            yield from read_file(copy, file_format)


@contextmanager
def _failures_named(name: str) -> Iterator[None]:
    shown = ascii(name)[1:-1] if not name.isprintable() else name
    try:
        yield
    except LDAError as error:
        raise type(error)(f"{shown[:200]}: {error.detail}", error.code) from None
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
