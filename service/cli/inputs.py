"""The file and the model that a command is given."""

import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from inspect import Parameter, Signature, signature
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic import BaseModel

from lda_engine import (
    FILE_FORMATS,
    Document,
    InvalidModelError,
    Limits,
    Model,
    ReadOptions,
    ReadReport,
    load,
    read_documents,
)
from service.cli.terminal import say
from service.processes import lasting_imports
from service.settings import Settings

if TYPE_CHECKING:
    from service.storage.backend import Backend


def flag(options: type[BaseModel], field: str, *names: str) -> Any:
    """A flag that is described as its twin in the API is."""
    return typer.Option(*names, help=options.model_fields[field].description, show_default=False)


FILE_HELP = f"A file ({', '.join(FILE_FORMATS.values())}), gzip, a zip, a folder, or - for standard input."
File = Annotated[Path, typer.Argument(allow_dash=True, help=FILE_HELP)]
ModelOrPath = Annotated[str, typer.Option(help="A model's name, name@version, or the path of a model file.")]


def with_read_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a flag for each field of `ReadOptions`, in place of the command's closing `**read_flags`."""
    *parameters, _ = signature(command).parameters.values()
    for name, field in ReadOptions.model_fields.items():
        kinds: dict[Any, Any] = {int | None: int | None, list[str]: list[str] | None, bool: bool | None}
        kinds[list[str] | None] = list[str] | None
        kind: Any = kinds.get(field.annotation, str | None)
        annotation = Annotated[kind, flag(ReadOptions, name)]
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return command


def given(options: type[BaseModel], flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that were set among the fields of `options`. The rest stay unset, to be inherited."""
    return {name: flags[name] for name in options.model_fields if flags.get(name) not in (None, (), [])}


def documents_of(file: Path, flags: Mapping[str, Any], limits: Limits) -> Iterator[Document]:
    """Says what was read, once all is."""
    options, report = ReadOptions(**given(ReadOptions, flags)), ReadReport()
    with _rereadable(file) as (path, name):
        yield from read_documents(path, options, filename=name, limits=limits, report=report)
    say(str(report))


@contextmanager
def _rereadable(file: Path) -> Iterator[tuple[Path, str]]:
    if str(file) != "-" and (file.is_file() or file.is_dir() or not file.exists()):
        yield file, file.name or str(file)
        return
    # The reader looks at a file's start more than once, which a pipe does not allow.
    with TemporaryDirectory(prefix="lda-") as folder:
        copy = Path(folder, "input")
        with (
            copy.open("wb") as target,
            nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as pipe,
        ):
            shutil.copyfileobj(pipe, target)
        yield copy, "The input"


def open_backend(settings: Settings) -> "Backend":
    # Commands that work on files alone need not wait for the database libraries to load.
    with lasting_imports():
        from service.storage.backend import Backend

    return Backend(settings)


def names_a_file(reference: str) -> bool:
    # A name holds no dot or slash, and a file called "default" must not stand in for that model.
    return bool(set(reference) & set("./"))


def find_model(reference: str, settings: Settings) -> Model:
    if not names_a_file(reference):
        with open_backend(settings) as backend:
            return backend.registry.get(reference).model
    if not Path(reference).is_file():
        raise InvalidModelError(
            f"There is no model file {reference}. Check the path, or give a model's name."
        )
    return load(reference, limits=settings.limits)
