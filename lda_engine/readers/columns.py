"""The table that every format is read as, and what its columns' names and cells tell."""

import math
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

from lda_engine.documents import MAX_FIELDS
from lda_engine.errors import UnreadableFileError
from lda_engine.readers.options import AmbiguousFileError, ReadOptions
from lda_engine.readers.source import Source

# Enough to see past a sparse start, and few enough to hold in memory and to parse in several dialects.
SAMPLE_ROWS = 200
_LONGEST_NAME = 500  # a survey's questions differ well before this

# The three fields of a document, in order of preference, and the type of each.
DOCUMENT_FIELDS = {"text": str, "tokens": list, "counts": dict}
TEXT_NAMES = frozenset(DOCUMENT_FIELDS) | {
    *("abstract", "article", "body", "comment", "comments", "content", "contents", "description"),
    *("document", "documents", "feedback", "full text", "message", "review", "sentence", "texts", "tweet"),
    *("beschreibung", "contenido", "contenu", "inhalt", "nachricht", "tekst", "testo", "texte", "texto"),
    *("текст", "本文", "内容", "文本"),
}
_ID_NAME = re.compile(
    r"(\w+ ){0,2}id|(doc|document|ticket|response)id|(ticket|case|issue) (number|key|no)|key|uuid|ticket"
)
COUNTS_CURE = 'Give the texts, or JSON Lines that name the words, as in {"counts": {"refund": 2}}'


class Export(NamedTuple):
    """A table that a well-known program writes, in which the usual names would mislead."""

    marks: set[str]
    id: str
    texts: tuple[str, ...]


_EXPORTS = (
    Export({"ti", "ab"}, "ut", ("ti", "ab")),  # Web of Science, as text
    Export({"ti", "ut"}, "ut", ("ti", "ab")),
    Export({"article title", "ut (unique wos id)"}, "ut (unique wos id)", ("article title", "abstract")),
    Export({"title", "eid"}, "eid", ("title", "abstract")),  # Scopus
    Export({"title", "pmid", "journal/book"}, "pmid", ("title",)),  # PubMed
    Export({"summary", "issue key", "issue id"}, "issue key", ("summary", "description")),  # Jira
)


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
        return [name[:_LONGEST_NAME] if name.strip() and uses[name] == 1 else str(at) for at, name in names]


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


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """A column's name without case, underscores and stray spaces."""
    return " ".join(name[:_LONGEST_NAME].replace("_", " ").casefold().split())


def cell_text(value: object) -> str:
    """A typed cell as the text that a person sees in it."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bytes):  # text, from older writers of Parquet, or else a binary id
        text = value.decode(errors="surrogateescape")
        return text if "".join(text.split()).isprintable() else value.hex()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def reads_like_prose(cell: str) -> bool:
    """Several words, or as many letters of a script that is written without spaces."""
    start = cell[:200]
    words = sum(any(map(str.isalpha, word)) for word in start.split())
    return words >= 4 or sum(letter >= "\u0e00" and letter.isalpha() for letter in start) >= 8


def is_repetitive(cells: Sequence[str]) -> bool:
    return 0 < 2 * len(set(cells)) <= len(cells)


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(plain_name(name)))


def export_of(names: Iterable[str]) -> Export | None:
    plain = set(map(plain_name, names))
    return next((export for export in _EXPORTS if export.marks <= plain), None)


def recognised_names(cells: Sequence[str], options: ReadOptions) -> int:
    """How much a row looks like a header: 0, 1 if it names the text, 2 if it names the ids as well."""
    names = {plain_name(cell) for cell in cells}
    if export_of(cells):
        return 2
    if options.text_names and any(map(reads_like_prose, cells)):
        # A column may be asked for by its number, which a document's cell can happen to equal.
        names -= set(map(str, range(1, len(cells) + 1)))
    if names.isdisjoint(map(plain_name, options.text_names) if options.text_names else TEXT_NAMES):
        return 0
    if options.id_column:
        return 1 + (plain_name(options.id_column) in names)
    return 1 + any(map(is_id_name, names))


def listing(names: Sequence[str]) -> str:
    shown = [repr(name.strip()[:40]) for name in names if name.strip()]
    return ", ".join(shown[:20]) + (", ..." if len(shown) > 20 else "")


def column_cells(rows: Iterable[Sequence[str]], at: int) -> list[str]:
    """Those that are not blank."""
    return [row[at] for row in rows if at < len(row) and row[at].strip()]


def refusal(cause: str, option: str, choices: Sequence[str], *, is_open: bool = True) -> UnreadableFileError:
    """It `is_open` if the file leaves a choice, and not if an option names what the file lacks."""
    kind = AmbiguousFileError if is_open else UnreadableFileError
    detail = f"{cause}. Set `{option}` to one of: {listing(choices)}."
    return kind(detail, choices={option: list(choices[:MAX_FIELDS])})


def choose_sheet(titles: list[str], likeliest: list[str], source: Source) -> str:
    """Among a workbook's worksheets, or a JSON object's lists. The others are reported."""
    if wanted := source.options.sheet:
        if not (likeliest := [title for title in titles if plain_name(title) == plain_name(wanted)][:1]):
            raise refusal(f"There is no worksheet or list {wanted!r}", "sheet", titles, is_open=False)
    elif len(likeliest) != 1:
        raise refusal("Several worksheets or lists could hold the documents", "sheet", likeliest)
    source.report.note_sheet(likeliest[0], [title for title in titles if title not in likeliest])
    return likeliest[0]
