"""What people read goes to standard error; results go to standard output or a file."""

import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import NoReturn

from pydantic import ValidationError

from lda_engine import InvalidOptionsError, LDAError, Progress, ProgressCallback, replacing
from service.errors import SETTING_NAMES


def printable(text: str) -> str:
    """Users' labels and file names, without the characters that would steer a terminal."""
    return "".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text)


def say(line: str) -> None:
    # A live bar stands in for `sys.stderr`, and keeps such lines above itself.
    print(printable(line), file=sys.stderr)


def fail(error: Exception, flag_names: Callable[[], dict[str, str]]) -> NoReturn:
    """The one place where an error becomes a line of text. One that is no user's to mend is raised."""
    match error:
        case LDAError():
            detail = error.worded(flag_names() | SETTING_NAMES)
        case ValidationError():
            detail = InvalidOptionsError(_invalid_values(error)).worded(flag_names())
        case OSError():
            detail = (
                f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
            )
        case MemoryError():
            detail = (
                "Out of memory. Ask for fewer topics or words (--topics, --max-features), "
                "or free some memory."
            )
        case _:
            raise error
    say(f"Error: {detail}")
    sys.exit(1)


def _invalid_values(error: ValidationError) -> str:
    problems: dict[str, str] = {}
    for problem in error.errors():
        names = [part for part in problem["loc"] if isinstance(part, str) and part != "text"]
        name = names[0] if names else ""
        shown = name and (f"LDA_{name.upper()}: " if error.title == "Settings" else f"`{name}`: ")
        problems.setdefault(shown, problem["msg"].removeprefix("Value error, ").rstrip("."))
    return " ".join(f"{name}{message}." for name, message in problems.items())


class _Saying(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def _saying_engine_logs(visible: bool) -> Iterator[None]:
    logger, handler = logging.getLogger("lda_engine"), _Saying(logging.INFO if visible else logging.ERROR)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def progress_bar(*, visible: bool = True) -> Iterator[ProgressCallback]:
    """A live bar on a terminal; a line for each stage in a log."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    columns = bars.TextColumn("{task.description}"), bars.BarColumn(), bars.TextColumn("{task.fields[note]}")
    stage = ""
    bar = bars.Progress(
        *columns,
        bars.TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not (visible and console.is_terminal),
    )
    with bar, _saying_engine_logs(visible):
        task = bar.add_task("Starting", total=None, note="")

        def show(progress: Progress) -> None:
            nonlocal stage, task
            if progress.stage != stage:
                stage = progress.stage
                bar.remove_task(task)
                task = bar.add_task(stage.capitalize(), total=None, note="")
                if visible and not console.is_terminal:
                    say(f"{stage.capitalize()}...")
            bar.update(task, completed=progress.iteration, total=progress.max_iter, note=_note(progress))

        yield show


def _note(progress: Progress) -> str:
    if progress.max_iter is None:
        return f"{progress.iteration:,} documents" if progress.iteration else ""
    left = progress.seconds_left
    estimate = "" if left is None else f", about {timedelta(seconds=round(left))} left"
    return f"{progress.iteration:,} of at most {progress.max_iter:,}{estimate}"


def check_destination(output: Path, source: Path) -> None:
    """Refuse before the work what would fail, or do harm, after it."""
    if output.exists() and source.exists() and output.samefile(source):
        raise InvalidOptionsError(f"{output} is the file being read. Give another path to --output.")
    if not output.exists() and not os.access(output.parent, os.W_OK):
        raise InvalidOptionsError(
            f"Cannot write in {output.parent}. Create it, or give another path to --output."
        )


def write_output(chunks: Iterable[bytes], output: Path | None) -> None:
    """A file appears only when it is complete, and a failure leaves an earlier one as it was."""
    if output is None:
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()
        return
    # A device or a pipe must be written to, not replaced.
    is_device = output.exists() and not output.is_file()
    with output.open("wb") if is_device else replacing(output) as stream:
        stream.writelines(chunks)
