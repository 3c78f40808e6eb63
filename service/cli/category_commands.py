"""The commands that correct a model's answers and rename its categories."""

from typing import Annotated

import typer
from pydantic_core import to_json

from lda_engine import Document
from service.cli import inputs
from service.cli.terminal import printable, say, write_output
from service.settings import Settings

Name = Annotated[str, typer.Option(help="A model's name.")]


@inputs.with_read_flags
def correct(file: inputs.File, model: Name = "default", **read_flags: object) -> None:
    """Store texts whose --category-column holds the right answers. Every later training learns from them."""
    settings = Settings()
    with inputs.open_backend(settings) as backend:
        added = backend.corrections.add(model, inputs.documents_of(file, read_flags, settings.limits))
    say(f"{model} now has {added.total:,} corrections. To learn them: lda-service train --model {model}")


def corrections(
    model: Name = "default",
    limit: Annotated[int, typer.Option(min=1, help="The most corrections to show.")] = 100,
    offset: Annotated[int, typer.Option(min=0, help="How many to skip.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Every field, as the API gives it.")] = False,
) -> None:
    """List a model's corrections, newest first."""
    with inputs.open_backend(Settings()) as backend:
        page = backend.corrections.list(model, limit=limit, offset=offset)
    if as_json:
        write_output([to_json({"total": page.total, "corrections": page.items}, indent=2), b"\n"], None)
        return
    lines = (
        f"{each.id}  {', '.join(Document(category=each.category).categories)}: {each.text}"
        for each in page.items
    )
    write_output((f"{printable(line)}\n".encode() for line in lines), None)
    say(f"{len(page.items):,} of {page.total:,} corrections.")


def erase_corrections(
    correction: Annotated[str | None, typer.Argument(help="One correction's id. Default: all.")] = None,
    model: Name = "default",
) -> None:
    """Erase one of a model's corrections, or all."""
    with inputs.open_backend(Settings()) as backend:
        backend.corrections.erase(model, correction)
        say(f"{model} now has {backend.corrections.list(model, limit=1).total:,} corrections.")


def rename_category(
    old: Annotated[str, typer.Argument(help="The name that it has.")],
    new: Annotated[str, typer.Argument(help="The name to give it. One that exists merges the two.")],
    model: Name = "default",
) -> None:
    """Rename a category in every version. Later training reads the old name as the new."""
    with inputs.open_backend(Settings()) as backend:
        names = backend.catalog.edit_categories(model, rename={old: new})
    say(f"The categories of {model} are now: {', '.join(sorted({*names.categories.values()}))}.")
