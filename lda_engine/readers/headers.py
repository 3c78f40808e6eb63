"""Finds the header among rows of cells, and the table below it, for CSV, TSV and worksheets alike."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple

from lda_engine.errors import UnreadableFileError
from lda_engine.readers.columns import (
    TEXT_NAMES,
    is_repetitive,
    plain_name,
    reads_like_prose,
    recognised_names,
)
from lda_engine.readers.extra_rows import MAX_DESCRIPTION_ROWS, count_descriptions, has_survey_mark, is_total
from lda_engine.readers.options import AmbiguousFileError, ReadOptions
from lda_engine.readers.source import Source
from lda_engine.readers.table import SAMPLE_ROWS, Columns, Table, Tables, column_cells

# Room for a title and export details. Further down, a row that looks like a header is more likely data.
MAX_ROWS_ABOVE_HEADER = 30
_NUMBER = re.compile(r"[\d.,:/ -]*\d")
_NAME_WORD = re.compile(
    rf"\b({'|'.join(TEXT_NAMES)}|id|label|category|date|name|type|title|subject|summary|question|answer"
    r"|response|reason|remark|note|detail|complaint|narrative|verbatim|utterance|customer|your)s?\b"
)
_IDENTIFIER = re.compile(r"[\w#][\w.#/:@-]*")


class Row(NamedTuple):
    """A row that is not blank."""

    number: int
    """As a spreadsheet shows it: from 1, blank rows included."""
    cells: Sequence[str]

    @property
    def n_filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


_END = Row(0, ())


def filled_rows(rows: Iterator[Sequence[str]]) -> Iterator[Row]:
    return (Row(number, cells) for number, cells in enumerate(rows, 1) if any(map(str.strip, cells)))


def header_position(sample: Sequence[Row], options: ReadOptions) -> int:
    """Where the table starts in `sample`, below any title and export details."""
    if options.header_row is not None:
        return next((at for at, row in enumerate(sample) if row.number >= options.header_row), 0)
    top = sample[: MAX_ROWS_ABOVE_HEADER + 1]
    usual_width = Counter(row.n_filled for row in sample).most_common(1)[0][0]
    after_gaps = [at for at in range(1, len(top)) if top[at].number > top[at - 1].number + 1]

    evidence = []
    for at, row in enumerate(top):
        recognised = recognised_names(row.cells, options)
        # A data cell may read "text" or "comment" too, so such a row must also stand out from those above.
        widest_yet = all(above.n_filled < row.n_filled for above in top[:at])
        stands_out = widest_yet or at in after_gaps or (at <= 3 and usual_width == 1)
        is_likely = options.text_names or (stands_out and row.n_filled + 1 >= usual_width)
        if recognised == 2 or (recognised and is_likely):
            exact = len({"id", "text"}.intersection(map(plain_name, row.cells))) if recognised == 2 else 0
            evidence.append((recognised, row.n_filled >= usual_width, exact, at + 1 not in after_gaps, -at))
    if evidence:
        return -max(evidence)[-1]

    # A survey's names are blank above all but the first of a question's choices.
    if _is_survey(sample):
        return 0
    # One name may be missing, as above a data frame's index.
    least_width = max(usual_width - 1, min(2, usual_width))
    start = next((at for at, row in enumerate(top) if row.n_filled >= least_width), 0)
    # Details such as "Exported,2024-01-31" are as wide as a narrow table, but a blank row ends them.
    gap = next((at for at in after_gaps if start < at <= start + 5), None)
    if gap and _looks_like_names(top[gap]) and not _looks_like_names(top[gap - 1]):
        return gap
    return start


def table_below_header(rows: Iterator[Row], source: Source, *, delimited: bool = False) -> Tables:
    """In a `delimited` file, a row that does not fit was split wrongly."""
    options = source.options
    sample = list(islice(rows, SAMPLE_ROWS + (options.header_row or 0)))
    if not sample:
        return
    start = header_position(sample, options)
    above, sample = sample[:start], sample[start:]
    if options.header_row and sample[0].number != options.header_row:
        raise UnreadableFileError(f"Row {options.header_row} is blank. Set `header_row` to the row of names.")
    header = sample[0].cells if _is_header(sample, options) else None
    body = sample if header is None else sample[1:]
    width = len(sample[0].cells) if delimited else max(len(row.cells) for row in sample)
    names = [str(column + 1) for column in range(width)] if header is None else list(header)
    names += [""] * (width - len(names))
    # With no header, a row of several cells above the table is one of its own, with the last cells empty.
    while header is None and above and above[-1].n_filled > 1 and any(map(reads_like_prose, above[-1].cells)):
        body.insert(0, above.pop())
    titles, cells = [row.number for row in above], [row.cells for row in body]
    n_descriptions = count_descriptions(names, cells, options.header_row is None) if header else 0
    descriptions, body = [row.number for row in body[:n_descriptions]], body[n_descriptions:]

    def full_rows(columns: Columns) -> Iterator[tuple[int, Sequence[str]]]:
        source.report.note_passed("title_rows", titles, source.id_prefix)
        source.report.note_passed("description_rows", descriptions, source.id_prefix)
        # Places are held from below the header or, with none, below the titles.
        position, last = 0, max(titles, default=0) if header is None else sample[0].number
        yield from source.hold_places(len(descriptions), width)
        last = max(descriptions, default=last)
        for (number, cells), following in pairwise(chain(body, rows, [_END])):
            if number > last + 1:
                yield from source.pass_over("blank_rows", range(last + 1, number), width)
            last = number
            # Joining two exports repeats the header.
            if cells == header:
                yield from source.pass_over("repeated_headers", [number], width)
                continue
            if following is _END and position and is_total(cells, columns.texts):
                yield from source.pass_over("total_rows", [number], width)
                continue
            position += 1
            if len(cells) != width:
                if delimited:
                    _check_fit(Row(number, cells), width, min(columns.texts))
                cells = [*cells, *[""] * (width - len(cells))]
            yield position, cells

    yield Table(full_rows, names, cells[n_descriptions:])


def _is_survey(sample: Sequence[Row]) -> bool:
    return any(has_survey_mark(row.cells) for row in sample[1:MAX_DESCRIPTION_ROWS])


def _looks_like_names(row: Row) -> bool:
    return not any(_NUMBER.fullmatch(cell.strip()) or reads_like_prose(cell) for cell in row.cells)


def _is_header(sample: Sequence[Row], options: ReadOptions) -> bool:
    first = sample[0]
    if options.header_row is not None:
        return options.header_row > 0
    asks_by_name = any(not re.fullmatch(r"[\d, *]+", name) for name in options.column_names)
    if asks_by_name or recognised_names(first.cells, options) or _is_survey(sample):
        return True
    rows = [row.cells for row in sample[1:] if row.cells != first.cells]
    columns = {cell.strip(): column_cells(rows, at) for at, cell in enumerate(first.cells) if cell.strip()}
    # Names above a column of numbers make a header, however long a survey's questions are.
    for cell, below in columns.items():
        if below and all(_NUMBER.fullmatch(each.strip()) for each in below):
            return not _NUMBER.fullmatch(cell)
    if _looks_like_names(first) and not _may_be_short_document(columns):
        return True
    raise AmbiguousFileError(
        f"Row {first.number} could be column names, a title or a document. "
        "Set `header_row` to the row of column names, or to 0 if there is none."
    )


def _may_be_short_document(columns: dict[str, list[str]]) -> bool:
    """Given each cell of a first row of few words, with the cells below it."""
    may_be = False
    for cell, below in columns.items():
        if re.sub(r"\d", "0", cell) in (re.sub(r"\d", "0", each.strip()) for each in below):
            return True  # as a label recurs, or an id's pattern
        may_be |= " " in cell and not cell.istitle() and any(map(reads_like_prose, below))
    has_name = _NAME_WORD.search(plain_name(" ".join(columns)))
    return may_be and not has_name and not any(map(is_repetitive, columns.values()))


def _check_fit(row: Row, width: int, text_at: int) -> None:
    spills = any(map(str.strip, row.cells[width:]))
    # Some programs drop a row's empty last cells. What remains is then ids and the like, not words.
    is_fragment = len(row.cells) <= text_at and not _IDENTIFIER.fullmatch(row.cells[0].strip())
    if spills or is_fragment:
        raise UnreadableFileError(
            f"Row {row.number} has {len(row.cells)} cell(s) where the table has {width}. Put quotes around "
            "text that holds the delimiter or a line break, or set `delimiter` or `header_row`."
        )
