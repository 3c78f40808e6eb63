"""`import`. Only this command unpickles, and only when `--from` says so."""

import gzip
import zlib
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

import typer

from lda_engine import InvalidModelError, InvalidOptionsError, Limits, Model, load
from service.cli import inputs
from service.cli.model_commands import print_topics
from service.cli.terminal import check_destination, say, write_output
from service.settings import Settings
from service.storage.references import Promote

Library = Literal["gensim", "tomotopy"]


def import_model(
    file: Annotated[
        Path,
        typer.Argument(
            exists=True,
            dir_okay=False,
            help="MALLET's --output-state, a saved gensim or tomotopy model, or a model file.",
        ),
    ],
    library: Annotated[
        Library | None,
        typer.Option(
            "--from", help="Load the file with this library, which can run code in it. Trust it first."
        ),
    ] = None,
    stemmer: Annotated[
        str | None,
        typer.Option(help="If the model's words are stems: porter, english, german and so on. Or none."),
    ] = None,
    model: Annotated[str | None, typer.Option(help="The name to publish under. Default: default.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="Write a model file instead.")
    ] = None,
    promote: Annotated[Promote, typer.Option(help="When the new version goes live.")] = "if_stable",
) -> None:
    """Bring in a model from MALLET, gensim or tomotopy."""
    if model and output:
        raise InvalidOptionsError("Give --model to publish a version or --output to write a file, not both.")
    settings = Settings()
    if output:
        check_destination(output, file)
    imported = _convert(file, library, stemmer, settings.limits)
    if output:
        write_output([imported.to_bytes()], output)
        outcome = f"Wrote {output}."
    else:
        with inputs.open_backend(settings) as backend:
            name = model or "default"
            published = backend.catalog.upload(name, imported.to_bytes(), promote=promote)
            imported = backend.registry.get(f"{name}@{published.version}").model
        for warning in published.warnings:
            say(f"Warning: {warning.detail}")
        outcome = f"Published {name}@{published.version}, " + (
            "now live." if published.promoted else "not live."
        )
    print_topics(imported)
    say(f"{imported.n_topics} topics and {len(imported.vocabulary):,} words. {outcome}")


def _convert(file: Path, library: Library | None, stemmer: str | None, limits: Limits) -> Model:
    head = _head(file)
    maker = _maker(head)
    if maker and library != maker:
        raise InvalidOptionsError(
            f"{file} seems to be a {maker} model, and loading one can run any code that it holds. "
            f"If you trust the file, give --from {maker}."
        )
    if library and library != maker:
        raise InvalidModelError(f"{file} is not a model that {library} saved. Leave --from out.")
    if library == "tomotopy":
        return Model.from_tomotopy(_load("tomotopy", "LDAModel", file), stemmer=stemmer, limits=limits)
    if library == "gensim":
        kind = "EnsembleLda" if b"EnsembleLda" in head else "LdaModel"
        return Model.from_gensim(_load("gensim.models", kind, file), stemmer=stemmer, limits=limits)
    if head.startswith(b"#doc"):
        return Model.from_mallet(file, stemmer=stemmer, limits=limits)
    if head[8:10] == b'{"':
        if stemmer:
            raise InvalidOptionsError("A model file already says how it reads text. Leave --stemmer out.")
        return load(file, limits=limits)
    raise InvalidModelError(
        f"{file} is not a model that can be imported. Give MALLET's --output-state (not --output-model), the "
        "file that gensim's LdaModel.save or tomotopy's LDAModel.save was given, or a model file. "
        "For scikit-learn, use Model.from_sklearn in Python."
    )


def _maker(head: bytes) -> Library | None:
    if head.startswith(b"LDA\0"):
        return "tomotopy"
    return "gensim" if head.startswith(b"\x80") and b"gensim.models" in head else None


def _head(file: Path) -> bytes:
    with suppress(gzip.BadGzipFile, EOFError, zlib.error), gzip.open(file) as unpacked:
        return unpacked.read(1024)
    with file.open("rb") as stream:
        return stream.read(1024)


def _load(module: str, kind: str, file: Path) -> object:
    if not find_spec(library := module.partition(".")[0]):
        raise InvalidModelError(f"{file} is a {library} model. To read it, run `pip install {library}` here.")
    try:
        return getattr(import_module(module), kind).load(str(file))
    except Exception as error:  # unpickling can raise anything
        raise InvalidModelError(f"{library} cannot load {file}: {error}") from None
