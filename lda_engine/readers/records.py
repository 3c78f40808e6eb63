"""Records with named, perhaps nested fields, as JSON, Parquet and DataFrames have them, as a table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from lda_engine.documents import MAX_FIELDS
from lda_engine.readers.columns import DOCUMENT_FIELDS, cell_text, plain_name
from lda_engine.readers.options import ReadOptions
from lda_engine.readers.table import Columns, Table

_MOST_NESTED, _DEEPEST_PATH = 100, 4  # of the paths that are offered; any may be asked for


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
