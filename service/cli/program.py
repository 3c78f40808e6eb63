"""The commands put together. Only the one that is named is imported, since the engine is slow to load."""

import sys
from collections.abc import Collection
from pkgutil import resolve_name
from typing import Annotated

import typer

from service.processes import lasting_imports

# Each one's function in this package, and its line in the list of commands.
_COMMANDS = {
    "serve": ("serve_commands:serve", "Serve the API, Swagger UI and the topic explorer."),
    "worker": ("serve_commands:worker", "Run training jobs and serve nothing."),
    "train": ("train_command:train", "Train a model on a file or a folder."),
    "infer": ("model_commands:infer", "Find the topic of every document in a file."),
    "evaluate": ("model_commands:evaluate", "Check a model against a file of right answers."),
    "topics": ("model_commands:topics", "List a model's topics."),
    "documents": ("document_commands:documents", "Read a topic's kept documents."),
    "fields": ("document_commands:fields", "List the fields of the kept documents."),
    "breakdown": ("document_commands:breakdown", "Write the topics' shares by a field, or over time."),
    "report": ("document_commands:report", "Write a report of themes, topics, quotes and trends."),
    "erase-documents": ("document_commands:erase_documents", "Erase one version's documents."),
    "correct": ("category_commands:correct", "Store right answers for later training to learn."),
    "corrections": ("category_commands:corrections", "List a model's corrections, newest first."),
    "erase-corrections": ("category_commands:erase_corrections", "Erase one correction, or all."),
    "rename-category": ("category_commands:rename_category", "Rename a category in every version."),
    "themes": ("theme_commands:themes", "List a model's topics in groups."),
    "suggestions": ("theme_commands:suggestions", "Suggest topics to merge, split or ignore."),
    "ignore": ("theme_commands:ignore", "Set a topic aside in shares, themes and reports."),
    "import": ("import_command:import_model", "Bring in a model from MALLET, gensim or tomotopy."),
}


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        _program(arguments)(arguments, prog_name="lda-service")
    except Exception as error:
        from service.cli.terminal import fail

        fail(error, _flag_names)


def _program(needed: Collection[str]) -> typer.Typer:
    """The commands that are not needed are only listed."""
    app = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_options)
    with lasting_imports():
        for name, (function, summary) in _COMMANDS.items():
            command = resolve_name(f"service.cli.{function}") if name in needed else lambda: None
            app.command(name, short_help=summary)(command)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(version("lda-service"))
        raise typer.Exit


def _options(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Train LDA topic models and serve them over HTTP. Settings are LDA_* environment variables."""


def _flag_names() -> dict[str, str]:
    """The flag for each option of the API. The text options are flags like the others."""
    return {
        f"{prefix}{parameter.name}": parameter.opts[0]
        for command in typer.main.get_group(_program(_COMMANDS)).commands.values()
        for parameter in command.params
        if parameter.param_type_name == "option"
        for prefix in ("", "text.")
    }
