"""One file's bytes, wherever they lie, and its text."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import IO

from lda_engine.errors import LimitExceededError, UnreadableFileError
from lda_engine.limits import Limits
from lda_engine.readers.options import AmbiguousFileError, ReadOptions
from lda_engine.readers.report import PassedKind, ReadReport

# Large, because a file's only accent may come late.
ENCODING_SAMPLE_BYTES = 32 * 2**20
# Room for the sample's rows, at a few pages each.
PREVIEW_LENGTH = 2**20
# Room for the headers that a mail gathers on its way.
_START_BYTES = 2**15
# What is parsed whole takes many times its size in memory, and counts so against the limit on unpacked size.
HELD_WEIGHT = 16
PLACEHOLDER = 0
"""The number of a row that only holds a place. Documents count from 1."""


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
        import chardet

        if self.options.encoding:
            return self.options.encoding
        sample = self.head(ENCODING_SAMPLE_BYTES)
        verdict = chardet.detect(
            sample,
            max_bytes=ENCODING_SAMPLE_BYTES,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            compat_names=False,
        )["encoding"]
        if verdict is None or verdict == "ascii":
            return "utf-8"
        # Other code pages resemble one another too much to act on a guess, where it makes a difference.
        if not verdict.startswith("utf-") and sample.decode(verdict, "replace") != sample.decode(
            "cp1252", "replace"
        ):
            raise AmbiguousFileError(
                f"The text is not UTF-8 throughout, and may be {verdict}. Set `encoding` to {verdict}, or to "
                "the right one (cp1252 for Western European languages), or save the file as UTF-8."
            )
        return verdict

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

    def head(self, size: int) -> bytes:
        with self.open_bytes() as stream:
            return stream.read(size)

    def whole(self) -> bytes:
        with self.open_bytes() as stream:
            self.check_held(stream.seek(0, io.SEEK_END))
            stream.seek(0)
            return stream.read()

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
        first = size = 0
        for number, line in enumerate(self.lines(), 1):
            if run and is_first(line):
                yield first, run
                run, size = [], 0
            if run or line.strip():
                first = first if run else number
                run.append(line)
                self.check_held(size := size + len(line))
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

    def check_held(self, size: int) -> None:
        self.check_unpacked(size * HELD_WEIGHT, "The estimated size in memory, in bytes,")

    def too_long(self, what: str) -> LimitExceededError:
        return LimitExceededError(
            f"{what} is far longer than the limit of {self.limits.max_document_length:,} characters "
            "for a document. Split it, or raise LDA_MAX_DOCUMENT_LENGTH."
        )
