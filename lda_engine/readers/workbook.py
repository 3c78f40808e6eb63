"""Workbooks. xlsx is left to openpyxl, as calamine neither streams nor knows a number's format."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

from lda_engine.errors import LimitExceededError, UnreadableFileError
from lda_engine.readers.columns import (
    SAMPLE_ROWS,
    Columns,
    Table,
    Tables,
    cell_text,
    listing,
    plain_name,
    recognised_names,
)
from lda_engine.readers.delimited import read_delimited
from lda_engine.readers.headers import Row, filled_rows, header_position, table_below_header
from lda_engine.readers.options import AmbiguousFileError, ReadOptions
from lda_engine.readers.source import HELD_WEIGHT, Source

MAX_EXCEL_ROWS = 2**20
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED_PART = "EncryptedPackage".encode("utf-16-le")
_STRICT_NAMESPACE = re.compile(rb"purl\.oclc\.org/ooxml/spreadsheetml")
_FORMULA_WITHOUT_VALUE = re.compile(rb"</f>\s*(<v ?/>|<v></v>)?\s*</c>")
_ZERO_PADDED = re.compile(r"0+")


class Sheet(NamedTuple):
    title: str
    is_visible: bool
    rows: Callable[[], Iterator[Row]]


def read_workbook(source: Source) -> Tables:
    with source.open_bytes() as stream, zipfile.ZipFile(stream) as archive:
        # Only the worksheets are streamed. The table of strings is held in memory.
        size = sum(
            part.file_size * (1 if part.filename.startswith("xl/worksheets/") else HELD_WEIGHT)
            for part in archive.infolist()
            if part.filename.endswith(".xml")
        )
        source.check_unpacked(size, "The workbook's estimated size in memory, in bytes,")
        if _holds(archive, "xl/workbook.xml", _STRICT_NAMESPACE):
            yield from read_other_workbook(source)
            return
        with closing(_load(stream, data_only=True)) as workbook:
            sheets = [
                Sheet(each.title, each.sheet_state == "visible", partial(_rows, each))
                for each in workbook.worksheets
            ]
            sheet = _reported_sheet(sheets, source)
            may_lack_values = _holds(archive, "xl/worksheets/", _FORMULA_WITHOUT_VALUE)
            missing = _missing_values(stream, workbook[sheet.title]) if may_lack_values else {}
            for table in table_below_header(sheet.rows(), source):
                yield table._replace(rows=partial(_rows_with_values, table, missing))


def read_other_workbook(source: Source) -> Tables:
    if source.head(4) == OLE_SIGNATURE:
        contents = source.whole()
        yield from _read_with_calamine(source, contents, "xlsx" if _ENCRYPTED_PART in contents else "xls")
    elif source.head(2) == b"PK":
        with source.open_bytes() as stream, zipfile.ZipFile(stream) as archive:
            source.check_held(sum(part.file_size for part in archive.infolist()))
            kind = "ods" if "content.xml" in archive.namelist() else "xlsx"
        yield from _read_with_calamine(source, source.whole(), kind)
    # Many a site's "export to Excel" is a web page or plain text that is named .xls.
    elif source.start.startswith(("<", "MIME-Version")):
        raise UnreadableFileError(
            "This is HTML or XML under a workbook's name. Open it in a spreadsheet, and save it as .xlsx."
        )
    else:
        yield from read_delimited(source)


def _read_with_calamine(source: Source, contents: bytes, kind: str) -> Tables:
    import python_calamine as calamine

    def rows(title: str) -> Iterator[Row]:
        sheet = workbook.get_sheet_by_name(title)
        cells = sheet.iter_rows() if sheet.end else ()
        indent = [""] * (sheet.start or (0, 0))[1]
        return filled_rows([*indent, *map(cell_text, row)] for row in cells)

    try:
        with TemporaryDirectory(prefix="lda-") as folder:
            # Only given a file whose name tells the format does it say why it fails.
            (path := Path(folder, f"workbook.{kind}")).write_bytes(contents)
            with calamine.load_workbook(path) as workbook:
                sheets = [
                    Sheet(
                        each.name, each.visible == calamine.SheetVisibleEnum.Visible, partial(rows, each.name)
                    )
                    for each in workbook.sheets_metadata
                    if each.typ == calamine.SheetTypeEnum.WorkSheet
                ]
                yield from table_below_header(_reported_sheet(sheets, source).rows(), source)
    except calamine.PasswordError:
        raise UnreadableFileError("It has a password. Save a copy without one.") from None
    except calamine.CalamineError as error:
        if "limit exceeded" in str(error):
            raise LimitExceededError(
                "A worksheet spans too many cells. Delete any stray ones, or save it as .xlsx."
            ) from None
        raise UnreadableFileError(
            "It is a damaged workbook, or another kind of Office file. Save it as .xlsx or .docx."
        ) from error


def _load(stream: IO[bytes], *, data_only: bool) -> Any:
    from openpyxl import load_workbook

    # These are about styles and extensions that would be lost on saving, which is never done.
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
    return load_workbook(stream, read_only=True, data_only=data_only, keep_links=False)


def _holds(archive: zipfile.ZipFile, prefix: str, pattern: re.Pattern[bytes]) -> bool:
    """Whether any of these parts has the short `pattern`. Searching is far quicker than parsing."""
    for name in archive.namelist():
        if name.startswith(prefix):
            with archive.open(name) as part:
                tail = b""
                while chunk := part.read(2**20):
                    if pattern.search(tail + chunk):
                        return True
                    tail = chunk[-100:]
    return False


def _missing_values(stream: IO[bytes], sheet: Any) -> dict[int, str]:
    """Each column's first formula that was never worked out, as when a script wrote the workbook."""
    missing: dict[int, str] = {}
    with closing(_load(stream, data_only=False)) as workbook:
        for values, formulas in zip(_cells(sheet), _cells(workbook[sheet.title]), strict=True):
            for at, (value, formula) in enumerate(zip(values, formulas, strict=True)):
                if formula.data_type == "f" and value.value is None and value.data_type == "n":
                    missing.setdefault(at, formula.coordinate)
    return missing


def _rows_with_values(table: Table, missing: dict[int, str], columns: Columns) -> Iterable[Any]:
    for at, cell in missing.items():
        if at in (*columns.texts, columns.id, columns.category):
            raise UnreadableFileError(
                f"Cell {cell} holds a formula whose value was not saved. "
                "Open the workbook in a spreadsheet and save it again."
            )
    return table.rows(columns)


def _reported_sheet(sheets: list[Sheet], source: Source) -> Sheet:
    sheet = _choose_sheet(sheets, source.options)
    source.report.note_sheet(
        sheet.title, [each.title for each in sheets if each is not sheet and any(each.rows())]
    )
    return sheet


def _choose_sheet(sheets: list[Sheet], options: ReadOptions) -> Sheet:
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
        if sheet.is_visible and (sample := list(islice(sheet.rows(), SAMPLE_ROWS))):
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


def _cells(sheet: Any) -> Iterator[Any]:
    # Many programs write wrong dimensions, which would cut rows off.
    sheet.reset_dimensions()
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > MAX_EXCEL_ROWS:
            raise UnreadableFileError("The worksheet has more rows than Excel allows. Save it as CSV.")
        yield row


def _rows(sheet: Any) -> Iterator[Row]:
    return filled_rows([_shown(cell) for cell in row] for row in _cells(sheet))


def _shown(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, str):
        if "_x" in value:  # an emoji is escaped as its two halves
            value = unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return value.replace("\r\n", "\n")
    # The id 007 is often the number 7 in the format 000.
    if isinstance(value, int) and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return cell_text(value)
