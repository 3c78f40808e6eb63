"""Rows that stand among a table's documents and are none: descriptions of the columns, and totals."""

import re
from collections.abc import Sequence

from lda_engine.readers.columns import is_id_name, reads_like_prose

# Qualtrics writes two and Orange two, and a row of units may follow.
MAX_DESCRIPTION_ROWS = 3
_SURVEY_MARK = re.compile(r'\{"ImportId":|(Open-Ended Response|ResponseSet)$')
_TYPE = re.compile(
    r"(u?int(eger)?|bigint|long|float|double|decimal|real|number|numeric|bool(ean)?|date(time)?|time(stamp)?"
    r"|str(ing)?|(free[ -]?)?text|n?(var)?char|chr|character|dbl|object|category|categorical|factor"
    r"|nominal|ordinal|continuous|discrete|meta|class|ignore|id|uuid|[cdst])\d* ?([(\[][\w, ]*[)\]])?",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"[^\s\d]*+\d\S*+( \d\S*+)?( [AP]M)?")
_MISSING = re.compile(
    r"[-–—?.]+|#.*|n/?a|n\.a\.|nan|nat|null|none|-?inf(inity)?|unknown|missing|tb[cd]|\\N", re.I
)
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|totale|totaal|sum|summe|gesamt|suma|итого|合计|合計):?", re.I)


def has_survey_mark(cells: Sequence[str]) -> bool:
    """What only Qualtrics and SurveyMonkey write, in the last of their header rows."""
    return any(map(_SURVEY_MARK.match, cells)) or (cells[0] == "" and set(cells) == {"", "Response"})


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
    has_figures = any(map(_FIGURE.fullmatch, cells))
    return any(is_id_name(names[at]) for at in again) or (len(again) > 1 and not has_figures)


def _gives_types(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """The names of types, perhaps with units above the columns of figures."""

    def is_type(cell: str) -> bool:
        return bool(_TYPE.fullmatch(cell[1:-1] if cell[0] in "(<[" else cell))

    filled = {at: cell.strip() for at, cell in enumerate(cells) if cell.strip()}
    types = [at for at, cell in filled.items() if is_type(cell)]
    return (
        len(filled) > 1
        and all(at in types or (_holds_figures(below, at) and _is_label(cell)) for at, cell in filled.items())
        # Unless such words are what the columns hold.
        and any(not is_type(last) for at in types for last in _column(below, at)[-1:])
    )


def _labels_figures(names: Sequence[str], cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Words above columns that otherwise hold only numbers, dates or numbered ids."""
    labels, has_more = {}, False
    for at, cell in enumerate(map(str.strip, cells[: len(names)])):
        if not cell or _MISSING.fullmatch(cell):
            continue
        if not _holds_figures(below, at):
            has_more = True
        elif _is_label(cell):
            labels[cell] = names[at]
        else:
            return False
    if not has_more:
        return bool(labels) or set(map(str.strip, cells)) == {"", "-"}
    # Beside what could be a document, a stray word among numbers is more likely an answer.
    phrases = [name for label, name in labels.items() if " " in label]
    return any(map(is_id_name, phrases)) or (len(labels) > 1 and bool(phrases))


def _is_label(cell: str) -> bool:
    return not re.search(r"\d", cell) or reads_like_prose(cell) or cell.startswith(("(", "["))


def _holds_figures(rows: Sequence[Sequence[str]], at: int) -> bool:
    cells = [cell for cell in _column(rows, at) if not (_MISSING.fullmatch(cell) or _TOTAL.fullmatch(cell))]
    return len(cells) > 1 and all(map(_FIGURE.fullmatch, cells))


def _column(rows: Sequence[Sequence[str]], at: int) -> list[str]:
    return [cell for row in rows if at < len(row) and (cell := row[at].strip())]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name[:100])).casefold()
