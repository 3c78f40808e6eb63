"""`infer` and `topics`, which use a trained model."""

import gc
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from pydantic_core import to_json

from lda_engine import Inference, Model, Progress
from service.cli import inputs
from service.cli.terminal import check_destination, printable, progress_bar, say, write_output
from service.scoring import Extra, OutputFormat, score
from service.settings import Settings


class Include(StrEnum):
    text = "text"
    gamma = "gamma"


@inputs.with_read_flags
def infer(
    file: inputs.File,
    model: inputs.ModelOrPath = "default",
    format: Annotated[
        OutputFormat | None, typer.Option(help="Default: csv, or jsonl for an --output named so.")
    ] = None,
    include: Annotated[list[Include] | None, typer.Option(help="More columns. Repeat it for both.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="Default: standard output.")
    ] = None,
    **read_flags: object,
) -> None:
    """Find the topic of every document in a file."""
    settings = Settings()
    if output:
        check_destination(output, file)
    format = format or ("jsonl" if output and output.suffix.lower() in (".jsonl", ".ndjson") else "csv")
    found = inputs.find_model(model, settings)
    gc.freeze()  # Else every few batches set off a walk through all that is imported and loaded.
    n_documents = n_unknown = 0

    # A bar would garble results that go to the same terminal.
    with progress_bar(visible=output is not None) as show:

        def count(inference: Inference) -> None:
            nonlocal n_documents, n_unknown
            n_documents += len(inference)
            n_unknown += int((inference.n_known == 0).sum())
            show(Progress(stage="scoring", iteration=n_documents))

        documents = inputs.documents_of(file, read_flags, settings.limits)
        extras: list[Extra] = [extra.value for extra in include or ()]
        chunks = score(
            found, documents, format=format, include=extras, on_batch=count, limits=settings.limits
        )
        write_output(chunks, output)
    if output:
        say(f"Scored {n_documents:,} documents into {output}.")
    if n_unknown:
        say(f"Warning: {n_unknown:,} of {n_documents:,} documents have no known word, so no topic.")


def topics(
    model: inputs.ModelOrPath = "default",
    top_n: Annotated[int, typer.Option(min=1, help="Words a topic.")] = 10,
    relevance: Annotated[
        float, typer.Option(help="Under 1 favours words that are rare in other topics.")
    ] = 1.0,
    as_json: Annotated[bool, typer.Option("--json", help="Every field, with the words' weights.")] = False,
) -> None:
    """List a model's topics."""
    found = inputs.find_model(model, Settings())
    if as_json:
        write_output([to_json(found.topics(top_n, relevance), indent=2), b"\n"], None)
    else:
        print_topics(found, top_n, relevance)


def print_topics(model: Model, top_n: int = 10, relevance: float = 1.0) -> None:
    lines = [f"{'id':>4}  {'key':<{len(model.topic_keys[0])}}  {'share':>6}  words"]
    for topic in model.topics(top_n, relevance):
        label = f"[{topic.label}] " if topic.named else ""
        words = ", ".join(entry.word for entry in topic.words)
        lines.append(
            printable(f"{topic.topic_id:>4}  {topic.topic_key}  {topic.share:>6.1%}  {label}{words}")
        )
    write_output((f"{line}\n".encode() for line in lines), None)
