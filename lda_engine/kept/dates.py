"""Dates as spreadsheets and exports write them, and the periods that they fall in.

A day is its ordinal, and 0 is no day. It is taken as written, whatever the time and its zone.
"""

import re
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

from lda_engine.kept.answers import Interval

_TIME = re.compile(
    r"(?:[T_]|\b(?:at|um|à) )?(?<!\d)\d\d?(?::\d\d(?::\d\d(?:[.,]\d+)?)?|(?=\s?[AP]M\b))"
    r"(?:\s?[AaPp]\.?[Mm]\.?)?"
    r"(?: ?(?:Z|[A-Z]{2,5}\b))?(?: ?[+-]\d\d?(?::?\d\d)?)?(?: [A-Z]{2,5}\b)?(?: ?\(.*\)|\[.*\])?"
    r"|(?<=\d{8})T\d{4,6}Z?| \d\d?\.\d\d(?:\.\d\d)?$"
)
_PART = re.compile(r"\d+|[^\W\d_]+")
_NUMBER = re.compile(r"(\d+)(?:[.,]\d+)?")
_LONGEST = 80
# English, German, French, Spanish, Italian, Portuguese and Dutch. Three letters or more stand for a name.
_MONTH_NAMES = (
    "january januar janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
}
_FILLER = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)\w{0,6}|st|nd|rd|th|of|de|er|[年月日년월일]")
_EXCEL_EPOCH, _UNIX_EPOCH = date(1899, 12, 30).toordinal(), date(1970, 1, 1).toordinal()
_PERIOD = re.compile(r"(\d{4})(?:-Q([1-4])|-W(\d\d)|-(\d\d)(?:-(\d\d))?)?")


def read_day(text: str) -> tuple[int, int]:
    """The day if the day comes before the month, and if after. They differ only for the likes of 1/2/2024."""
    return _read_date(_TIME.sub(" ", text).strip()) if len(text) <= _LONGEST else (0, 0)


@lru_cache(maxsize=2**14)
def _read_date(text: str) -> tuple[int, int]:
    if number := _NUMBER.fullmatch(text):
        return (_day_of_number(number[1]),) * 2
    parts = [part for part in _PART.findall(text.lower()) if not _FILLER.fullmatch(part)]
    months = [str(_MONTHS[part]) for part in parts if part in _MONTHS]
    numbers = [part for part in parts if part.isdecimal()]
    if len(months) + len(numbers) < len(parts):
        return 0, 0
    match months, numbers:
        case [], [year, month, day] if len(year) == 4:
            pass
        case [], [first, second, year]:
            return _day(year, second, first), _day(year, first, second)
        case ([], [year, month]) | ([month], [year]) if len(year) == 4 or months:
            day = "1"
        case [], [month, year] if len(year) == 4:
            day = "1"
        case [month], [day, year]:
            if len(day) == 4:
                day, year = year, day
        case _:
            return 0, 0
    return (_day(year, month, day),) * 2


def _day_of_number(digits: str) -> int:
    """Excel's count of days, 20240131, or Unix time in seconds or milliseconds."""
    if len(digits) == 5:
        return _EXCEL_EPOCH + int(digits)
    if len(digits) in (8, 14):
        return _day(digits[:4], digits[4:6], digits[6:8])
    if len(digits) in (9, 10, 12, 13):
        return _UNIX_EPOCH + int(digits) // (86_400 if len(digits) <= 10 else 86_400_000)
    return 0


def _day(year: str, month: str, day: str) -> int:
    # As POSIX reads a year of two digits.
    full_year = int(year) + (0 if len(year) != 2 else 2000 if int(year) < 69 else 1900)
    with suppress(ValueError, OverflowError):
        if 1000 <= full_year < 3000:
            return date(full_year, int(month), int(day)).toordinal()
    return 0


def period_of(ordinal: int, interval: Interval) -> str:
    """Names sort in the order of time. Weeks are ISO 8601's."""
    day = date.fromordinal(ordinal)
    if interval == "quarter":
        return f"{day.year}-Q{(day.month + 2) // 3}"
    return format(day, {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}[interval])


def days_of(period: str) -> range | None:
    """The days of what `period_of` gives, or of two of those with `..` between; None for anything else."""
    first, is_range, last = period.partition("..")
    if is_range:
        start, end = _days_of(first or "1000"), _days_of(last or "2999")
        return range(start.start, end.stop) if start and end else None
    return _days_of(period)


def _days_of(period: str) -> range | None:
    if not (found := _PERIOD.fullmatch(period.upper())):
        return None
    numbers: list[Any] = [part and int(part) for part in found.groups()]
    year, quarter, week, month, day = numbers
    try:
        if week is not None or day is not None:
            start = date(year, month, day) if week is None else date.fromisocalendar(year, week, 1)
            end = start + timedelta(1 if week is None else 7)
        else:
            first, n_months = (3 * quarter - 2, 3) if quarter else (1, 12) if month is None else (month, 1)
            start = date(year, first, 1)
            end = (start + timedelta(31 * n_months)).replace(day=1)
    except (ValueError, OverflowError):
        return None
    return range(start.toordinal(), end.toordinal())
