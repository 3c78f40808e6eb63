"""The commands put together, and the one place where an error becomes a line of text."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer
from pydantic import ValidationError

from lda_engine import InvalidOptionsError, LDAError
from service.cli.category_commands import correct, corrections, erase_corrections, rename_category
from service.cli.document_commands import breakdown, documents, erase_documents, fields, report
from service.cli.import_command import import_model
from service.cli.model_commands import evaluate, infer, topics
from service.cli.serve_commands import serve, worker
from service.cli.terminal import say
from service.cli.theme_commands import ignore, suggestions, themes
from service.cli.train_command import train
from service.errors import SETTING_NAMES

app = typer.Typer(
    name="lda-service",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    serve,
    worker,
    train,
    infer,
    evaluate,
    topics,
    documents,
    fields,
    breakdown,
    report,
    erase_documents,
):
    app.command()(command)
for command in (correct, corrections, erase_corrections, rename_category, themes, suggestions, ignore):
    app.command()(command)
app.command("import")(import_model)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(version("lda-service"))
        raise typer.Exit


@app.callback()
def _program(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Train LDA topic models and serve them over HTTP. Settings are LDA_* environment variables."""


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="lda-service")
    except LDAError as error:
        _fail(error.worded(_flag_names() | SETTING_NAMES))
    except ValidationError as error:
        _fail(InvalidOptionsError(_invalid_values(error)).worded(_flag_names()))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    except MemoryError:
        _fail("Out of memory. Ask for fewer topics or words (--topics, --max-features), or free some memory.")


def _invalid_values(error: ValidationError) -> str:
    problems: dict[str, str] = {}
    for problem in error.errors():
        names = [part for part in problem["loc"] if isinstance(part, str) and part != "text"]
        name = names[0] if names else ""
        shown = name and (f"LDA_{name.upper()}: " if error.title == "Settings" else f"`{name}`: ")
        problems.setdefault(shown, problem["msg"].removeprefix("Value error, ").rstrip("."))
    return " ".join(f"{name}{message}." for name, message in problems.items())


def _fail(detail: str) -> None:
    say(f"Error: {detail}")
    sys.exit(1)


def _flag_names() -> dict[str, str]:
    """The flag for each option of the API. The text options are flags like the others."""
    return {
        f"{prefix}{parameter.name}": parameter.opts[0]
        for command in typer.main.get_group(app).commands.values()
        for parameter in command.params
        if parameter.param_type_name == "option"
        for prefix in ("", "text.")
    }
