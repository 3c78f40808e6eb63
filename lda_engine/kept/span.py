"""The stretch of time that a field's dates really cover. Days are ordinals."""

from datetime import date
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from lda_engine.errors import Notice
from lda_engine.kept.answers import Interval
from lda_engine.kept.dates import days_of, period_of

# What Unix and spreadsheets make of a date of zero.
_ZERO_DAYS = [
    date(*day).toordinal()
    for day in ((1970, 1, 1), (1969, 12, 31), (1900, 1, 1), (1899, 12, 30), (1899, 12, 31))
]
_ENOUGH_PERIODS = 6

FEW = 30
"""A share of fewer documents is too unsteady to go by."""


def real_span(days: NDArray[np.int32]) -> range:
    """Leaves out zero dates and handfuls of documents, where a long gap parts them from all the others."""
    distinct, counts = np.unique(days, return_counts=True)
    is_real = ~np.isin(distinct, _ZERO_DAYS)
    if not is_real.any():
        return range(distinct[0], distinct[-1] + 1) if len(distinct) else range(0)
    real = distinct[is_real]
    low, high = np.quantile(real, [0.25, 0.75], weights=counts[is_real], method="inverted_cdf")
    inner_steps = np.diff(real[(low <= real) & (real <= high)])
    longest_gap = max(31, (high - low) / 2, 3 * np.median(inner_steps) if len(inner_steps) else 0)
    stretch = np.concatenate(([0], np.cumsum(np.diff(distinct) > longest_gap)))
    sizes = np.bincount(stretch, counts * is_real)
    handful = max(sizes.sum() / 200, min(10, sizes.sum() / 10))
    is_solid = (sizes > handful) | (sizes == sizes.max())
    first, last = distinct[is_solid[stretch]][[0, -1]]
    return range(first, last + 1)


def fitting_interval(days: NDArray[np.int32]) -> Interval:
    """The longest period of which there are enough to show a trend."""
    distinct = np.unique(days).tolist()
    intervals: tuple[Interval, ...] = get_args(Interval)
    return max(
        reversed(intervals),
        key=lambda interval: min(len({period_of(day, interval) for day in distinct}), _ENOUGH_PERIODS),
    )


def last_sound_period(
    periods: list[str], sizes: NDArray[np.int64], days: NDArray[np.int32]
) -> tuple[int, dict[str, Notice]]:
    """The place of the last period that is neither thin nor incomplete, and what ails those after it.

    It is never the first of several, which has nothing to be compared with.
    """
    distinct, doubts = np.unique(days), {}
    for place in reversed(range(len(periods))):
        period = periods[place]
        if end := _early_end(period, distinct):
            doubts[period] = Notice("incomplete_period", f"{period} looks incomplete: it ends on {end}.")
        elif sizes[place] < min(FEW, np.median(sizes) / 2):
            doubts[period] = Notice("thin_period", f"{period} has only {n_documents(sizes[place])}.")
        if period not in doubts or place <= 1:
            return place, doubts
    return 0, doubts


def n_documents(n: int | np.integer) -> str:
    return f"{n:,} document{'' if n == 1 else 's'}"


def _early_end(period: str, distinct: NDArray[np.int32]) -> date | None:
    """The period's last day, if the documents stop well short of its end, by more than a weekend."""
    whole = days_of(period) or range(0)
    seen, later = np.split(distinct, [np.searchsorted(distinct, whole.stop)])
    steps, last = np.diff(seen), date.fromordinal(seen[-1])
    if len(later) and later[0] - seen[-1] <= 2 * (steps.max() if len(steps) else len(whole)):
        return None
    # Dates such as 2024-03 or 2024Q1 are read as their first day, and stand for all of it.
    are_periods = len(steps) and all(date.fromordinal(day).day == 1 for day in seen.tolist())
    missing = whole.stop - seen[-1] - (steps.min() + 3 if are_periods else 1)
    return last if missing > max(2, len(whole) / 10) else None
