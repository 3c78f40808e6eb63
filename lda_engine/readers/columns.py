"""The table that every format is read as, and which of its columns make up a document."""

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

# Enough to see past a sparse start, and few enough to hold in memory and to parse in several dialects.
SAMPLE_ROWS = 200
_LONGEST_NAME = 500  # a survey's questions differ well before this
_MOST_NESTED, _DEEPEST_PATH = 100, 4  # of the paths that are offered; any may be asked for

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
# Where there are several, these are the row's own, unlike a customer's or a project's.
_OWN_ID_NAME = re.compile(r"(doc|document|ticket|case|issue|response|respondent) ?(id|key|number|no)")
COUNTS_CURE = 'Give the texts, or JSON Lines that name the words, as in {"counts": {"refund": 2}}'
_MATRIX_WIDTH = 10  # fewer columns of numbers are more likely ratings
_COUNT = re.compile(r"\s*[\d.]+\s*")
_WORD = re.compile(r"[^\W\d_]{2}|[^\W\da-zA-Z_]")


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


Tables = Generator[Table, None, None]
"""What a format's reader gives. The file stays open until the next table is asked for."""


def one_document(text: str) -> Table:
    return Table(lambda _: [(None, [text])])


def table_of(rows: Iterator[list[str]], names: Sequence[str], text_names: Sequence[str]) -> Table:
    """A table of a format whose columns are always the same, less an `id` that starts blank."""
    first = list(islice(rows, 1))
    start = int(names[0] == "id" and not any(row[0] for row in first))
    cells = (row[start:] for row in chain(first, rows))
    return Table(lambda _: enumerate(cells, 1), names[start:], text_names=text_names)


def record_table(
    sample: Sequence[Any], read: Callable[[set[str]], Iterable[Any]], options: ReadOptions
) -> Table:
    """A table of the records that start with `sample`. `read` streams all, with at least the named fields."""
    objects = [record for record in sample if isinstance(record, dict) and record]
    spellings: dict[str, str] = {}
    for name in chain.from_iterable(objects):
        spellings.setdefault(plain_name(name), name)
    # Records that use data as keys would make the sample endlessly wide.
    names = list(spellings.values())[:MAX_FIELDS]
    # The API's form may mix text, tokens and counts in one file, but "tokens" may just as well be a number.
    contents = [
        spellings[field]
        for field, kind in DOCUMENT_FIELDS.items()
        if field in spellings
        and not options.text_names
        and any(isinstance(record.get(spellings[field]), kind) for record in objects)
    ]
    if contents or not names:
        contents += [field for field in DOCUMENT_FIELDS if field not in spellings]
    paths = chain(
        (name for name in options.column_names if any(field_of(each, name) is not None for each in objects)),
        (path for record in objects for path in _paths(record) if path.partition(".")[0] not in contents),
    )
    nested = {plain_name(path): path for path in paths if plain_name(path) not in spellings}
    n_fields = len(names)
    names = [*names, *nested.values()][:MAX_FIELDS]
    values = (
        [*map(record.get, names[:n_fields]), *(field_of(record, path) for path in names[n_fields:])]
        for record in objects
    )
    cells = [["" if isinstance(value, dict | list) else cell_text(value) for value in row] for row in values]

    def rows(columns: Columns) -> Iterable[tuple[int, Any]]:
        chosen = {*columns.texts, columns.id, columns.category, *columns.kept}
        needed = {*contents, *(name for at, name in enumerate(names) if at in chosen)}
        roots = {spellings.get(plain_name(name.partition(".")[0]), name) for name in needed}
        return enumerate(read(needed | roots), 1)

    return Table(rows, names, cells, True, contents, n_nested=len(names) - n_fields)


def _paths(record: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """The paths of the strings in a record's objects. Keys that are numbers are data, not names."""
    for name, value in islice(record.items(), _MOST_NESTED):
        if isinstance(name, str) and name and not name.isdigit() and name not in ("counts", "$oid", "$date"):
            if isinstance(value, dict) and prefix.count(".") < _DEEPEST_PATH:
                yield from _paths(value, f"{prefix}{name}.")
            elif prefix and isinstance(value, str):
                yield prefix + name


def field_of(record: Any, name: str) -> Any:
    """The value under a name or a dotted path. A path through a list takes one item by its number, or all."""
    if isinstance(record, dict):
        if name in record:
            return record[name]
        wanted = plain_name(name)
        for key, value in record.items():
            if plain_name(str(key)) == wanted:
                return value
    first, dot, rest = name.partition(".")
    if isinstance(record, list):
        if first.isdecimal():
            item = record[int(first)] if int(first) < len(record) else None
            return field_of(item, rest) if dot else item
        found = [value for item in record if (value := field_of(item, name)) is not None]
        return ("\n".join(found) if all(isinstance(each, str) for each in found) else found) or None
    return field_of(field_of(record, first), rest) if dot and isinstance(record, dict) else None


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


def plain_name(name: str) -> str:
    """A column's name without case, underscores and stray spaces."""
    return _plain(name[:_LONGEST_NAME])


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


def has_sentences(table: Table) -> bool:
    return any(reads_like_prose(cell) for row in table.sample for cell in row[: len(row) - table.n_nested])


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(plain_name(name)))


def _export(names: Iterable[str]) -> Export | None:
    plain = set(map(plain_name, names))
    return next((export for export in _EXPORTS if export.marks <= plain), None)


def recognised_names(cells: Sequence[str], options: ReadOptions) -> int:
    """How much a row looks like a header: 0, 1 if it names the text, 2 if it names the ids as well."""
    names = {plain_name(cell) for cell in cells}
    if any(export.marks <= names for export in _EXPORTS):
        return 2
    if options.text_names and any(map(reads_like_prose, cells)):
        # A column may be asked for by its number, which a document's cell can happen to equal.
        names -= set(map(str, range(1, len(cells) + 1)))
    if names.isdisjoint(map(plain_name, options.text_names) if options.text_names else TEXT_NAMES):
        return 0
    if options.id_column:
        return 1 + (plain_name(options.id_column) in names)
    return 1 + any(map(_ID_NAME.fullmatch, names))


def choose_columns(table: Table, options: ReadOptions) -> Columns:
    """The columns that the options name, else those that their names or contents single out."""
    names = table.names
    if not names:
        if options.category_column or options.text_columns or set(options.keep_columns) - {"*"}:
            raise UnreadableFileError(
                "It has no columns. Leave out `text_columns`, `category_column` and `keep_columns`, "
                "or set `file_format` if it is a table."
            )
        return Columns([0])
    id_column = _named(names, options.id_column, "id_column") if options.id_column else _guess_id(names)
    category = _named(names, options.category_column, "category_column") if options.category_column else None
    kept = _all_named(names, [name for name in options.keep_columns if name != "*"], "keep_columns")
    plain = list(map(plain_name, names))
    export = _export(names)
    if options.text_columns:
        texts = _all_named(names, options.text_columns, "text_columns")
    elif wanted := table.content_names[0] if table.content_names else options.text_column:
        texts = [_named(names, wanted, "text_column")]
    elif usual := table.text_names or (export and "text" not in plain and export.texts):
        texts = [plain.index(name) for name in usual if name in plain]
    else:
        contents = {
            column: _filled(table, column)
            for column in _eligible(table)
            if column not in (id_column, category) and (column not in kept or plain[column] in TEXT_NAMES)
        }
        texts = [_guess_text(names, contents)]
    if "*" in options.keep_columns:
        taken = {*texts, id_column, *kept}
        kept += [
            column
            for column, name in enumerate(names[: len(names) - table.n_nested])
            if column not in taken
            and name not in table.content_names
            and (name.strip() or _filled(table, column))
        ]
    return Columns(texts, id_column, category, kept)


def listing(names: Sequence[str]) -> str:
    shown = [repr(name.strip()[:40]) for name in names if name.strip()]
    return ", ".join(shown[:20]) + (", ..." if len(shown) > 20 else "")


def column_titles(names: Sequence[str]) -> list[str]:
    """What an option can call each column: its name, or its number where the name is blank or repeated."""
    uses = Counter(names)
    return [
        name[:_LONGEST_NAME] if name.strip() and uses[name] == 1 else str(at)
        for at, name in enumerate(names, 1)
    ]


def _filled(table: Table, column: int) -> list[str]:
    return [row[column] for row in table.sample if column < len(row) and row[column].strip()]


def _all_named(names: Sequence[str], lists: Sequence[str], option: str) -> list[int]:
    """A comma separates names, unless it is part of one."""
    known = set(map(plain_name, names))
    wanted = chain.from_iterable([each] if plain_name(each) in known else each.split(",") for each in lists)
    return list(dict.fromkeys(_named(names, name.strip(), option) for name in wanted if name.strip()))


def _named(names: Sequence[str], wanted: str, option: str) -> int:
    found = [column for column, name in enumerate(names) if plain_name(name) == plain_name(wanted)]
    if len(found) > 1:
        found = [column for column in found if names[column] == wanted] or found
    if len(found) > 1:
        raise AmbiguousFileError(
            f"{len(found)} columns are called {wanted!r}. Rename one, or set `{option}` to a column's number."
        )
    if found:
        return found[0]
    if wanted in map(str, range(1, len(names) + 1)):
        return int(wanted) - 1
    raise UnreadableFileError(
        f"There is no column {wanted!r}. Set `{option}` to one of: {listing(names)}.",
        choices={option: column_titles(names)[:MAX_FIELDS]},
    )


def _guess_id(names: Sequence[str]) -> int | None:
    plain = [plain_name(name) for name in names]
    export = _export(names)
    for name in ("id", export and export.id):
        if name and name in plain:
            return plain.index(name)
    found = [column for column, name in enumerate(plain) if _ID_NAME.fullmatch(name)]
    # Of ticket_id and customer_id, the one that leads the row is the row's own.
    if len(found) == 1 or found[:1] == [0]:
        return found[0]
    return next((column for column in found if _OWN_ID_NAME.fullmatch(plain[column])), None)


def _eligible(table: Table) -> Sequence[int]:
    """The columns that could be the text. Nested fields are, only where the outer ones hold none."""
    outer = range(len(table.names) - table.n_nested)
    has_named = any(plain_name(table.names[at]) in TEXT_NAMES and _filled(table, at) for at in outer)
    if has_named or has_sentences(table):
        return outer
    inner = [
        at for at in range(len(outer), len(table.names)) if any(map(reads_like_prose, _filled(table, at)))
    ]
    return inner or outer


def _guess_text(names: Sequence[str], contents: dict[int, list[str]]) -> int:
    plain = {column: plain_name(names[column]) for column in contents}
    size = {column: sum(map(len, cells)) for column, cells in contents.items()}
    prose = [
        column
        for column, cells in contents.items()
        if 2 * sum(map(reads_like_prose, cells)) >= len(cells) > 0
    ]
    # Dates are never the text, and a column of numbers called "comments" counts them.
    worded = [column for column, cells in contents.items() if not cells or any(map(_WORD.search, cells))]
    has_any_prose = any(map(reads_like_prose, chain.from_iterable(contents.values())))
    numbers = [column for column, cells in contents.items() if cells and all(map(_COUNT.fullmatch, cells))]
    if not has_any_prose and len(numbers) >= max(_MATRIX_WIDTH, len(contents) - 1):
        raise AmbiguousFileError(
            f"This seems to be a table of word counts. {COUNTS_CURE}, or set `text_column`.",
            choices={"text_column": column_titles(names)[:MAX_FIELDS]},
        )
    candidates = [column for column in contents if plain[column] == "text"]
    if not candidates:
        named = [column for column in worded if plain[column] in TEXT_NAMES]
        named = [column for column in named if size[column]] or named
        longest = max((size[column] for column in named), default=0)
        rivals = [column for column in prose if column not in named and size[column] > longest]
        candidates = named + rivals or [column for column in worded if size[column]]
    if len(candidates) == 1:
        (only,) = candidates
        # Among several columns, one of names or codes is more likely a sign that the text was left out.
        if plain[only] in TEXT_NAMES or len(contents) == 1 or any(map(reads_like_prose, contents[only])):
            return only
    titles = column_titles(names)
    likeliest = [titles[column] for column in sorted(candidates)]
    choices = list(dict.fromkeys(likeliest + titles))[:MAX_FIELDS]
    if any(column in prose or plain[column] in TEXT_NAMES for column in candidates):
        advice = (
            f"It is not clear which column holds the text. Set `text_column` to one of: {listing(likeliest)}."
        )
    else:
        advice = (
            "No column seems to hold sentences. Export the file with its text, "
            f"or set `text_column` to one of: {listing(choices)}."
        )
    raise AmbiguousFileError(advice, choices={"text_column": choices})
