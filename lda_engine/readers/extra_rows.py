"""Rows that stand among a table's documents and are none: descriptions of the columns, and totals.

To take a row for one of these drops it, so each rule wants what no answer or ticket would have.
"""

import re
from collections.abc import Sequence

from lda_engine.readers.columns import is_id_name
from lda_engine.readers.table import column_cells

# Qualtrics writes two and Orange two, and a row of units may follow.
MAX_DESCRIPTION_ROWS = 3
_SURVEY_MARK = re.compile(r'\{"ImportId":|(Open-Ended Response|ResponseSet)$')
_TYPE = re.compile(
    r"(u?int(eger)?|bigint|long|float|double|decimal|real|number|numeric|bool(ean)?|date(time)?|time(stamp)?"
    r"|str(ing)?|(free[ -]?)?text|n?(var)?char|chr|character|dbl|object|category|categorical|factor"
    r"|nominal|ordinal|continuous|discrete|meta|class|ignore|id|uuid|[cdst])\d* ?([(\[][\w, ]*[)\]])?",
    re.IGNORECASE,
)
_UNIT = re.compile(r"[(\[<][^()\[\]]{1,20}[)\]>]|[#%$€£-]")
_FIGURE = re.compile(r"[^\s\d]*+\d\S*+( \d\S*+)?( [AP]M)?")
_Rows = Sequence[Sequence[str]]
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|totale|totaal|sum|summe|gesamt|suma|итого|合计|合計):?", re.I)


def has_survey_mark(cells: Sequence[str]) -> bool:
    """What only Qualtrics and SurveyMonkey write, in the last of their header rows."""
    return any(map(_SURVEY_MARK.match, cells)) or (cells[0] == "" and set(cells) == {"", "Response"})


def count_descriptions(names: Sequence[str], rows: _Rows, by_contrast: bool) -> int:
    """How many of the `rows` right below the header give the columns' questions, types or units."""
    count = 0
    for at, cells in enumerate(rows[:MAX_DESCRIPTION_ROWS]):
        if has_survey_mark(cells) or (at == count and _describes(names, cells, rows[at + 1 :], by_contrast)):
            count = at + 1
    return count


def is_total(cells: Sequence[str], texts: Sequence[int]) -> bool:
    """For a table's last row: the word, then only figures."""
    first, *rest = (at for at, cell in enumerate(cells) if cell.strip())
    return (
        bool(_TOTAL.fullmatch(cells[first].strip()))
        and all(_FIGURE.fullmatch(cells[at].strip()) for at in rest)
        and (first not in texts or bool(rest))
    )


def _describes(names: Sequence[str], row: Sequence[str], below: _Rows, by_contrast: bool) -> bool:
    cells = {at: cell.strip() for at, cell in enumerate(row[: len(names)]) if cell.strip()}
    # A ticked box may be saved as its column's name, and a column may hold the names of types.
    new = {at for at, cell in cells.items() if cell not in column_cells(below, at)}
    ids = {at for at, name in enumerate(names) if is_id_name(name)}
    restated = {at for at in new if names[at] != row[at] and _letters(names[at]) == _letters(row[at]) != ""}
    types = {at for at in new if _TYPE.fullmatch(cells[at].strip("()<>[]"))}
    units = {at for at, cell in cells.items() if _UNIT.fullmatch(cell)}
    has_figure = any(_FIGURE.fullmatch(cells[at]) for at in cells.keys() - types - units)
    if restated & ids or (len(restated) > 1 and not has_figure):  # as "Start Date" below StartDate
        return True
    if has_figure or not by_contrast:
        return False
    figures = {at for at in range(len(names)) if _holds_figures(column_cells(below, at))}
    unexplained = cells.keys() - types - figures
    if (len(types) > 1 and unexplained <= units) or (units and not unexplained):
        return True
    # People answer a question about a number in words, but no one gives a record its number so.
    numbered = ids & figures
    if not numbered & cells.keys():
        return bool(numbered) and cells.keys() <= figures
    return any(" " in cells[at] for at in figures & cells.keys())


def _holds_figures(cells: list[str]) -> bool:
    figures = [cell for cell in cells if _FIGURE.fullmatch(cell.strip())]
    return len(figures) > 1 and 3 * len(figures) >= 2 * len(cells)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name[:100])).casefold()
