"""Rows that stand among a table's documents and are none: descriptions of the columns, and totals."""

import re
from collections.abc import Sequence

from lda_engine.readers.columns import is_id_name, reads_like_prose

# Qualtrics writes two and Orange two, and a row of units may follow.
MAX_DESCRIPTION_ROWS = 3
_SURVEY_MARK = re.compile(r'\{"ImportId":|Open-Ended Response$')
_TYPE = re.compile(
    r"(u?int(eger)?|bigint|long|float|double|decimal|real|number|numeric|bool(ean)?|date(time)?|time(stamp)?"
    r"|str(ing)?|text|n?(var)?char|chr|character|dbl|object|category|categorical|factor|nominal|ordinal"
    r"|continuous|discrete|meta|class|ignore|id|uuid)\d* ?([(\[][\w, ]*[)\]])?",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"\S*\d\S*( \d\S*)?( [AP]M)?")
_MISSING = re.compile(
    r"[-–—?.]+|#.*|n/?a|n\.a\.|nan|nat|null|none|-?inf(inity)?|unknown|missing|tb[cd]|\\N", re.I
)
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|totale|totaal|sum|summe|gesamt|suma|итого|合计|合計):?", re.I)


def has_survey_mark(cells: Sequence[str]) -> bool:
    """What only Qualtrics and SurveyMonkey write, in the last of their header rows."""
    return any(map(_SURVEY_MARK.match, cells))


def count_descriptions(names: Sequence[str], rows: Sequence[Sequence[str]], *, by_contrast: bool) -> int:
    """How many of the `rows` right below the header give the columns' questions, types or units."""
    count = 0
    for at, cells in enumerate(rows[:MAX_DESCRIPTION_ROWS]):
        below = rows[at + 1 :]
        if has_survey_mark(cells) or (
            at == count
            and (
                _restates(names, cells, below)
                or (by_contrast and (_gives_types(cells, below) or _labels_figures(names, cells, below)))
            )
        ):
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


def _restates(names: Sequence[str], cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """As "Start Date" does below StartDate. A ticked box that is saved as its column's name recurs."""
    again = [
        at
        for at, (name, cell) in enumerate(zip(names, cells, strict=False))
        if name != cell and _letters(name) == _letters(cell) != "" and cell not in _column(below, at)
    ]
    return len(again) > 1 or any(is_id_name(names[at]) for at in again)


def _gives_types(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    def are_types(row: Sequence[str]) -> bool:
        return all(_TYPE.fullmatch(cell.strip(" <>")) for cell in row if cell.strip())

    return len(cells) > 1 and are_types(cells) and bool(below) and not are_types(below[-1])


def _labels_figures(names: Sequence[str], cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Words above columns that otherwise hold only numbers, dates or numbered ids."""
    labels, others = {}, []
    for at, cell in enumerate(map(str.strip, cells[: len(names)])):
        if cell and not _MISSING.fullmatch(cell):
            column = [each for each in _column(below, at) if not _MISSING.fullmatch(each)]
            if len(column) < 2 or not all(map(_FIGURE.fullmatch, column)):
                others.append(cell)
            elif re.search(r"\d", cell) and not reads_like_prose(cell):
                return False
            else:
                labels[cell] = names[at]
    # One stray word among numbers is more likely an answer, if the row has anything else to say.
    names_ids = any(" " in label and is_id_name(name) for label, name in labels.items())
    return len(labels) > bool(others) or names_ids


def _column(rows: Sequence[Sequence[str]], at: int) -> list[str]:
    return [cell for row in rows if at < len(row) and (cell := row[at].strip())]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name[:100])).casefold()
