"""The table that every format is read as."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from lda_engine.readers.columns import LONGEST_NAME, reads_like_prose

# Enough to see past a sparse start, and few enough to hold in memory and to parse in several dialects.
SAMPLE_ROWS = 200


class Columns(NamedTuple):
    """Positions in a table's names."""

    texts: Sequence[int]
    id: int | None = None
    category: int | None = None
    kept: Sequence[int] = ()


class Table(NamedTuple):
    """Rows with named fields."""

    rows: Callable[[Columns], Iterable[tuple[int | None, Any]]]
    """Streams the rows, which need hold only the chosen columns. Each comes with the number that stands in
    for an id, or with None if it is the whole file."""
    names: Sequence[str] = ()
    """With none, there is nothing to choose: a row is only its words."""
    sample: Sequence[Sequence[str]] = ()
    """The first rows as text, a cell for each name."""
    has_records: bool = False
    """Whether a row is a value such as JSON has, whose fields go by name. If not, it is a list of strings."""
    content_names: Sequence[str] = ()
    """The fields that hold the words, in order of preference, if the records are in the API's form."""
    text_names: Sequence[str] = ()
    """The columns that give the text unless others are asked for, if the format has such."""
    n_nested: int = 0
    """How many of the last names are paths into the fields before them."""

    def filled(self, at: int) -> list[str]:
        return column_cells(self.sample, at)

    def has_sentences(self) -> bool:
        return any(reads_like_prose(cell) for row in self.sample for cell in row[: len(row) - self.n_nested])

    def titles(self) -> list[str]:
        """What an option can call each column: its name, or its number where that is blank or repeated."""
        uses, names = Counter(self.names), enumerate(self.names, 1)
        return [name[:LONGEST_NAME] if name.strip() and uses[name] == 1 else str(at) for at, name in names]


Tables = Generator[Table, None, None]
"""What a format's reader gives. The file stays open until the next table is asked for."""


def one_document(text: str) -> Table:
    return Table(lambda _: [(None, [text])])


def table_of(rows: Iterator[list[str]], names: Sequence[str], text_names: Sequence[str]) -> Table:
    """A table of a format whose columns are always the same, less an `id` that the first rows all lack."""
    first = list(islice(rows, SAMPLE_ROWS))
    start = int(names[0] == "id" and not any(row[0] for row in first))
    cells = (row[start:] for row in chain(first, rows))
    return Table(lambda _: enumerate(cells, 1), names[start:], text_names=text_names)


def column_cells(rows: Iterable[Sequence[str]], at: int) -> list[str]:
    """Those that are not blank."""
    return [row[at] for row in rows if at < len(row) and row[at].strip()]
