"""What rose and fell, and where most of all."""

from datetime import date
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.documents import FieldValue
from lda_engine.errors import Notice
from lda_engine.kept.answers import Groups, Interval, Subject, check_size
from lda_engine.kept.dates import days_of
from lda_engine.kept.fields import Columns
from lda_engine.kept.span import FEW, fitting_interval, last_sound_period, n_documents, real_span
from lda_engine.kept.trend_answers import Change, PartLine, Series, TrendGroup, Trends
from lda_engine.kept.writing import value_text

_FALSE_ALARMS = 0.05  # the chance that some change among those compared is called clear, though there is none
_LEAST_PAST = 10  # documents, so that a new part can be judged too


class Answers(NamedTuple):
    """What is counted."""

    of: Subject
    labels: dict[int, tuple[str, str]]
    """The key and the label of each answer that gets a series."""
    numbers: NDArray[np.intp]
    """Each document's answer; -1 if it has no topic, or an ignored one."""


class _Axis(NamedTuple):
    """The groups, and which of them are set against which."""

    codes: NDArray[np.intp]
    groups: list[TrendGroup]
    after: list[int]
    before: list[int]
    at: str | None
    against: str | None
    warnings: list[Notice]


def find_trends(
    columns: Columns,
    answers: Answers,
    chosen: NDArray[np.bool_],
    *,
    by: str,
    interval: Interval | None,
    across: str | None,
    at: str | None,
    limit: int,
) -> Trends:
    chosen = chosen & (answers.numbers >= 0)
    first_day = last_day = None
    warnings: list[Notice] = []
    if interval or columns.holds_dates(by):
        chosen, warnings = _within_span(columns, by, chosen)
        days = columns.days(by)[chosen]
        interval = interval or fitting_interval(days)
        axis = _periods(_present(columns.periods(by, interval, chosen)), days, at)
        if len(days):
            first_day, last_day = date.fromordinal(days.min()), date.fromordinal(days.max())
    else:
        axis = _values(_present(columns.values(by, limit, chosen)), at)
    parts = _present(columns.values(across, limit, chosen)) if across else None
    return Trends(
        of=answers.of,
        by=by,
        interval=interval,
        across=across,
        first_day=first_day,
        last_day=last_day,
        groups=axis.groups,
        at=axis.at,
        against=axis.against,
        series=_series(answers._replace(numbers=answers.numbers[chosen]), axis, parts) if axis.groups else [],
        warnings=[*warnings, *axis.warnings, *_cautions(axis, at)],
    )


def _within_span(
    columns: Columns, by: str, chosen: NDArray[np.bool_]
) -> tuple[NDArray[np.bool_], list[Notice]]:
    days, notices = columns.days(by), []
    if n_undated := (chosen & (days == 0)).sum():
        unread = columns.unread(by, chosen)
        example = (
            f" In {len(unread):,} it is something else, such as {unread[0].as_py()[:60]!r}." if unread else ""
        )
        detail = f"Left out of the trends: {n_documents(n_undated)} with no date in {by[:60]!r}.{example}"
        notices.append(Notice("undated_documents", detail))
    dated = chosen & (days > 0)
    span = real_span(days[dated])
    inside = dated & (span.start <= days) & (days < span.stop)
    if len(strays := days[dated & ~inside]):
        ends = dict.fromkeys(str(date.fromordinal(day)) for day in (strays.min(), strays.max()))
        detail = (
            f"Left out of the trends: {n_documents(len(strays))} dated far from all the others, "
            f"as on {' and '.join(ends)}."
        )
        notices.append(Notice("stray_dates", detail))
    return inside, notices


def _present(groups: Groups) -> Groups:
    present, codes = np.unique(groups.codes, return_inverse=True)
    return Groups(codes, [groups.values[place] for place in present])


def _periods(found: Groups, days: NDArray[np.int32], at: str | None) -> _Axis:
    """The periods that begin within `at`, else the last sound one, against as many before them."""
    periods = [str(period) for period, _ in found.values]
    starts = [(days_of(period) or range(0)).start for period in periods]
    usual, doubts = last_sound_period(periods, np.bincount(found.codes), days)
    wanted = days_of(at or "") or range(0)
    after = [place for place, start in enumerate(starts) if start in wanted] or [usual]
    before = list(range(max(0, after[0] - len(after)), after[0]))

    def span(places: list[int]) -> str | None:
        names = [periods[place] for place in places[:1] + places[-1:] if periods]
        return "..".join(dict.fromkeys(names)) or None

    groups = [
        TrendGroup(value=period, rest=False, first_day=date.fromordinal(start), sound=period not in doubts)
        for period, start in zip(periods, starts, strict=True)
    ]
    return _Axis(found.codes, groups, after, before, span(after), span(before), [*reversed(doubts.values())])


def _values(found: Groups, at: str | None) -> _Axis:
    """One value, by default the first, against all the others."""
    names = [None if rest else value_text(value) or "" for value, rest in found.values] or [None]
    after = names.index(at) if at is not None and at in names else 0
    groups = [TrendGroup(value=value, rest=rest, first_day=None, sound=True) for value, rest in found.values]
    others = [place for place in range(len(groups)) if place != after]
    return _Axis(found.codes, groups, [after], others, names[after], None, [])


def _cautions(axis: _Axis, asked: str | None) -> list[Notice]:
    sizes, notices = np.bincount(axis.codes), []
    if not axis.groups:
        return []
    first_day = axis.groups[axis.after[0]].first_day
    is_within = first_day and first_day.toordinal() in (days_of(asked or "") or ())
    if asked not in (None, axis.at) and not is_within:
        notices.append(Notice("no_such_group", f"No group is {asked!r:.60}, so this looks at {axis.at!r}."))
    for name, places in (axis.against, axis.before), (axis.at, axis.after):
        if name and (size := sizes[places].sum()) < FEW:
            notices.append(Notice("few_documents", f"{name} has only {n_documents(size)}: too few to go by."))
    return notices


def _series(answers: Answers, axis: _Axis, parts: Groups | None) -> list[Series]:
    shape = len(parts.values) if parts else 1, len(axis.groups)
    check_size(shape[0] * shape[1] * len(answers.labels))
    cells = (parts.codes * shape[1] if parts else 0) + axis.codes

    def tally(among: NDArray[np.intp]) -> NDArray[np.int64]:
        return np.bincount(among, minlength=shape[0] * shape[1]).reshape(shape)

    sizes, found = tally(cells), []
    commonest = np.argsort(-sizes.sum(axis=1), kind="stable").tolist() if parts else []
    values = parts.values if parts else []
    for number, (key, label) in answers.labels.items():
        counts = tally(cells[answers.numbers == number])
        whole = _line(counts.sum(axis=0), sizes.sum(axis=0), axis, len(answers.labels))
        lines = [
            PartLine(
                value=values[part][0],
                rest=values[part][1],
                **_line(counts[part], sizes[part], axis, shape[0]),
            )
            for part in commonest
        ]
        found.append(
            Series(key=key, label=label, parts=lines, most_in=_most_in(whole["change"], lines), **whole)
        )
    return sorted(found, key=lambda series: (-series.change.difference, -sum(series.counts)))


def _line(
    counts: NDArray[np.int64], sizes: NDArray[np.int64], axis: _Axis, n_compared: int
) -> dict[str, Any]:
    m, n = int(sizes[axis.before].sum()), int(sizes[axis.after].sum())
    before = counts[axis.before].sum() / m if m else None
    after = counts[axis.after].sum() / n if n else None
    clear = before is not None and after is not None and _is_clear(before, m, after, n, n_compared)
    return {
        "n_documents": sizes.tolist(),
        "counts": counts.tolist(),
        "shares": [count / size if size else None for count, size in zip(counts, sizes, strict=True)],
        "change": Change(before=before, after=after, n_before=m, n_after=n, clear=clear),
    }


def _variance(before: float, m: int, after: float, n: int) -> float:
    """Of the difference between two shares, were they the same."""
    pooled = (before * m + after * n) / (m + n)
    return pooled * (1 - pooled) * (1 / m + 1 / n)


def _is_clear(before: float, m: int, after: float, n: int, n_compared: int) -> bool:
    """The test of two proportions, with Yates's and Bonferroni's corrections."""
    bar = NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2 / n_compared)
    return bool(abs(after - before) - (1 / m + 1 / n) / 2 > bar * _variance(before, m, after, n) ** 0.5)


def _most_in(whole: Change, parts: list[PartLine]) -> FieldValue:
    """The part whose own share moved furthest with the whole, if clearly, and clearly more than the others'.

    A part that only grew or shrank, with the same mix, moves the whole too, but nothing changed in it.
    """
    present = [part for part in parts if part.change.n_after]
    if not whole.difference or len(present) < 2:
        return None
    pairs = [_with_a_past(part.change, whole.before or 0) for part in present]
    moves = np.sign(whole.difference) * np.array([after - before for before, _, after, _ in pairs])
    variances, sizes = np.array([_variance(*pair) for pair in pairs]), np.array([n for *_, n in pairs])
    for place in sorted(range(len(pairs)), key=lambda place: -moves[place]):
        if moves[place] > 0 and _is_clear(*pairs[place], n_compared=len(pairs)):
            weights = sizes * (np.arange(len(pairs)) != place) / (sizes.sum() - sizes[place])
            lead, error = moves[place] - weights @ moves, (variances[place] + weights**2 @ variances) ** 0.5
            if lead > 2 * error:
                return present[place].value
    return None


def _with_a_past(change: Change, usual: float) -> tuple[float, int, float, int]:
    """A short past is filled up with usual documents, unless that would make the change seem larger."""
    m, after = max(change.n_before, _LEAST_PAST), change.after or 0
    own = usual if change.before is None else change.before
    filled = (own * change.n_before + usual * (m - change.n_before)) / m
    return min(own, filled, key=lambda before: abs(after - before)), m, after, change.n_after
