"""Which format a file has, and the reader for each."""

import gzip
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import IO, cast

from lda_engine.documents import Document
from lda_engine.errors import UnreadableFileError
from lda_engine.readers.delimited import has_table_header, read_delimited
from lda_engine.readers.json_files import looks_like_json, read_json, read_json_lines
from lda_engine.readers.options import FileFormat
from lda_engine.readers.parquet import read_parquet
from lda_engine.readers.source import Source
from lda_engine.readers.workbook import read_workbook

EXTENSIONS: dict[str, FileFormat] = {
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    ".csv": "csv",
    ".json": "json",
}
# Formats that hold documents but cannot be read. As text they would give topics of nonsense.
UNSUPPORTED_EXTENSIONS = frozenset(
    ".7z .bz2 .doc .docx .epub .msg .numbers .ods .odt .pages .pdf .ppt .pptx .rar .rtf .tar .tgz "  # noqa: SIM905
    ".xls .xlsb .xml .xz .zst".split()
)
MEDIA_EXTENSIONS = frozenset(
    ".bmp .css .gif .heic .ico .jpeg .jpg .js .mov .mp3 .mp4 .png .svg .tif .tiff .wav .webp".split()  # noqa: SIM905
)
SUPPORTED = "text, CSV, TSV, JSON, JSON Lines, xlsx, Parquet, gzip or zip"


def extension(name: str) -> str:
    return PurePath(name.strip().lower().removesuffix(".gz")).suffix


def read_file(source: Source, file_format: FileFormat | None) -> Iterator[Document]:
    if source.head(2) == b"\x1f\x8b":
        source = _gunzipped(source)
    return READERS[file_format or _format_of(source)](source)


def _format_of(source: Source) -> FileFormat:
    head = source.head(512)
    suffix = extension(source.name)
    if head.startswith(b"PAR1\x15"):
        return "parquet"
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
            source.limits.check("max_unpacked_bytes", stream.tell(), "The unpacked size in bytes, so far,")
    return replace(source, open_bytes=open_bytes)


def _read_lines(source: Source) -> Iterator[Document]:
    # With the line's number as id, a skipped blank line shifts no result.
    for number, line in enumerate(source.lines(), 1):
        if text := line.strip():
            yield Document(id=f"{source.id_prefix}{number}", text=text)


def _read_whole(source: Source) -> Iterator[Document]:
    with source.open_text() as stream:
        text = stream.read(source.max_record_length + 1)
    if len(text) > source.max_record_length:
        raise source.too_long("The file")
    yield Document(id=source.name, text=text.strip())


READERS: dict[FileFormat, Callable[[Source], Iterator[Document]]] = {
    "text": _read_lines,
    "document": _read_whole,
    "csv": read_delimited,
    "tsv": read_delimited,
    "json": read_json,
    "jsonl": read_json_lines,
    "xlsx": read_workbook,
    "parquet": read_parquet,
}
