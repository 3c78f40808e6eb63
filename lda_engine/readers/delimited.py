"""CSV and TSV."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from lda_engine.errors import LimitExceededError, UnreadableFileError
from lda_engine.readers.columns import reads_like_prose, recognised_names
from lda_engine.readers.headers import Row, filled_rows, header_position, table_below_header
from lda_engine.readers.source import PREVIEW_LENGTH, Source
from lda_engine.readers.table import SAMPLE_ROWS, Tables, column_cells

# The unit separator stands for "one column": commas in such a file's lines belong to the text.
ONE_COLUMN = "\x1f"
DELIMITERS = (ONE_COLUMN, ",", ";", "\t", "|")
_EXCEL_HINT = re.compile(r'"?sep=([^\n"\\])"?\n', re.IGNORECASE)
_NAME = re.compile(r"[^\W\d][\w.-]{0,30}( [\w.-]{1,30}){0,2} ?")


class Dialect(NamedTuple):
    delimiter: str
    quoted: bool = True
    escape: str | None = None
    quote: str = '"'

    def split(self, lines: Iterable[str], source: Source) -> Iterator[list[str]]:
        csv.field_size_limit(source.max_record_length)  # else 128 KiB
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            quotechar=self.quote,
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
    # Tab-separated text often has no quoting, which shows only where a cell starts with a quotation.
    if dialect.delimiter == "\t" and source.options.quoted is None and not _n_enclosed(source, "\t", '"'):
        try:
            deque(_rows(source, dialect), 0)
        except (UnreadableFileError, LimitExceededError):
            dialect = dialect._replace(quoted=False)
    return table_below_header(_rows(source, dialect), source, delimited=True)


def has_table_header(source: Source) -> bool:
    """Whether a file that passes for plain text is a table, as Excel's "Unicode Text" is."""
    first_line = source.preview.lstrip().partition("\n")[0]
    cells = re.split(r'[,;|"]', first_line)
    if "\t" not in source.preview and len(cells) < 3 and not recognised_names(cells, source.options):
        return False
    dialect, fit = _best_dialect(source)
    if not fit.has_columns or fit.recognised_names == 2:
        return fit.has_columns
    if fit.share_of_even_rows < 1 or fit.recognised_names:
        return fit.share_of_even_rows == 1
    is_sentence = dialect.delimiter != "\t" and f"{dialect.delimiter} " in first_line
    return not is_sentence and _names_lead_sentences(*(row.cells for row in _sample(source, dialect)[0]))


def _names_lead_sentences(header: Sequence[str], *body: Sequence[str]) -> bool:
    """Whether the first row is of short names, of which one heads a column of sentences."""
    columns = [column_cells(body, at) for at in range(len(header))]
    return (
        len(body) > 1
        # In lines of an id or a label and then the text, the first text may be short.
        and not any(map(str.isdigit, header[0]))
        and (len(header) > 2 or " " not in header[-1].strip())
        and all(_NAME.fullmatch(name) and name not in columns[at] for at, name in enumerate(header))
        and any(2 * sum(map(reads_like_prose, cells)) > len(cells) for cells in columns)
    )


def _best_dialect(source: Source) -> tuple[Dialect, DialectFit]:
    options = source.options
    hint = _EXCEL_HINT.match(source.preview)
    given = options.delimiter or (hint and hint[1])
    dialects = []
    for delimiter in [given] if given else DELIMITERS:
        if options.quoted is not False:
            dialects += [Dialect(delimiter), Dialect(delimiter, escape="\\")]
            # Apostrophes are everywhere, so they must be seen to enclose cells more often than quotes do.
            if delimiter != "'" and _n_enclosed(source, delimiter, "'") > _n_enclosed(source, delimiter, '"'):
                dialects += [Dialect(delimiter, quote="'"), Dialect(delimiter, escape="\\", quote="'")]
        # Database dumps and scripts write tab-separated text with no quoting at all.
        if options.quoted is False or (options.quoted is None and delimiter == "\t"):
            dialects.append(Dialect(delimiter, quoted=False))
    return max(((dialect, _fit(source, dialect)) for dialect in dialects), key=lambda pair: pair[1])


def _n_enclosed(source: Source, delimiter: str, quote: str) -> int:
    text = f"\n{source.preview}\n".replace(f"{delimiter} ", delimiter).replace(delimiter, "\n")
    return min(text.count(f"\n{quote}"), text.count(f"{quote}\n"))


def _sample(source: Source, dialect: Dialect) -> tuple[list[Row], bool]:
    """The first rows, and whether they could all be parsed."""
    lines = io.StringIO(source.preview)
    sample: list[Row] = []
    try:
        rows = filled_rows(dialect.split(lines, source))
        sample.extend(islice(rows, SAMPLE_ROWS + (source.options.header_row or 0)))
    except csv.Error:
        # The preview may well end inside a quoted cell.
        return sample, lines.tell() == PREVIEW_LENGTH
    return sample, True


def _fit(source: Source, dialect: Dialect) -> DialectFit:
    sample, parses = _sample(source, dialect)
    if not sample:
        return DialectFit(0, False, parses, 0, 0)
    header, *body = sample[header_position(sample, source.options) :]
    width = len(header.cells)
    even = sum(len(row.cells) == width for row in body) / len(body) if body else 1
    recognised = recognised_names(header.cells, source.options)
    return DialectFit(recognised, width > 1 and (even >= 0.8 or recognised > 0), parses, even, width)


def _rows(source: Source, dialect: Dialect) -> Iterator[Row]:
    number = 0
    try:
        for number, cells in enumerate(dialect.split(source.lines(), source), 1):
            if any(map(str.strip, cells)) and not (number == 1 and _EXCEL_HINT.match(source.preview)):
                yield Row(number, cells)
    except csv.Error as error:
        if "field limit" in str(error):
            raise source.too_long(f"Row {number + 1}, which may have an unclosed quote,") from None
        raise UnreadableFileError(
            f"Row {number + 1} has a stray or unclosed quote, or the file is cut short ({error}). "
            "Mend the row, or set `quoted` to false if quotation marks are ordinary characters."
        ) from None
