"""`train`."""

from collections.abc import Iterable, Mapping, Sequence
from os import R_OK, access
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import lda_engine
from lda_engine import Document, InvalidOptionsError, Model, Notice, TextOptions, TrainOptions
from service.cli import inputs
from service.cli.inputs import flag, given
from service.cli.model_commands import print_topics
from service.cli.terminal import check_destination, progress_bar, say, write_output
from service.jobs.sources import earlier_documents
from service.settings import Settings
from service.storage.corpus_file import read_corpus, write_corpus
from service.storage.references import Promote

_HELD_BACK = 3  # the exit status


@inputs.with_read_flags
def train(
    context: typer.Context,
    file: Annotated[
        Path | None,
        typer.Argument(
            allow_dash=True,
            help=f"{inputs.FILE_HELP} Without one: the live version's kept documents and its corrections.",
        ),
    ] = None,
    n_topics: Annotated[str | None, flag(TrainOptions, "n_topics", "--topics", "-k")] = None,
    model: Annotated[str | None, typer.Option(help="The name to publish under. Default: default.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="Write a model file instead.")
    ] = None,
    parent: Annotated[
        str | None, typer.Option(help="With --output: the model, by name or path, whose topics to follow.")
    ] = None,
    promote: Annotated[Promote, typer.Option(help="When the new version goes live.")] = "if_stable",
    keep_documents: Annotated[
        bool | None,
        typer.Option(help="Keep them with the version, for `documents` and `breakdown`. Default: inherited."),
    ] = None,
    categories: Annotated[
        list[str] | None,
        typer.Option("--category", help="NAME or NAME=DESCRIPTION: a category to route to. Repeatable."),
    ] = None,
    mode: Annotated[Literal["fresh", "refit", "update"] | None, flag(TrainOptions, "mode")] = None,
    algorithm: Annotated[Literal["vem", "gibbs", "online"] | None, flag(TrainOptions, "algorithm")] = None,
    fit_for: Annotated[Literal["topic_id", "likelihood"] | None, flag(TrainOptions, "fit_for")] = None,
    guide: Annotated[Literal["auto", "none", "embeddings"] | None, flag(TrainOptions, "guide")] = None,
    seed: Annotated[int | None, flag(TrainOptions, "seed")] = None,
    max_iter: Annotated[int | None, flag(TrainOptions, "max_iter")] = None,
    tol: Annotated[float | None, flag(TrainOptions, "tol")] = None,
    alpha: Annotated[str | None, flag(TrainOptions, "alpha")] = None,
    alpha_sum: Annotated[float | None, flag(TrainOptions, "alpha_sum")] = None,
    eta: Annotated[float | None, flag(TrainOptions, "eta")] = None,
    eta_sum: Annotated[float | None, flag(TrainOptions, "eta_sum")] = None,
    holdout: Annotated[float | None, flag(TrainOptions, "holdout")] = None,
    decay: Annotated[float | None, flag(TrainOptions, "decay")] = None,
    candidates: Annotated[str | None, flag(TrainOptions, "candidates")] = None,
    seed_topics: Annotated[
        list[str] | None, typer.Option("--seed-topic", help="LABEL=WORD,WORD guides one topic. Repeatable.")
    ] = None,
    merge: Annotated[
        list[str] | None, typer.Option(help="KEY,KEY: topics to make one, with the first key. Repeatable.")
    ] = None,
    split: Annotated[
        list[str] | None, typer.Option(help="KEY or KEY=PARTS: a topic to divide. Repeatable.")
    ] = None,
    language: Annotated[str | None, flag(TextOptions, "language")] = None,
    min_df: Annotated[str | None, flag(TextOptions, "min_df")] = None,
    max_df: Annotated[str | None, flag(TextOptions, "max_df")] = None,
    max_features: Annotated[int | None, flag(TextOptions, "max_features")] = None,
    stem: Annotated[bool | None, flag(TextOptions, "stem")] = None,
    phrases: Annotated[bool | None, flag(TextOptions, "phrases")] = None,
    keep_numbers: Annotated[bool | None, flag(TextOptions, "keep_numbers")] = None,
    stop_words: Annotated[
        list[str] | None, typer.Option(help="More words to drop, or a file with one a line. Repeatable.")
    ] = None,
    keep_words: Annotated[
        list[str] | None,
        typer.Option(help="Words to keep whole, such as c++, or a file of them. Repeatable."),
    ] = None,
    stop_list: Annotated[str | None, flag(TextOptions, "stop_list")] = None,
    **read_flags: object,
) -> None:
    """Train a model on a file or a folder, and list its topics. Separate the items of a list by commas."""
    if model and output:
        raise InvalidOptionsError("Give --model to publish a version or --output to write a file, not both.")
    if parent and not output:
        raise InvalidOptionsError(
            "--parent goes with --output. Under a name, the live version is the parent."
        )
    if keep_documents and output:
        raise InvalidOptionsError(
            "A model file holds no documents. To keep them, give --model, not --output."
        )
    settings = Settings()
    documents: Iterable[Document] = inputs.documents_of(file, read_flags, settings.limits) if file else ()
    options = _train_options(context.params)

    def run(parent: Model | None, scratch: Path | None, corrections: Sequence[Document] = ()) -> Model:
        with progress_bar() as show:
            return lda_engine.train(
                documents,
                options,
                parent=parent,
                corrections=corrections,
                limits=settings.limits,
                n_threads=settings.training_threads,
                embedding_model=settings.embedding_model,
                scratch=scratch,
                progress=show,
            )

    if output:
        if file:
            check_destination(output, file)
        trained = run(inputs.find_model(parent, settings) if parent else None, None)
        write_output([trained.to_bytes()], output)
        _report(trained, [], f"Wrote {output}.")
        return
    from service.storage.kept import keeps_documents
    from service.storage.kept_file import read_kept

    with inputs.open_backend(settings) as backend:
        name = model or "default"
        live = backend.catalog.live(name)
        with backend.scratch.directory() as scratch:
            keep = keeps_documents(keep_documents, mode, live.record if live else None)
            corrections, to_keep = backend.corrections.documents(name), scratch / "corpus"
            if file is None:
                earlier = None
                if live and (key := backend.kept.key_of(live.record)):
                    write_corpus(to_keep, read_kept(backend.blobs, key, live.model, name), settings.limits)
                    earlier = read_corpus(to_keep)
                previous, keep = live.model if live else None, keep and earlier is not None
                documents = earlier_documents(previous, earlier, options, corrected=bool(corrections))
            elif keep:
                # They are read twice, and the file may be a pipe, or change meanwhile.
                write_corpus(to_keep, documents, settings.limits)
                documents = read_corpus(to_keep)
            kept, warnings = scratch / "kept" if keep else None, []
            trained = run(live.model if live else None, scratch, corrections)
            if kept:
                again, n_threads = read_corpus(to_keep), settings.training_threads
                warnings = lda_engine.keep_documents(
                    trained, again, kept, n_threads=n_threads, limits=settings.limits
                ).warnings
            published = backend.catalog.publish(name, trained, parent=live, promote=promote, documents=kept)
        reference = f"{name}@{published.version}"
        outcome = f"Published {reference}, " + ("now live." if published.promoted else "not live.")
        _report(
            backend.registry.get(reference).model,
            [*warnings, *published.warnings],
            outcome,
            published.held_back,
        )
    if published.held_back:
        raise typer.Exit(_HELD_BACK)


def _report(
    model: Model, more_warnings: list[Notice], outcome: str, held_back: Sequence[Notice] = ()
) -> None:
    print_topics(model)
    for warning in (*model.info.warnings, *more_warnings):
        if all(warning.code != reason.code for reason in held_back):
            say(f"Warning: {warning.detail}")
    corpus, quality, changes = model.info.corpus, model.info.quality, model.changes
    if corpus and quality:
        perplexity = f", held-out perplexity {quality.perplexity:,.0f}" if quality.perplexity else ""
        say(
            f"{corpus.n_documents:,} documents, {len(model.vocabulary):,} words, {model.n_topics} topics; "
            f"coherence {quality.coherence:.2f}{perplexity}."
        )
    if quality and quality.accuracy is not None:
        say(f"Accuracy on labelled documents that it had not seen: {quality.accuracy:.1%}.")
    if changes:
        say(f"Topics kept: {len(changes.kept)}, new: {len(changes.new)}, gone: {len(changes.gone)}.")
        if changes.rerouted is not None:
            say(f"Documents rerouted: {changes.rerouted:.0%}.")
    for reason in held_back:
        say(f"Held back: {reason.detail}")
    if held_back:
        say("To overrule this, train again with --promote always.")
    say(outcome)


def _train_options(flags: Mapping[str, Any]) -> TrainOptions:
    options, text = given(TrainOptions, flags), given(TextOptions, flags)
    for values, name, parse in (
        (options, "n_topics", _number),
        (options, "alpha", lambda value: _numbers(value) if "," in value else _number(value)),
        (options, "candidates", _numbers),
        (options, "categories", _named),
        (options, "seed_topics", lambda topics: dict(map(_seed_topic, topics))),
        (options, "merge", lambda groups: [*map(_items, groups)]),
        (options, "split", _splits),
        (text, "min_df", _number),
        (text, "max_df", _number),
        (text, "stop_words", _words),
        (text, "keep_words", _words),
    ):
        if name in values:
            values[name] = parse(values[name])
    return TrainOptions.model_validate(options | ({"text": text} if text else {}))


def _items(value: str) -> list[str]:
    return [item.strip() for item in value.split(",") if item.strip()]


def _words(values: list[str]) -> list[str]:
    words: list[str] = []
    for value in values:
        found = access(value, R_OK) and not Path(value).is_dir()
        # As with models, a path has a dot or a slash: a file called "data" must not stand in for that word.
        if found and set(value) & set("./\\"):
            listed = TextOptions.model_validate({"stop_words": Path(value)}).stop_words
            say(f"Read {len(listed):,} words from {value}.")
            words += listed
        elif "," not in value and TextOptions.names_a_file(value):
            raise InvalidOptionsError(
                f"Cannot read the word list {value}. Check the path; if it is a word, put a comma after it."
            )
        else:
            if found:
                say(f"Warning: {value} is taken as a word. To read the file of that name, write ./{value}.")
            words += _items(value)
    return words


def _number(value: str) -> int | float | str:
    """A number as it was written; else the text, for the options to judge.

    1 and 1.0 are both a count for `min_df`, and both a share for `max_df`.
    """
    try:
        return int(value) if value.isdecimal() else float(value)
    except ValueError:
        return value


def _numbers(value: str) -> list[int | float | str]:
    return list(map(_number, _items(value)))


def _named(values: list[str]) -> dict[str, str]:
    parts = (value.partition("=") for value in values)
    return {name.strip(): value.strip() for name, _, value in parts}


def _splits(values: list[str]) -> dict[str, int | float | str]:
    return {key: _number(parts or "2") for key, parts in _named(values).items()}


def _seed_topic(value: str) -> tuple[str, list[str]]:
    label, _, words = value.partition("=")
    if not _items(words):
        raise InvalidOptionsError(f"--seed-topic {value!r} has no words. Write it as billing=invoice,refund.")
    return label.strip(), _items(words)
