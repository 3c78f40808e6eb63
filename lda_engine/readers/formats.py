"""The registry of formats, and which of them a file has."""

import gzip
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import IO, NamedTuple, cast

from lda_engine.errors import UnreadableFileError
from lda_engine.readers.columns import Table, Tables
from lda_engine.readers.delimited import has_table_header, read_delimited
from lda_engine.readers.json_files import looks_like_json, read_json, read_json_lines
from lda_engine.readers.options import FileFormat
from lda_engine.readers.parquet import read_parquet
from lda_engine.readers.source import Source
from lda_engine.readers.workbook import read_workbook


class Format(NamedTuple):
    read: Callable[[Source], Tables]
    title: str | None = None
    """What a message that suggests it calls it."""
    extensions: tuple[str, ...] = ()
    signatures: tuple[bytes, ...] = ()
    """First bytes that settle the format, whatever the file is called."""
    zip_entry: str | None = None
    """The entry that tells it from an ordinary zip."""


def _read_lines(source: Source) -> Tables:
    # With the line's number as id, a skipped blank line shifts no result.
    def rows(_: object) -> Iterator[tuple[int, list[str]]]:
        last = 0
        for number, line in enumerate(source.lines(), 1):
            if line.strip():
                if number > last + 1:
                    yield from source.pass_over("blank_rows", range(last + 1, number), 1)
                yield number, [line]
                last = number

    yield Table(rows)


def _read_whole(source: Source) -> Tables:
    with source.open_text() as stream:
        text = stream.read(source.max_record_length + 1)
    if len(text) > source.max_record_length:
        raise source.too_long("The file")
    yield Table(lambda _: [(None, [text])])


FORMATS: dict[FileFormat, Format] = {
    "text": Format(_read_lines, "text"),
    "document": Format(_read_whole),
    "csv": Format(read_delimited, "CSV", (".csv",)),
    "tsv": Format(read_delimited, "TSV", (".tsv", ".tab")),
    "json": Format(read_json, "JSON", (".json",)),
    "jsonl": Format(read_json_lines, "JSON Lines", (".jsonl", ".ndjson")),
    "xlsx": Format(read_workbook, "xlsx", (".xlsx", ".xlsm"), zip_entry="xl/workbook.xml"),
    "parquet": Format(read_parquet, "Parquet", (".parquet", ".pq"), signatures=(b"PAR1\x15",)),
}
EXTENSIONS = {suffix: name for name, each in FORMATS.items() for suffix in each.extensions}
SUPPORTED = ", ".join(each.title for each in FORMATS.values() if each.title) + ", gzip or zip"
GZIP_SIGNATURE = b"\x1f\x8b"
# Formats that hold documents but cannot be read. As text they would give topics of nonsense.
UNSUPPORTED_EXTENSIONS = frozenset(
    ".7z .bz2 .doc .docx .epub .msg .numbers .ods .odt .pages .pdf .ppt .pptx .rar .rtf .tar .tgz "  # noqa: SIM905
    ".xls .xlsb .xml .xz .zst".split()
)
MEDIA_EXTENSIONS = frozenset(
    ".bmp .css .gif .heic .ico .jpeg .jpg .js .mov .mp3 .mp4 .png .svg .tif .tiff .wav .webp".split()  # noqa: SIM905
)


def extension(name: str) -> str:
    return PurePath(name.strip().lower().removesuffix(".gz")).suffix


def read_tables(source: Source, file_format: FileFormat | None) -> tuple[FileFormat, Tables]:
    if source.head(2) == GZIP_SIGNATURE:
        source = _gunzipped(source)
    file_format = file_format or _format_of(source)
    return file_format, FORMATS[file_format].read(source)


def format_of_zip(entries: Collection[str]) -> FileFormat | None:
    """The format of a file that is a zip inside, or None for an ordinary zip of files."""
    for name, each in FORMATS.items():
        if each.zip_entry in entries:
            return name
    if "[Content_Types].xml" in entries or "mimetype" in entries:
        raise UnreadableFileError(f"This kind of office file cannot be read. Save it as {SUPPORTED}.")
    return None


def _format_of(source: Source) -> FileFormat:
    head = source.head(512)
    suffix = extension(source.name)
    for name, each in FORMATS.items():
        if head.startswith(each.signatures):
            return name
    is_other_container = (
        head.startswith((b"%PDF-", b"\xd0\xcf\x11\xe0", b"PK\x03\x04")) or head[257:262] == b"ustar"
    )
    if suffix in UNSUPPORTED_EXTENSIONS | MEDIA_EXTENSIONS or is_other_container:
        raise UnreadableFileError(
            f"This kind of file cannot be read. Save it, with no password, as {SUPPORTED}."
        )
    if suffix in EXTENSIONS:
        return EXTENSIONS[suffix]
    if looks_like_json(source):
        return "json"
    options = source.options
    is_table = options.delimiter or options.header_row is not None or has_table_header(source)
    return "csv" if is_table else "text"


def _gunzipped(source: Source) -> Source:
    def open_bytes() -> IO[bytes]:
        packed = source.open_bytes()
        stream = gzip.GzipFile(fileobj=packed, mode="rb")
        stream.myfileobj = packed  # type: ignore[assignment]  # Closes it along with the stream.
        return cast(IO[bytes], stream)

    # Unpacking costs far less than parsing, so a bomb or a cut-off file is found before any work is done.
    with open_bytes() as stream:
        while stream.read(2**20):
            source.check_unpacked(stream.tell(), "The unpacked size in bytes, so far,")
    return replace(source, open_bytes=open_bytes)
