"""Excel workbooks, a row at a time."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from lda_engine.errors import UnreadableFileError
from lda_engine.readers.columns import SAMPLE_ROWS, Tables, cell_text, listing, plain_name, recognised_names
from lda_engine.readers.headers import Row, filled_rows, header_position, table_below_header
from lda_engine.readers.options import AmbiguousFileError, ReadOptions
from lda_engine.readers.source import Source

MAX_EXCEL_ROWS = 2**20
# A workbook's table of strings is held in memory, unlike anything else that is read.
STRING_TABLE_WEIGHT = 16
_ZERO_PADDED = re.compile(r"0+")


def read_workbook(source: Source) -> Tables:
    from openpyxl import load_workbook

    # These are about styles and extensions that would be lost on saving, which is never done.
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
    with source.open_bytes() as stream:
        with zipfile.ZipFile(stream) as archive:
            size = sum(
                part.file_size * (1 if part.filename.startswith("xl/worksheets/") else STRING_TABLE_WEIGHT)
                for part in archive.infolist()
                if part.filename.endswith(".xml")
            )
        source.check_unpacked(size, "The workbook's estimated size in memory, in bytes,")
        with closing(load_workbook(stream, read_only=True, data_only=True, keep_links=False)) as workbook:
            sheet = _choose_sheet(workbook.worksheets, source.options)
            others = [
                other.title for other in workbook.worksheets if other is not sheet and any(_rows(other))
            ]
            source.report.note_sheet(sheet.title, others)
            yield from table_below_header(_rows(sheet), source)


def _choose_sheet(sheets: list[Any], options: ReadOptions) -> Any:
    if options.sheet:
        for sheet in sheets:
            if plain_name(sheet.title) == plain_name(options.sheet):
                return sheet
        titles = [sheet.title for sheet in sheets]
        raise UnreadableFileError(
            f"There is no worksheet {options.sheet!r}. Set `sheet` to one of: {listing(titles)}.",
            choices={"sheet": titles},
        )
    evidence = {}
    for sheet in sheets:
        if sheet.sheet_state == "visible" and (sample := list(islice(_rows(sheet), SAMPLE_ROWS))):
            evidence[sheet] = recognised_names(sample[header_position(sample, options)].cells, options) > 0
    candidates = (
        [sheet for sheet, names_text in evidence.items() if names_text] or list(evidence) or sheets[:1]
    )
    if len(candidates) != 1:
        titles = [sheet.title for sheet in candidates]
        raise AmbiguousFileError(
            f"Several worksheets could hold the documents. Set `sheet` to one of: {listing(titles)}.",
            choices={"sheet": titles},
        )
    return candidates[0]


def _rows(sheet: Any) -> Iterator[Row]:
    # Many programs write wrong dimensions, which would cut rows off.
    sheet.reset_dimensions()

    def cells() -> Iterator[list[str]]:
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > MAX_EXCEL_ROWS:
                raise UnreadableFileError("The worksheet has more rows than Excel allows. Save it as CSV.")
            yield [_shown(cell) for cell in row]

    return filled_rows(cells())


def _shown(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, str):
        return unescape(value).replace("\r\n", "\n")
    # The id 007 is often the number 7 in the format 000.
    if isinstance(value, int) and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return cell_text(value)
