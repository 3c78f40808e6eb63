"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from lda_engine.errors import UnreadableFileError
from lda_engine.readers.columns import SAMPLE_ROWS, Tables, recognised_names
from lda_engine.readers.headers import Row, filled_rows, header_position, table_below_header
from lda_engine.readers.source import PREVIEW_LENGTH, Source

# The unit separator stands for "one column": commas in such a file's lines belong to the text.
ONE_COLUMN = "\x1f"
DELIMITERS = (ONE_COLUMN, ",", ";", "\t", "|")
_EXCEL_HINT = re.compile(r'"?sep=([^\n"\\])"?\n', re.IGNORECASE)


class Dialect(NamedTuple):
    delimiter: str
    quoted: bool = True
    escape: str | None = None

    def split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        # The module's own limit is 128 KiB for the whole process; documents have a limit of their own.
        csv.field_size_limit(2**31 - 1)
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=self.delimiter != " ",
            strict=True,
        )


class DialectFit(NamedTuple):
    """How well a dialect explains the start of a file. Earlier fields count first."""

    recognised_names: int
    has_columns: bool
    parses: bool
    share_of_even_rows: float
    width: int


def read_delimited(source: Source) -> Tables:
    dialect, _ = _best_dialect(source)
    return table_below_header(_rows(source, dialect), source, delimited=True)


def has_table_header(source: Source) -> bool:
    """Whether a file that passes for plain text is a table, as Excel's "Unicode Text" is."""
    first_line = source.preview.lstrip().partition("\n")[0]
    if "\t" not in source.preview and not recognised_names(re.split(r'[,;|"]', first_line), source.options):
        return False
    _, fit = _best_dialect(source)
    return fit.has_columns and (
        fit.recognised_names == 2 or (fit.recognised_names, fit.share_of_even_rows) == (1, 1)
    )


def _best_dialect(source: Source) -> tuple[Dialect, DialectFit]:
    options = source.options
    hint = _EXCEL_HINT.match(source.preview)
    given = options.delimiter or (hint and hint[1])
    dialects = []
    for delimiter in [given] if given else DELIMITERS:
        if options.quoted is not False:
            dialects += [Dialect(delimiter), Dialect(delimiter, escape="\\")]
        # Database dumps and scripts write tab-separated text with no quoting at all.
        if options.quoted is False or (options.quoted is None and delimiter == "\t"):
            dialects.append(Dialect(delimiter, quoted=False))
    return max(((dialect, _fit(source, dialect)) for dialect in dialects), key=lambda pair: pair[1])


def _fit(source: Source, dialect: Dialect) -> DialectFit:
    lines = io.StringIO(source.preview)
    sample: list[Row] = []
    parses = True
    try:
        sample.extend(
            islice(filled_rows(dialect.split(lines)), SAMPLE_ROWS + (source.options.header_row or 0))
        )
    except csv.Error:
        # The preview may well end inside a quoted cell.
        parses = lines.tell() == PREVIEW_LENGTH
    if not sample:
        return DialectFit(0, False, parses, 0, 0)
    header, *body = sample[header_position(sample, source.options) :]
    width = len(header.cells)
    even = sum(len(row.cells) == width for row in body) / len(body) if body else 1
    recognised = recognised_names(header.cells, source.options)
    return DialectFit(recognised, width > 1 and (even >= 0.8 or recognised > 0), parses, even, width)


def _rows(source: Source, dialect: Dialect) -> Iterator[Row]:
    number = length = 0
    longest = source.max_record_length

    def lines() -> Iterator[str]:
        nonlocal length
        for line in source.lines():
            length += len(line)
            if length > longest:
                raise source.too_long(f"Row {number + 1}, which may have an unclosed quote,")
            yield line

    try:
        for number, cells in enumerate(dialect.split(lines()), 1):
            length = 0
            if any(map(str.strip, cells)) and not (number == 1 and _EXCEL_HINT.match(source.preview)):
                yield Row(number, cells)
    except csv.Error as error:
        raise UnreadableFileError(
            f"Row {number + 1} has a stray or unclosed quote, or the file is cut short ({error}). "
            "Mend the row, or set `quoted` to false if quotation marks are ordinary characters."
        ) from None
