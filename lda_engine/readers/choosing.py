"""Which of a table's columns make up a document."""

import re
from collections.abc import Sequence
from itertools import chain

from lda_engine.errors import UnreadableFileError
from lda_engine.readers.columns import (
    COUNTS_CURE,
    TEXT_NAMES,
    export_of,
    is_id_name,
    is_repetitive,
    plain_name,
    reads_like_prose,
    refusal,
)
from lda_engine.readers.options import ReadOptions
from lda_engine.readers.table import Columns, Table

# Where there are several, these are the row's own, unlike a customer's or a project's.
_OWN_ID_NAME = re.compile(r"(doc|document|ticket|case|issue|response|respondent) ?(id|key|number|no)")
_MATRIX_WIDTH = 10  # fewer columns of numbers are more likely ratings
_COUNT = re.compile(r"\s*[\d.]+\s*")
_WORD = re.compile(r"[^\W\d_]{2}|[^\W\da-zA-Z_]")
_BODY_NAME = re.compile(
    rf"(.*?)(?:{'|'.join(TEXT_NAMES - {'tokens', 'counts'})}|details|beschrijving|descripci[oó]n)"
)
_TITLE_NAME = re.compile(
    r"(?:(?:ticket|issue|case|review|post|article|e?mail) ?)?(?:title|subject(?: line)?|headline|summary"
    r"|short description|betreff|titel|titre|objet|asunto|assunto|t[ií]tulo|titolo|oggetto|onderwerp"
    r"|тема|заголовок|件名|タイトル|标题)"
)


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
    id_column = _named(table, options.id_column, "id_column") if options.id_column else _guess_id(names)
    category = _named(table, options.category_column, "category_column") if options.category_column else None
    kept = _all_named(table, [name for name in options.keep_columns if name != "*"], "keep_columns")
    plain = list(map(plain_name, names))
    export = export_of(names)
    if options.text_columns:
        texts = _all_named(table, options.text_columns, "text_columns")
    elif options.text_column:
        texts = [_named(table, options.text_column, "text_column")]
    elif present := [names.index(name) for name in table.content_names if name in names]:
        texts = [*_titles(table, present[0], category), *present] if len(present) == 1 else present[:1]
    elif usual := table.text_names or (export and "text" not in plain and export.texts):
        texts = [plain.index(name) for name in usual if name in plain]
    else:
        others = {id_column, category, *(at for at in kept if plain[at] not in TEXT_NAMES)}
        eligible = [at for at in _eligible(table) if at not in others]
        bodies = [at for at in eligible if _has_words(table, at)]
        titles = {title for at in bodies for title in _titles(table, at, category)}
        body = _guess_text(table, [at for at in eligible if at not in titles])
        texts = [*_titles(table, body, category), body]
    if "*" in options.keep_columns:
        taken = {*texts, id_column, *kept}
        outer = [at for at in range(len(names) - table.n_nested) if names[at] not in table.content_names]
        kept += [at for at in outer if at not in taken and (names[at].strip() or table.filled(at))]
    return Columns(texts, id_column, category, kept)


def _all_named(table: Table, lists: Sequence[str], option: str) -> list[int]:
    """A comma separates names, unless it is part of one."""
    known = set(map(plain_name, table.names))
    wanted = chain.from_iterable([each] if plain_name(each) in known else each.split(",") for each in lists)
    return list(dict.fromkeys(_named(table, name.strip(), option) for name in wanted if name.strip()))


def _named(table: Table, wanted: str, option: str) -> int:
    found = [at for at, name in enumerate(table.names) if plain_name(name) == plain_name(wanted)]
    found = [at for at in found if table.names[at] == wanted] or found
    if len(found) > 1:
        raise refusal(f"{len(found)} columns are called {wanted!r}", option, [str(at + 1) for at in found])
    if found or wanted in map(str, range(1, len(table.names) + 1)):
        return found[0] if found else int(wanted) - 1
    raise refusal(f"There is no column {wanted!r}", option, table.titles(), is_open=False)


def _guess_id(names: Sequence[str]) -> int | None:
    plain = [plain_name(name) for name in names]
    export = export_of(names)
    for name in ("ti" not in plain and "id", export and export.id):  # Web of Science's "ID" is keywords
        if name and name in plain:
            return plain.index(name)
    found = [column for column, name in enumerate(plain) if is_id_name(name)]
    # Of ticket_id and customer_id, the one that leads the row is the row's own.
    if len(found) == 1 or found[:1] == [0]:
        return found[0]
    return next((column for column in found if _OWN_ID_NAME.fullmatch(plain[column])), None)


def _eligible(table: Table) -> Sequence[int]:
    """The columns that could be the text. Nested fields are, only where the outer ones hold none."""
    outer = range(len(table.names) - table.n_nested)
    named = [at for at in outer if plain_name(table.names[at]) in TEXT_NAMES]
    if table.has_sentences() or any(map(table.filled, named)):
        return outer
    return [at for at in range(len(outer), len(table.names)) if _has_prose(table, at)] or outer


def _titles(table: Table, body: int, category: int | None) -> list[int]:
    """The columns that head a body's text. One of a few short values, as "Mr" or "Sport", is a label."""
    named = _BODY_NAME.fullmatch(plain_name(table.names[body]))
    return [
        at
        for at, name in enumerate(table.names)
        if named and _TITLE_NAME.fullmatch(plain_name(name).removeprefix(named[1]))
        if at not in (body, category) and _has_words(table, at)
        if _has_prose(table, at) or not is_repetitive(table.filled(at))
    ]


def _guess_text(table: Table, columns: list[int]) -> int:
    plain, cells = list(map(plain_name, table.names)), {at: table.filled(at) for at in columns}
    size = {at: sum(map(len, cells[at])) for at in columns}
    prose = [at for at in columns if 2 * sum(map(reads_like_prose, cells[at])) >= len(cells[at]) > 0]
    n_counts = sum(bool(cells[at]) and all(map(_COUNT.fullmatch, cells[at])) for at in columns)
    if n_counts >= max(_MATRIX_WIDTH, len(columns) - 1) and not any(_has_prose(table, at) for at in columns):
        raise refusal(f"These seem to be word counts. {COUNTS_CURE}", "text_column", table.titles())
    # Dates are never the text, and a column of numbers called "comments" counts them.
    worded = [at for at in columns if _has_words(table, at)]
    named = [at for at in worded if plain[at] in TEXT_NAMES]
    named = named or [at for at in columns if plain[at] in TEXT_NAMES and not cells[at]]
    rivals = [at for at in prose if size[at] > max(map(size.__getitem__, named), default=0)]
    found = [at for at in columns if plain[at] == "text"] or sorted(named + rivals) or worded
    # Among several columns, one of names or codes is more likely a sign that the text was left out.
    if len(found) == 1 and (plain[found[0]] in TEXT_NAMES or found == columns or _has_prose(table, *found)):
        return found[0]
    cause = "Several columns could be the text" if named or prose else "No column seems to hold sentences"
    titles = table.titles()
    raise refusal(cause, "text_column", list(dict.fromkeys([*(titles[at] for at in found), *titles])))


def _has_words(table: Table, at: int) -> bool:
    return any(map(_WORD.search, table.filled(at)))


def _has_prose(table: Table, at: int) -> bool:
    return any(map(reads_like_prose, table.filled(at)))
