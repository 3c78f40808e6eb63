"""`themes`, `suggestions` and `ignore`. Merging and splitting are flags of `train`."""

from collections.abc import Iterable, Iterator
from typing import Annotated

import typer
from pydantic_core import to_json

from lda_engine import Model
from service.cli import inputs
from service.cli.terminal import printable, say, write_output
from service.settings import Settings

AsJson = Annotated[bool, typer.Option("--json", help="Every field, as the API gives it.")]


def themes(
    model: inputs.ModelOrPath = "default",
    n: Annotated[
        int | None, typer.Option("--n", "-n", min=1, help="How many themes. Default: as many as read well.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List a model's topics in groups, with their shares of the documents."""
    found = inputs.find_model(model, Settings())
    groups = found.themes(n)

    def lines() -> Iterator[str]:
        for theme in groups:
            yield f"{theme.document_share:>6.1%}  {theme.label}"
            yield from _topic_lines(found, theme.topic_keys)

    _show(groups, lines(), as_json)


def suggestions(model: inputs.ModelOrPath = "default", as_json: AsJson = False) -> None:
    """Suggest topics to merge, split or ignore."""
    found = inputs.find_model(model, Settings())
    suggested = found.suggestions()

    def lines() -> Iterator[str]:
        for suggestion in suggested:
            yield f"{suggestion.action}: {suggestion.detail}"
            yield from _topic_lines(found, suggestion.topic_keys)

    _show(suggested, lines(), as_json)
    if not suggested:
        say("No topic seems to be a twin, mixed or junk.")


def ignore(
    key: Annotated[str, typer.Argument(help="The topic's key, from `topics`.")],
    model: Annotated[str, typer.Option(help="A model's name, or name@version.")] = "default",
    undo: Annotated[bool, typer.Option("--undo", help="Bring the topic back.")] = False,
) -> None:
    """Set a topic aside in shares, themes, trends and reports. It still catches its documents."""
    with inputs.open_backend(Settings()) as backend:
        found = backend.catalog.name_topic(model, key, ignored=not undo).model
    say(f"{found.label(found.topic_keys.index(key))!r} is {'back' if undo else 'set aside'}.")


def _topic_lines(model: Model, keys: Iterable[str]) -> Iterator[str]:
    for key in keys:
        topic_id = model.topic_keys.index(key)
        yield f"        {model.document_shares[topic_id]:>6.1%}  {key}  {model.label(topic_id)}"


def _show(records: object, lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        write_output([to_json(records, indent=2), b"\n"], None)
    else:
        write_output((f"{printable(line)}\n".encode() for line in lines), None)
