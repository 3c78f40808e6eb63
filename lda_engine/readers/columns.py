"""What a column's name and its cells tell, and how to ask where they do not."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from lda_engine.documents import MAX_FIELDS
from lda_engine.errors import UnreadableFileError
from lda_engine.readers.options import AmbiguousFileError, ReadOptions
from lda_engine.readers.source import Source

LONGEST_NAME = 500  # a survey's questions differ well before this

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


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """A column's name without case, underscores and stray spaces."""
    return " ".join(name[:LONGEST_NAME].replace("_", " ").casefold().split())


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
