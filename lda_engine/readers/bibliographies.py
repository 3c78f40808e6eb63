"""RIS, MEDLINE and Web of Science's exports, a reference at a time.

The three differ only in how a line's tag is written, and in what the tags are called.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lda_engine.readers.delimited import read_delimited
from lda_engine.readers.source import Source
from lda_engine.readers.table import Tables, table_of

# Some databases write a few lines about themselves above the first reference.
RIS_START = r"(?:.*\n){0,10}?TY {1,2}- .*\n\s*[A-Z][A-Z\d] {1,2}-"
MEDLINE_START = r"PMID- *\d+\s*\n[A-Z ]{4}- "
WOS_START = r"FN .*\nVR \d|PT [A-Z]\n[A-Z]{2} |PT(?:\t[A-Z][A-Z\d]){3}"

_COLUMNS = ("id", "title", "abstract", "keywords", "authors", "year", "journal", "doi")


class Tagging(NamedTuple):
    line: str
    """Gives the tag and the value. Any other line goes on with the last value."""
    first_tag: str
    columns: tuple[str, ...]
    """For each of `_COLUMNS`, the tags that may hold it, in order of preference."""
    wrapped_lists: tuple[str, ...] = ()
    """The tags of which each further line is a value of its own."""


_RIS = Tagging(
    r"([A-Z][A-Z\d])\s{1,2}[-–](?:\s|$)(.*)",
    "TY",
    ("AN ID", "TI T1 CT BT", "AB N2", "KW", "AU A1", "PY Y1 DA", "JF JO T2 JA", "DO"),
    ("KW", "AU"),
)
_MEDLINE = Tagging(
    r"(?=.{4}-)([A-Z]{2,4}) *-(.*)",
    "PMID",
    ("PMID", "TI BTI", "AB OAB", "OT MH", "AU", "DP", "JT TA", "AID LID"),
)
_WEB_OF_SCIENCE = Tagging(
    r"([A-Z][A-Z\d])(?: |$)(.*)", "PT", ("UT", "TI", "AB", "DE ID", "AU", "PY", "SO", "DI"), ("AU",)
)


def read_ris(source: Source) -> Tables:
    return _read(source, _RIS)


def read_medline(source: Source) -> Tables:
    return _read(source, _MEDLINE)


def read_wos(source: Source) -> Tables:
    return read_delimited(source) if source.start.startswith("PT\t") else _read(source, _WEB_OF_SCIENCE)


def _read(source: Source, tagging: Tagging) -> Tables:
    yield table_of(_references(source, tagging), _COLUMNS, ("title", "abstract"))


def _references(source: Source, tagging: Tagging) -> Iterator[list[str]]:
    tagged = re.compile(f"\ufeff?{tagging.line}").match  # joined exports each bring a byte-order mark

    def starts_reference(line: str) -> bool:
        return bool((parts := tagged(line)) and parts[1] == tagging.first_tag)

    for _, lines in source.records(starts_reference):
        if not starts_reference(lines[0]):
            continue
        values: dict[str, list[str]] = {}
        tag = ""
        for line in lines:
            if parts := tagged(line):
                tag, line = parts[1], parts[2]
            values.setdefault(tag, []).append(
                ("\n" if parts or tag in tagging.wrapped_lists else " ") + line.strip()
            )
        id, title, abstract, keywords, authors, date, journal, doi = (
            next(filter(None, ("".join(values.get(tag, ())).strip() for tag in tags.split())), "")
            for tags in tagging.columns
        )
        lists = (each.replace("\n", "; ") for each in (keywords, authors))
        year, doi = ("".join(re.findall(*pair)[:1]) for pair in ((r"\d{4}", date), (r"10\.\d+/\S+", doi)))
        yield [id.partition("\n")[0], title, abstract, *lists, year, journal, doi]
