"""Workbooks. xlsx is left to openpyxl, as calamine neither streams nor knows a number's format."""

import fnmatch
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from io import BytesIO
from itertools import chain, islice
from typing import IO, Any, NamedTuple
from zipfile import ZipFile

from lda_engine.documents import well_formed
from lda_engine.errors import LimitExceededError, UnreadableFileError
from lda_engine.readers.columns import cell_text, choose_sheet, recognised_names
from lda_engine.readers.delimited import read_delimited
from lda_engine.readers.headers import Row, filled_rows, header_position, table_below_header
from lda_engine.readers.source import Source
from lda_engine.readers.table import SAMPLE_ROWS, Columns, Table, Tables

OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_FORMULA_WITHOUT_VALUE = re.compile(rb"</f>\s*(<v ?/>|<v></v>)?\s*</c>")
_ZERO_PADDED = re.compile(r"0+")


class Sheet(NamedTuple):
    title: str
    is_visible: bool
    rows: Callable[[], Iterator[Row]]


def read_workbook(source: Source) -> Tables:
    with source.open_bytes() as stream, closing(_load(stream, data_only=True)) as workbook:
        if not workbook.worksheets:  # openpyxl finds none in the variant Strict
            yield from _read_with_calamine(source)
            return
        sheets = [
            Sheet(each.title, each.sheet_state == "visible", partial(_rows, each))
            for each in workbook.worksheets
        ]
        sheet = _chosen_sheet(sheets, source)
        for table in table_below_header(sheet.rows(), source):
            yield table._replace(rows=partial(_rows_with_values, table, stream, workbook[sheet.title]))


def read_other_workbook(source: Source) -> Tables:
    if source.first_bytes.startswith((OLE_SIGNATURE, b"PK")):
        return _read_with_calamine(source)
    # Many a site's "export to Excel" is a web page or plain text that is named .xls.
    if source.start.startswith(("<", "MIME-Version")):
        raise UnreadableFileError(
            "This is HTML or XML under a workbook's name. Open it in a spreadsheet, and save it as .xlsx."
        )
    return read_delimited(source)


def _read_with_calamine(source: Source) -> Tables:
    import python_calamine as calamine

    def rows(title: str) -> Iterator[Row]:
        sheet = workbook.get_sheet_by_name(title)
        cells = sheet.iter_rows() if sheet.end else ()
        indent = [""] * (sheet.start or (0, 0))[1]
        return filled_rows([*indent, *map(cell_text, row)] for row in cells)

    try:
        with calamine.load_workbook(BytesIO(source.head())) as workbook:
            sheets = [
                Sheet(each.name, each.visible == calamine.SheetVisibleEnum.Visible, partial(rows, each.name))
                for each in workbook.sheets_metadata
                if each.typ == calamine.SheetTypeEnum.WorkSheet
            ]
            yield from table_below_header(_chosen_sheet(sheets, source).rows(), source)
    except calamine.CalamineError as error:
        if "limit exceeded" in str(error):
            raise LimitExceededError(
                "A worksheet spans too many cells. Delete any stray ones, or save it as .xlsx."
            ) from None
        raise UnreadableFileError(
            "It has a password, is damaged, or is another kind of Office file. "
            "Save it as .xlsx or .docx, with no password."
        ) from error


def _load(stream: IO[bytes], *, data_only: bool) -> Any:
    from openpyxl import load_workbook

    # These are about styles and extensions that would be lost on saving, which is never done.
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
    return load_workbook(stream, read_only=True, data_only=data_only, keep_links=False)


def _may_lack_values(stream: IO[bytes]) -> bool:
    """Searching the XML is far quicker than parsing it."""
    with ZipFile(stream) as archive:
        for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*"):
            part, chunk = archive.open(name), b""
            while more := part.read(2**20):
                if _FORMULA_WITHOUT_VALUE.search(chunk := chunk[-100:] + more):
                    return True
    return False


def _rows_with_values(table: Table, stream: IO[bytes], sheet: Any, columns: Columns) -> Iterable[Any]:
    """Refuses a formula that is needed and was never worked out, as when a script wrote the workbook."""
    if _may_lack_values(stream):
        with closing(_load(stream, data_only=False)) as workbook:
            cells = (chain.from_iterable(_cells(each)) for each in (sheet, workbook[sheet.title]))
            for value, formula in zip(*cells, strict=True):
                is_missing = formula.data_type == "f" and value.value is None and value.data_type == "n"
                if is_missing and formula.column - 1 in (*columns.texts, columns.id, columns.category):
                    raise UnreadableFileError(
                        f"Cell {formula.coordinate} holds a formula whose value was not saved. "
                        "Open the workbook in a spreadsheet and save it again."
                    )
    return table.rows(columns)


def _chosen_sheet(sheets: list[Sheet], source: Source) -> Sheet:
    options = source.options
    samples = {sheet: sample for sheet in sheets if (sample := list(islice(sheet.rows(), SAMPLE_ROWS)))}
    headers = {
        sheet.title: sample[header_position(sample, options)].cells
        for sheet, sample in samples.items()
        if sheet.is_visible
    }
    titles = [sheet.title for sheet in samples or sheets[:1]]
    named = [title for title, cells in headers.items() if recognised_names(cells, options)]
    title = choose_sheet(titles, named or list(headers) or titles[:1], source)
    return next(sheet for sheet in sheets if sheet.title == title)


def _cells(sheet: Any) -> Iterator[Any]:
    # Many programs write wrong dimensions, which would cut rows off.
    sheet.reset_dimensions()
    yield from sheet.iter_rows()


def _rows(sheet: Any) -> Iterator[Row]:
    return filled_rows([_shown(cell) for cell in row] for row in _cells(sheet))


def _shown(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, str):
        return well_formed(unescape(value)).replace("\r\n", "\n")  # an emoji is escaped as its two halves
    # The id 007 is often the number 7 in the format 000.
    if isinstance(value, int) and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return cell_text(value)
