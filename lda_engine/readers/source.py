"""One file's bytes, wherever they lie, and its text."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import IO

from lda_engine.errors import LimitExceededError, UnreadableFileError
from lda_engine.limits import Limits
from lda_engine.readers.options import ReadOptions, is_text_encoding
from lda_engine.readers.report import PassedKind, ReadReport

# Large, because a file's only accent may come late.
_ENCODING_SAMPLE_BYTES = 32 * 2**20
# Those that programs still save in. Rarer ones would win on files with few accents, and garble them.
_ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be mac-roman koi8-r koi8-u "  # noqa: SIM905
    "cp874 cp932 cp949 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 "
    "big5hkscs euc_jis_2004 gb18030 iso2022_jp_2".split()
)
# Two bytes of UTF-8, each shown as a character of Latin-1 or Windows-1252.
_ENCODED_TWICE = re.compile("[\xc2-\xf4][\x80-\xbf\u0152-\u02dc\u2013-\u2122]")
# Room for the sample's rows, at a few pages each.
PREVIEW_LENGTH = 2**20
# Room for the headers that a mail gathers on its way.
_START_BYTES = 2**15
PLACEHOLDER = 0
"""The number of a row that only holds a place. Documents count from 1."""


def likeliest_encoding(contents: bytes) -> str:
    import chardet

    # chardet would take old Macs' line ends for proof of their code page.
    sample = contents.replace(b"\r", b"\n")
    found = chardet.detect(
        sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS, compat_names=False
    )
    return "utf-8" if found["encoding"] in (None, "ascii") else found["encoding"]


def labelled_encoding(label: str | None) -> str | None:
    """What a mail or a page means by its charset: `iso-8859-1` is Windows-1252, and `gb2312` is GBK."""
    import webencodings

    if not label or label.lower() in ("ascii", "us-ascii"):  # a default, whatever the text is
        return None
    if (known := webencodings.lookup(label)) and known.name != "replacement":
        return str(known.codec_info.name)
    return label if is_text_encoding(label) else None  # such as UTF-7, which mail has and the web has not


def mended(text: str) -> str:
    """With `crÃ©dit` as `crédit`. The search spares nearly all text the library's far slower look."""
    if text.isascii() or not _ENCODED_TWICE.search(text):
        return text
    from ftfy import fix_encoding

    return fix_encoding(text)


@dataclass
class Source:
    """A file on disk, in a zip or behind gzip. It can be opened any number of times."""

    name: str
    open_bytes: Callable[[], IO[bytes]]
    options: ReadOptions
    limits: Limits
    report: ReadReport
    id_prefix: str = ""
    """Goes before the number of a document with no id, where several files are read together."""

    @cached_property
    def encoding(self) -> str:
        encoding = self.options.encoding or likeliest_encoding(self.head(_ENCODING_SAMPLE_BYTES))
        self.report.note_encoding(encoding)
        return encoding

    @cached_property
    def preview(self) -> str:
        """The start of the text, from which its layout is judged."""
        with self.open_text() as text:
            return text.read(PREVIEW_LENGTH)

    @cached_property
    def first_bytes(self) -> bytes:
        return self.head(_START_BYTES)

    @cached_property
    def start(self) -> str:
        """The first characters, well enough to tell a format's markers by before the encoding is known."""
        text = self.first_bytes.decode(errors="ignore").replace("\0", "").lstrip("\ufeff")
        return text.replace("\r\n", "\n").replace("\r", "\n").lstrip()

    @property
    def max_record_length(self) -> int:
        """Room for the longest document with its escapes and the fields beside it."""
        return 6 * self.limits.max_document_length + 2**20

    def head(self, size: int = -1) -> bytes:
        with self.open_bytes() as stream:
            return stream.read(size)

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        """The text with no byte-order mark, and with every kind of line end as a line feed."""
        encoding = self.encoding
        try:
            with io.TextIOWrapper(self.open_bytes(), encoding) as text:
                if text.read(1) != "\ufeff":
                    text.seek(0)
                yield text
        except UnicodeError as error:
            raise UnreadableFileError(
                f"The file is not {encoding} text throughout ({getattr(error, 'reason', error)}). "
                "Set `encoding` to the right one, or save the file as UTF-8."
            ) from None

    def lines(self) -> Iterator[str]:
        """Each line with its line end. An endless line is refused before it fills the memory."""
        longest = self.max_record_length
        with self.open_text() as text:
            for number, line in enumerate(iter(lambda: text.readline(longest + 1), ""), 1):
                if len(line) > longest:
                    raise self.too_long(f"Line {number}")
                yield line

    def records(self, is_first: Callable[[str], object]) -> Iterator[tuple[int, list[str]]]:
        """The lines in runs that each start where `is_first` says, with the number of that line."""
        run: list[str] = []
        first = 0
        for number, line in enumerate(self.lines(), 1):
            if run and is_first(line):
                yield first, run
                run = []
            if run or line.strip():
                first = first if run else number
                run.append(line)
        if run:
            yield first, run

    def stand_in_id(self, number: int | None) -> str:
        """The id of a document that has none: its number, or the name of a file that is all one document."""
        return self.name if number is None else f"{self.id_prefix}{number}"

    def pass_over(self, kind: PassedKind, rows: Sequence[int], width: int) -> Iterator[tuple[int, list[str]]]:
        """Report the rows, and give what holds their places in a `Table`, if that is wanted."""
        self.report.note_passed(kind, rows, self.id_prefix)
        return self.hold_places(len(rows), width)

    def hold_places(self, count: int, width: int) -> Iterator[tuple[int, list[str]]]:
        return repeat((PLACEHOLDER, [""] * width), count * self.options.keep_blank_rows)

    def check_unpacked(self, size: int, what: str = "The unpacked size in bytes") -> None:
        self.limits.check("max_unpacked_bytes", size, what)

    def too_long(self, what: str) -> LimitExceededError:
        return LimitExceededError(
            f"{what} is far longer than the limit of {self.limits.max_document_length:,} characters "
            "for a document. Split it, or raise `max_document_length`."
        )
