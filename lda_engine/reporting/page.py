"""The report as one HTML file, which holds no script and asks for nothing else."""

import os
from collections.abc import Iterable
from datetime import date
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from lda_engine.documents import DocumentLike
from lda_engine.kept.answers import DateOrder, Interval
from lda_engine.kept.dates import days_of
from lda_engine.kept.queries import KeptDocuments, keep_documents
from lda_engine.kept.trend_answers import Series, Trends
from lda_engine.model.file import replacing
from lda_engine.model.model import Model
from lda_engine.reporting.findings import course, outline


def make_report(
    model: Model,
    documents: KeptDocuments | Iterable[DocumentLike] | None = None,
    path: str | os.PathLike[str] | None = None,
    *,
    title: str | None = None,
    source: str | None = None,
    by: str | None = None,
    interval: Interval | None = None,
    across: str | None = None,
    date_order: DateOrder | None = None,
) -> str:
    """The report's HTML, which is also written to `path`. Without `documents` it has no quotes or trends.

    `source` names the model under the title. The other options are as for `KeptDocuments.trends`. By default
    `by` is the fullest field of dates, and `across` is whichever field of text shows where a change happened.
    """
    kept = None
    if isinstance(documents, KeptDocuments):
        kept = documents.with_model(model)
    elif documents is not None:
        kept = keep_documents(model, documents)
    found = None if kept is None else course(model, kept, by, interval, across, date_order)
    html = _template().render(
        title=title or "What the documents are about",
        source=source,
        outline=outline(model, kept),
        course=found,
        lines={series.key: series for series in found.trends.series} if found else {},
        has_documents=kept is not None,
        unsettled=[]
        if found or kept is None
        else [field.name for field in kept.fields if field.kind == "date"],
        info=model.info,
        warnings={warning.code for warning in model.info.warnings},
        has_boilerplate=bool(model.parameters.pipeline.boilerplate),
        has_categories=bool(model.categories),
        is_taught=bool(model.categories and model.parameters.router),
    )
    if path is not None:
        with replacing(Path(path)) as stream:
            stream.write(html.encode())
    return html


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": _counted, "percent": _percent, "day": _day, "periods": _periods}
    environment.globals["highest"] = _highest
    return environment.get_template("report.html")


def _highest(trends: Trends, series: Series) -> float:
    """The top of a chart. A period of a few documents would flatten all the others."""
    shares = zip(series.shares, trends.groups, strict=True)
    return max((share or 0 for share, group in shares if group.sound), default=0)


def _counted(n: int, noun: str = "") -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}" if noun else f"{n:,}"


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0995 or not share else f"{share:.1%}" if share >= 0.001 else "<0.1%"


def _day(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def _periods(span: str, interval: Interval) -> str:
    """2024-01..2024-06 as "Jan–Jun 2024", and weeks by their first and last days."""
    days = days_of(span) or range(0)
    first, last = date.fromordinal(days[0]), date.fromordinal(days[-1])

    def name(day: date) -> str:
        longer = {"year": "", "quarter": f"Q{(day.month + 2) // 3}", "month": f"{day:%b}"}
        return longer.get(interval, f"{day.day} {day:%b}")

    if first.year == last.year:
        return f"{'–'.join(dict.fromkeys(map(name, (first, last))))} {first.year}".strip()
    return " – ".join(f"{name(day)} {day.year}".strip() for day in (first, last))
