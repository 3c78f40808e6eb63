"""`infer`, `evaluate` and `topics`, which use a trained model."""

import gc
from collections.abc import Iterator
from enum import StrEnum
from itertools import dropwhile
from operator import not_
from pathlib import Path
from typing import Annotated

import typer
from pydantic_core import to_json

from lda_engine import Evaluation, Inference, Model, Progress
from service.cli import inputs
from service.cli.terminal import check_destination, printable, progress_bar, say, write_output
from service.scoring import BOM_HELP, Extra, OutputFormat, score
from service.settings import Settings

_SHOWN_CONFUSIONS = 10  # the report stays about a screen long
_SHOWN_TEXTS, _TEXT_WIDTH = 3, 100


class Include(StrEnum):
    text = "text"
    gamma = "gamma"
    confidence = "confidence"
    n_tokens = "n_tokens"
    n_known = "n_known"


class Search(StrEnum):
    new_subjects = "new_subjects"
    worth_labelling = "worth_labelling"


@inputs.with_read_flags
def infer(
    file: inputs.File,
    model: inputs.ModelOrPath = "default",
    format: Annotated[
        OutputFormat | None, typer.Option(help="Default: csv, or jsonl for an --output named so.")
    ] = None,
    include: Annotated[list[Include] | None, typer.Option(help="More columns. Repeatable.")] = None,
    min_confidence: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Mark answers with less confidence than this `uncertain`."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="Default: standard output.")
    ] = None,
    bom: Annotated[bool, typer.Option("--bom", help=BOM_HELP)] = False,
    **read_flags: object,
) -> None:
    """Find the topic of every document in a file."""
    settings = Settings()
    if output:
        check_destination(output, file)
    format = format or ("jsonl" if output and output.suffix.lower() in (".jsonl", ".ndjson") else "csv")
    found = inputs.find_model(model, settings)
    gc.freeze()  # Else every few batches set off a walk through all that is imported and loaded.
    n_documents = n_unknown = n_uncertain = 0

    # A bar would garble results that go to the same terminal.
    with progress_bar(visible=output is not None) as show:

        def count(inference: Inference) -> None:
            nonlocal n_documents, n_unknown, n_uncertain
            n_documents += len(inference)
            n_unknown += int((inference.n_known == 0).sum())
            n_uncertain += inference.status.count("uncertain")
            show(Progress(stage="scoring", iteration=n_documents))

        documents = inputs.documents_of(file, read_flags, settings.limits)
        extras: list[Extra] = [extra.value for extra in include or ()]
        chunks = score(
            found,
            documents,
            format=format,
            include=extras,
            min_confidence=min_confidence,
            bom=bom,
            on_batch=count,
            limits=settings.limits,
        )
        write_output(chunks, output)
    if output:
        say(f"Scored {n_documents:,} documents into {output}.")
    if n_uncertain:
        say(f"{n_uncertain:,} of {n_documents:,} answers are uncertain.")
    if n_unknown:
        say(f"Warning: {n_unknown:,} of {n_documents:,} documents have no known word, so no topic.")


@inputs.with_read_flags
def evaluate(
    file: inputs.File,
    model: inputs.ModelOrPath = "default",
    compare: Annotated[str | None, typer.Option(help="Another model, given as --model is.")] = None,
    include: Annotated[
        list[Search] | None, typer.Option(help="What to search the file for. Repeatable.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Every field, as /evaluate gives it.")] = False,
    **read_flags: object,
) -> None:
    """Check a model against a file whose --category-column holds the right answers, or find what is new."""
    settings = Settings()
    documents = inputs.documents_of(file, read_flags, settings.limits)
    found = inputs.find_model(model, settings).evaluate(
        documents,
        compare=None if compare is None else inputs.find_model(compare, settings),
        include=[each.value for each in include or ()],
        limits=settings.limits,
    )
    if as_json:
        write_output([to_json(found, indent=2), b"\n"], None)
    else:
        lines = [*(_report(found) if found.n_documents else ()), *_findings(found)]
        write_output((f"{printable(line)}\n".encode() for line in dropwhile(not_, lines)), None)
    for warning in found.warnings:
        say(f"Warning: {warning.detail}")


def _report(found: Evaluation) -> Iterator[str]:
    def percent(share: float | None) -> str:
        return "-" if share is None else f"{share:.1%}"

    skipped = f"; skipped {found.n_skipped:,} without a category" if found.n_skipped else ""
    yield f"Accuracy {found.accuracy:.1%} on {found.n_documents:,} documents{skipped}."
    yield from ("", "precision  recall  support  category")
    for one in found.categories:
        yield f"{percent(one.precision):>9}  {percent(one.recall):>6}  {one.support:>7,}  {one.category}"
    if found.confusions:
        yield from ("", "documents  commonest confusions")
    for mistake in found.confusions[:_SHOWN_CONFUSIONS]:
        yield f"{mistake.count:>9,}  {mistake.category} taken for {mistake.predicted or 'no category'}"
    yield from ("", "min-confidence  coverage  accuracy")
    for step in found.thresholds:
        yield f"{step.min_confidence:>14.2f}  {step.coverage:>8.1%}  {step.accuracy:>8.1%}"
    if found.suggested_categories:
        yield from ("", "  id  key             documents   share  suggested category")
    for topic in found.suggested_categories or ():
        counts = f"{topic.n_documents:>9,}  {percent(topic.share):>6}"
        yield f"{topic.topic_id:>4}  {topic.topic_key}  {counts}  {topic.category or '-'}"


def _findings(found: Evaluation) -> Iterator[str]:
    def quoted(positions: list[int], texts: list[str]) -> Iterator[str]:
        return (
            f"{at:>9}  {' '.join(text.split())[:_TEXT_WIDTH]}"
            for at, text in zip(positions, texts, strict=False)
        )

    if other := found.comparison:
        accuracy = "" if other.accuracy is None else f" Its accuracy is {other.accuracy:.1%}."
        yield from ("", f"The other model gives {other.agreement:.1%} the same answer.{accuracy}")
        for move in other.moves[:_SHOWN_CONFUSIONS]:
            yield f"{move.count:>9,}  {move.before or 'no answer'} there, {move.after or 'no answer'} here"
    if found.new_subjects == []:
        yield from ("", "No new subject stands out.")
    for subject in found.new_subjects or ():
        yield from ("", f"New subject in {subject.n_documents:,} documents: {', '.join(subject.words)}")
        yield from quoted(subject.positions, subject.texts[:_SHOWN_TEXTS])
    if found.worth_labelling == []:
        yield from ("", "No document with words lacks a category.")
    if found.worth_labelling:
        yield from ("", " position  worth labelling, the most instructive first")
        yield from quoted(found.worth_labelling, found.worth_labelling_texts or [])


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
    lines = [f"{'id':>4}  {'key':<{len(model.topic_keys[0])}}  {'documents':>9}  words"]
    for topic in model.topics(top_n, relevance):
        # A label that only repeats the first words would say nothing.
        label = f"[{topic.label}] " if topic.named or ", " not in topic.label else ""
        category = f"{topic.category}: " if topic.category else ""
        words = ", ".join(entry.word for entry in topic.words)
        share = "ignored" if topic.ignored else f"{topic.document_share:.1%}"
        lines.append(
            printable(f"{topic.topic_id:>4}  {topic.topic_key}  {share:>9}  {category}{label}{words}")
        )
    write_output((f"{line}\n".encode() for line in lines), None)
