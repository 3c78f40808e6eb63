"""Dates as spreadsheets and exports write them, and the periods that they fall in.

A day is its ordinal, and 0 is no day. It is taken as written, whatever the time and its zone.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from functools import cache, lru_cache
from typing import Any

from lda_engine.kept.answers import Interval

Readings = tuple[int, int, int]
"""The day if the day comes first, if the month does, and if the year does. They differ for 01/02/03."""
NO_DATE = (0, 0, 0)

_TIME = re.compile(
    r"(?:[T_]|\b(?:at|um|à) |(?:오[전후]|[上下]午|午[前後]) ?)?"
    r"(?<!\d)\d\d?(?::\d\d(?::\d\d(?:[.,]\d+)?)?|(?=\s?[AP]M\b))(?:\s?[AaPp]\.?\s?[Mm]\.?| Uhr)?"
    r"(?: ?(?:Z|[A-Z]{2,5}\b))?(?: ?[+-]\d\d?(?::?\d\d)?)?(?: [A-Z]{2,5}\b)?(?: ?\(.*\)|\[.*\])?"
    r"|(?<=\d{8})T\d{4,6}Z?| \d\d?\.\d\d(?:\.\d\d)?$"
)
_WORD = re.compile(r"[^\W\d_年月日년월일]")
_LANGUAGES = "en de fr es it pt nl pl cs ru uk tr sv da nb fi hu ro el id zh ja ko".split()  # noqa: SIM905
_LONGEST, _PROBES = 80, 7
_EXCEL_EPOCH, _UNIX_EPOCH = date(1899, 12, 30).toordinal(), date(1970, 1, 1).toordinal()
_PERIOD = re.compile(r"(\d{4})(?:-?Q([1-4])|-?W(\d\d)|-(\d\d)(?:-(\d\d))?)?")


def read_days(texts: Iterable[str]) -> dict[str, Readings]:
    """Those of a column's distinct values that may be dates."""
    dates = {text: _TIME.sub(" ", text).strip() for text in texts if len(text) <= _LONGEST}
    days = {each: _in_figures(each) for each in set(dates.values())}
    # The library takes milliseconds for a value, so a few decide whether a column of words is worth it.
    worded = sorted(each for each, readings in days.items() if readings is None)
    probes = worded[:: len(worded) // _PROBES + 1]
    if 2 * sum(any(_in_words(each)) for each in probes) >= len(probes):
        days |= {each: _in_words(each) for each in worded}
    return {text: days[each] or NO_DATE for text, each in dates.items()}


def _in_figures(text: str) -> Readings | None:
    """None if only its words can tell."""
    if number := re.fullmatch(r"(\d+)(?:\.0+|(?<=\d{5})[.,]\d+)?", text):
        return (_day_of_number(number[1]),) * 3
    if days := _days_of(re.sub(r"^(Q\d)\W(\d{4})$", r"\2\1", text).replace(" ", "")):
        return (days.start,) * 3
    numbers = re.findall(r"\d+", text)
    if _WORD.search(text):
        is_brief = len(numbers) <= 3 and len(text.split()) <= 7
        return None if is_brief and max(map(len, numbers), default=0) in (2, 4) else NO_DATE
    if len(numbers) == 2 and 4 in map(len, numbers):
        return (_day(max(numbers, key=len), min(numbers, key=len), "1"),) * 3
    return _in_each_order(*numbers) if len(numbers) == 3 else NO_DATE


@lru_cache(maxsize=2**14)
def _in_words(text: str) -> Readings:
    text = re.sub(
        r"^(\D+)[-'’](\d\d)$", lambda found: f"{found[1]} {_year(found[2])}", text
    )  # Excel's Mar-24
    numbers = re.findall(r"\d+", text)
    # The year of 15-Mar is not known.
    for language in _LANGUAGES if len(numbers) > 1 or len(numbers[0]) == 4 else ():
        found = _parser(language).get_date_data(text)
        if found.date_obj and (found.period == "day") == (len(numbers) > 1):
            return _in_each_order(*numbers) if len(numbers) == 3 else (found.date_obj.toordinal(),) * 3
    return NO_DATE


@cache
def _parser(language: str) -> Any:
    from dateparser.date import DateDataParser

    settings: Any = {"PARSERS": ["absolute-time"], "REQUIRE_PARTS": ["month", "year"], "DATE_ORDER": "DMY"}
    return DateDataParser([language], settings=settings | {"PREFER_DAY_OF_MONTH": "first"})


def _in_each_order(first: str, second: str, third: str) -> Readings:
    if len(first) == 4:
        return (_day(first, second, third),) * 3
    return _day(third, second, first), _day(third, first, second), _day(first, second, third)


def _day_of_number(digits: str) -> int:
    """2024, 202403 or 20240331 with any time; else Excel's count of days, or Unix time in any unit."""
    found = re.fullmatch(r"((?:1[5-9]|20)\d\d)(?:(\d\d)(?:(\d\d)(?:\d{4}|\d{6})?)?)?", digits)
    if found and (day := _day(*found.groups("1"))) and (len(digits) <= 8 or digits >= "19"):
        return day
    if len(digits) in (9, 10, 12, 13, 16, 19):
        return _UNIX_EPOCH + int(digits[: 9 if len(digits) in (9, 12) else 10]) // 86_400
    return _EXCEL_EPOCH + int(digits) if len(digits) == 5 else 0


def _year(digits: str) -> int:
    # As POSIX reads a year of two digits.
    return int(digits) + (0 if len(digits) != 2 else 2000 if int(digits) < 69 else 1900)


def _day(year: str, month: str, day: str) -> int:
    with suppress(ValueError, OverflowError):
        if 1000 <= _year(year) < 3000:
            return date(_year(year), int(month), int(day)).toordinal()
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
