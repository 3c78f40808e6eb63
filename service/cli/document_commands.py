"""The commands for a version that was trained with --keep-documents."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from pydantic_core import to_json

import lda_engine
from lda_engine import DateOrder, Interval
from service.cli import inputs
from service.cli.terminal import check_destination, printable, say, write_output
from service.scoring import table_as_csv
from service.settings import Settings

if TYPE_CHECKING:
    from lda_engine import KeptDocuments

Reference = Annotated[str, typer.Option(help="A model's name for its live version, or name@version.")]
Where = Annotated[
    list[str] | None, typer.Option(help="FIELD=VALUE, such as product=card or date=2024-Q1. Repeatable.")
]
Order = Annotated[DateOrder | None, typer.Option(help="How to read 01/02/03, if no other date settles it.")]
Kinds = Annotated[list[str] | None, typer.Option(help="FIELD=KIND, such as version=text. Repeatable.")]
AsJson = Annotated[bool, typer.Option("--json", help="Every field, as the API gives it.")]


def documents(
    topic: Annotated[str, typer.Argument(help="A topic's id or key.")],
    model: Reference = "default",
    order: Annotated[
        Literal["typical", "random"], typer.Option(help="Good quotes first, or shuffled.")
    ] = "typical",
    limit: Annotated[int, typer.Option(min=1, help="The most documents to show.")] = 20,
    offset: Annotated[int, typer.Option(min=0, help="How many to skip.")] = 0,
    where: Where = None,
    date_order: Order = None,
    field_kind: Kinds = None,
    as_json: AsJson = False,
) -> None:
    """Read the documents whose likeliest topic this is."""
    with _kept(model) as kept:
        page = kept.with_kinds(field_kind or ()).documents(
            topic, order=order, limit=limit, offset=offset, where=where or (), date_order=date_order
        )
    _show(page, (f"{each.probability:>6.1%}  {each.id or '-'}  {each.text}" for each in page.items), as_json)
    say(f"{len(page.items):,} of {page.total:,} documents.")


def fields(model: Reference = "default", as_json: AsJson = False) -> None:
    """List the fields that a version's documents can be grouped by."""
    with _kept(model) as kept:
        lines = [f"{each.n_documents:>9,}  {each.kind:<7}  {each.name}" for each in kept.fields]
        _show(
            {"n_documents": len(kept), "fields": kept.fields}, ["documents  kind     name", *lines], as_json
        )


def breakdown(
    by: Annotated[str, typer.Option(help="The field to group by.")],
    model: Reference = "default",
    interval: Annotated[Interval | None, typer.Option(help="For dates: group by these periods.")] = None,
    across: Annotated[str | None, typer.Option(help="A second field, which divides each group.")] = None,
    where: Where = None,
    date_order: Order = None,
    field_kind: Kinds = None,
    limit: Annotated[int, typer.Option(min=1, help="Values past this many of the commonest are one.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Write the topics' shares by a field, or over time, as CSV."""
    with _kept(model) as kept:
        found = kept.with_kinds(field_kind or ()).breakdown(
            by, interval=interval, across=across, where=where or (), date_order=date_order, limit=limit
        )
    write_output([to_json(found, indent=2), b"\n"] if as_json else [table_as_csv(found.rows())], None)
    for warning in found.warnings:
        say(f"Warning: {warning.detail}")


def report(
    model: Annotated[str, typer.Option(help="A model's name, name@version, or a model file.")] = "default",
    output: Annotated[Path, typer.Option("--output", "-o", help="The HTML file to write.")] = Path(
        "report.html"
    ),
    title: Annotated[str | None, typer.Option(help="The heading.")] = None,
    by: Annotated[str | None, typer.Option(help="The field of dates. Omitted, the fullest.")] = None,
    interval: Annotated[Interval | None, typer.Option(help="The length of a period.")] = None,
    across: Annotated[str | None, typer.Option(help="The field in which to look for a change.")] = None,
    date_order: Order = None,
) -> None:
    """Write a report: the themes and topics and, if documents were kept, quotes and trends."""
    check_destination(output, Path(model))
    make = partial(
        lda_engine.make_report, title=title, by=by, interval=interval, across=across, date_order=date_order
    )
    if inputs.names_a_file(model):
        html = make(inputs.find_model(model, Settings()))
    else:
        with inputs.open_backend(Settings()) as backend:
            from service.storage.kept import open_kept  # late, as the backend is

            loaded = backend.registry.get(model)
            key = backend.kept.key_of(loaded.record)
            with open_kept(backend.blobs, key, loaded) if key else nullcontext() as kept:
                html = make(loaded.model, kept, source=f"model {loaded.name}, version {loaded.version}")
    write_output([html.encode()], output)
    say(f"Wrote {output}.")


def erase_documents(model: Reference = "default") -> None:
    """Erase one version's documents. The model still serves."""
    with inputs.open_backend(Settings()) as backend:
        backend.kept.erase(model)
        keeping = [
            each for each in backend.catalog.get(model.partition("@")[0]).versions if each.documents_kept
        ]
    say(f"{model} has no documents now.")
    if keeping:
        say(f"These still have theirs: {', '.join(f'{each.name}@{each.version}' for each in keeping)}.")


@contextmanager
def _kept(reference: str) -> Iterator["KeptDocuments"]:
    with inputs.open_backend(Settings()) as backend:
        from service.storage.kept import open_kept  # late, as the backend is

        loaded = backend.registry.get(reference)
        with open_kept(backend.blobs, backend.kept.key(loaded), loaded) as kept:
            yield kept


def _show(answer: object, lines: Iterable[str], as_json: bool) -> None:
    text = (f"{printable(line)}\n".encode() for line in lines)
    write_output([to_json(answer, indent=2), b"\n"] if as_json else text, None)
