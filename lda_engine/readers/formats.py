"""The registry of formats, and which of them a file has."""

import gzip
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import IO, NamedTuple, cast
from zipfile import ZipFile

from lda_engine.errors import UnreadableFileError
from lda_engine.readers import bibliographies, messages
from lda_engine.readers.columns import COUNTS_CURE
from lda_engine.readers.delimited import has_table_header, read_delimited
from lda_engine.readers.json_files import STARTS_LIKE_JSON, read_json, read_json_lines
from lda_engine.readers.options import FileFormat
from lda_engine.readers.pages import read_html, read_pdf, read_word
from lda_engine.readers.parquet import read_parquet
from lda_engine.readers.source import Source
from lda_engine.readers.table import SAMPLE_ROWS, Table, Tables, one_document
from lda_engine.readers.workbook import OLE_SIGNATURE, read_other_workbook, read_workbook


class Format(NamedTuple):
    read: Callable[[Source], Tables]
    title: str
    extensions: tuple[str, ...] = ()
    signatures: tuple[bytes, ...] = ()
    """First bytes that settle the format, whatever the file is called."""
    start: str | None = None
    """A pattern for the start of a text file, which tells the format where the file's name does not."""
    is_one_document: bool = False
    """Files of all such formats may be read together."""


class Refused(NamedTuple):
    """A kind of text file whose lines are not documents, and would give topics of nonsense."""

    title: str
    cure: str
    extensions: tuple[str, ...]
    start: str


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

    # A format that was asked for is taken at its word.
    sample = [] if source.options.file_format else source.start.split("\n", SAMPLE_ROWS)
    yield Table(rows, sample=[[line] for line in sample[:-1] or sample])


def _read_whole(source: Source) -> Tables:
    with source.open_text() as stream:
        text = stream.read(source.max_record_length + 1)
    if len(text) > source.max_record_length:
        raise source.too_long("The file")
    yield one_document(text)


# Not where each line is a whole page.
_HTML_START = r"(?i)(?!.*</html>\s*\n\s*<)(?>\s*<[?!](?!doctype)[^>]*>)*\s*<(?:!doctype html|html[\s>])"

FORMATS: dict[FileFormat, Format] = {
    "text": Format(_read_lines, "text (a document a line)"),
    "document": Format(_read_whole, "text (a document a file)", is_one_document=True),
    "csv": Format(read_delimited, "CSV", (".csv",)),
    "tsv": Format(read_delimited, "TSV", (".tsv", ".tab")),
    "json": Format(read_json, "JSON", (".json",)),
    "jsonl": Format(read_json_lines, "JSON Lines", (".jsonl", ".ndjson")),
    "xlsx": Format(read_workbook, "Excel", (".xlsx", ".xlsm")),
    "parquet": Format(read_parquet, "Parquet", (".parquet", ".pq"), signatures=(b"PAR1\x15",)),
    "xls": Format(read_other_workbook, "Excel 97", (".xls",), signatures=(OLE_SIGNATURE,)),
    "ods": Format(read_other_workbook, "OpenDocument spreadsheet", (".ods",)),
    "docx": Format(read_word, "Word", (".docx", ".docm"), is_one_document=True),
    "pdf": Format(read_pdf, "PDF", (".pdf",), signatures=(b"%PDF-",), is_one_document=True),
    "html": Format(read_html, "HTML", (".html", ".htm", ".xhtml"), start=_HTML_START, is_one_document=True),
    "eml": Format(messages.read_mail, "mail", (".eml",), start=messages.MAIL_START, is_one_document=True),
    "mbox": Format(messages.read_mailbox, "mailbox", (".mbox", ".mbx"), start=messages.MAILBOX_START),
    "whatsapp": Format(messages.read_chat, "WhatsApp chat", start=messages.CHAT_START),
    "ris": Format(bibliographies.read_ris, "RIS", (".ris",), start=bibliographies.RIS_START),
    "medline": Format(bibliographies.read_medline, "MEDLINE", (".nbib",), start=bibliographies.MEDLINE_START),
    "wos": Format(bibliographies.read_wos, "Web of Science", (".ciw",), start=bibliographies.WOS_START),
}
FILE_FORMATS: dict[str, str] = {name: each.title for name, each in FORMATS.items()}
"""What to call each value of `file_format`."""
EXTENSIONS = {suffix: name for name, each in FORMATS.items() for suffix in each.extensions}
GZIP_SIGNATURE = b"\x1f\x8b"
ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")

_UNSUPPORTED = f"This kind of file cannot be read. Save it as one of: {', '.join(FILE_FORMATS.values())}."
_AS_IT_IS = "To read each line as a document all the same, set `file_format` to 'text'."
_AS_TABLE = "Convert it to CSV or JSON, with a document a row"
_AS_LABELLED_TABLE = "Save it as CSV, with a column of texts and one of labels, and set `category_column`"
_AS_RIS = "Export the references as RIS"
_COUNTS = "a file of word counts"
_REFUSED = (
    Refused(
        "subtitles",
        "Save the transcript as plain text, without the times",
        (".srt", ".vtt", ".sbv", ".ass", ".ssa"),
        r"WEBVTT\b|\[Script Info\]|(?:\d+ *\n)?[\d:]{5,8}[.,]\d+(?: *--> *|,)\d+:\d\d",
    ),
    Refused("BibTeX", _AS_RIS, (".bib", ".bibtex"), r"(?:.*\n){0,10}?@[A-Za-z]+ ?\{[^\s,{}]*,\s*\w+\s*="),
    Refused("EndNote's tagged text", _AS_RIS, (".enw",), r"%0 .*\n%\w "),
    Refused("RTF", "Save it as .docx", (".rtf",), r"\{\\rtf"),
    Refused(
        "XML",
        _AS_TABLE,
        (".xml",),
        r"<\?xml\s|<!DOCTYPE (?!html)|"
        # Text and Markdown may well start with some HTML.
        r"<(?!(?:a|p|h\d|div|span|img|br|center|picture|details|table|[ou]l|blockquote)\b)"
        r"[\w:]+(?:\s[^<>]*)?>(?:[ \t]*\n\s*<\w|<\w.*\s*\Z)",
    ),
    Refused(
        "Rasa's training data, or other YAML",
        _AS_LABELLED_TABLE,
        (".yml", ".yaml"),
        r"(?:.*\n){0,50}?(?: *- (?:intent|story|rule):|## intent:)",
    ),
    Refused("fastText's labelled lines", _AS_LABELLED_TABLE, (), r"(?:.*[ \t])?__label__\S"),
    Refused("Weka's ARFF", _AS_TABLE, (".arff",), r"(?i)(?:%.*\n|\n)*@relation\s"),
    Refused("a calendar or an address book", _AS_TABLE, (".ics", ".vcf"), r"BEGIN:V(?:CALENDAR|CARD)"),
    Refused(f"{_COUNTS} (Matrix Market)", COUNTS_CURE, (".mm", ".mtx"), r"%%MatrixMarket"),
    Refused(f"{_COUNTS} (UCI)", COUNTS_CURE, (".uci",), r"(?:\d+ *\n){3}\d+ \d+ \d+"),
    Refused(
        f"{_COUNTS} (LDA-C or SVMlight)",
        COUNTS_CURE,
        (".ldac", ".lda-c", ".svm", ".svmlight", ".libsvm"),
        r"(?=(?:#.*\n|[-\d]+ *\n)*+\S+\s[^\s:]+:\d)"
        r"(?:#.*\n|[-+\d.,|]*+(?:[ \t]+[^\s:]+:[-+\d.e]+)*+[ \t]*(?:#.*)?\n)++.*\Z",
    ),
)
# Formats that hold documents but cannot be read, nor passed off as text in a zip.
UNSUPPORTED_EXTENSIONS = frozenset(
    ".7z .bz2 .doc .epub .msg .numbers .odp .odt .pages .ppt .pptx .pst .rar .rtf .tar .tgz "  # noqa: SIM905
    ".xlsb .xml .xz .zip .zst".split()
)
MEDIA_EXTENSIONS = frozenset(
    ".bmp .css .gif .heic .ico .jpeg .jpg .js .m4a .mov .mp3 .mp4 .opus .png .svg .tif .tiff "  # noqa: SIM905
    ".wav .webp".split()
)


def extension(name: str) -> str:
    return PurePath(name.strip().lower().removesuffix(".gz")).suffix


def read_tables(source: Source, file_format: FileFormat | None) -> tuple[FileFormat, Tables]:
    if source.head(2) == GZIP_SIGNATURE:
        source = _gunzipped(source)
    file_format = file_format or _format_of(source)
    if file_format in ("xlsx", "docx", "ods") and source.head(4) == OLE_SIGNATURE:
        raise UnreadableFileError(
            f"It has a password, or is older than its name says. Save it as .{file_format}, with no password."
        )
    if source.head(4) in ZIP_SIGNATURES:
        with source.open_bytes() as stream, ZipFile(stream) as archive:
            source.check_unpacked(sum(part.file_size for part in archive.infolist()))
    return file_format, FORMATS[file_format].read(source)


def format_of_zip(archive: ZipFile) -> FileFormat | None:
    """The format of a file that is a zip inside, or None for an ordinary zip of files."""
    entries = archive.namelist()
    if "[Content_Types].xml" not in entries and "mimetype" not in entries:
        return None
    if "mimetype" in entries and b"spreadsheet" in archive.open("mimetype").read(100):
        return "ods"
    if "xl/workbook.xml" in entries:
        return "xlsx"
    if any(entry.startswith("word/") for entry in entries):
        return "docx"
    raise UnreadableFileError(_UNSUPPORTED)


def known_format(source: Source) -> FileFormat | None:
    """The format that the first bytes, the name or the start of the text give away."""
    head, suffix = source.first_bytes, extension(source.name)
    # Every old Office file starts as a workbook does, and so does a new one with a password.
    is_other_office = suffix in UNSUPPORTED_EXTENSIONS or EXTENSIONS.get(suffix) == "docx"
    for name, each in FORMATS.items():
        if head.startswith(each.signatures) and not (name == "xls" and is_other_office):
            return name
    starts = (name for name, each in FORMATS.items() if each.start and re.match(each.start, source.start))
    return EXTENSIONS.get(suffix) or next(starts, None)


def refusal_of(source: Source) -> str | None:
    """Why a file of none of the formats cannot be read as text either, and the cure."""
    suffix = extension(source.name)
    for each in _REFUSED:
        if suffix in each.extensions or re.match(each.start, source.start):
            return f"This is {each.title}, which cannot be read. {each.cure}. {_AS_IT_IS}"
    head = source.first_bytes
    is_container = head.startswith((*ZIP_SIGNATURES, OLE_SIGNATURE)) or head[257:262] == b"ustar"
    return _UNSUPPORTED if is_container or suffix in UNSUPPORTED_EXTENSIONS | MEDIA_EXTENSIONS else None


def _format_of(source: Source) -> FileFormat:
    if found := known_format(source):
        return found
    if refusal := refusal_of(source):
        raise UnreadableFileError(refusal)
    if STARTS_LIKE_JSON.match(source.preview):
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
