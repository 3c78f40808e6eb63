"""Whatever is saved is read back, and whatever is damaged gets an answer or a named error."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lda_engine import LDAError
from tests.support.files import SAVERS, as_csv

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)

AWKWARD = st.sampled_from(
    [",", ";", "\t", "|", '"', '""', "\n", "\\", " ", "'", "{", "text", "id", "007", "é", "語"]
)
# Before a sign, these look like text that was encoded twice, which is mended.
LEADS = "".join(map(chr, range(0xC2, 0xF5)))
LETTERS = st.characters(categories=["L", "N", "P", "So", "Zs"], exclude_characters=LEADS)
texts = st.lists(AWKWARD | LETTERS, max_size=12).map("".join).map(str.strip)
ids = st.from_regex(r"[0-9][0-9A-Za-z.-]{0,6}", fullmatch=True)
documents = st.lists(st.tuples(ids, texts), min_size=1, max_size=6)


@pytest.mark.parametrize("name", SAVERS)
@seeded
@given(documents=documents)
def test_every_format_round_trips(read, name, documents):
    assert read(name, SAVERS[name]([("id", "text"), *documents])) == documents


@settings(seeded, max_examples=200)
@given(
    documents=documents,
    delimiter=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    above=st.sampled_from([[], [["Tickets"]], [["Tickets; all, of them"], []]]),
    header=st.sampled_from([("id", "text"), ("ID ", " Text")]),
    step=st.sampled_from([1, -1]),
)
def test_a_csv_round_trips_however_it_is_saved(
    read, documents, delimiter, line_end, encoding, above, header, step
):
    rows = [*above, *(row[::step] for row in [header, *documents])]
    assert (
        read("t.csv", as_csv(rows, delimiter=delimiter, lineterminator=line_end).encode(encoding))
        == documents
    )


def check_answer_or_error(read, name, contents, **options):
    try:
        result = read(name, contents, **options)
    except LDAError as error:
        assert error.detail.startswith(name)
        assert error.detail.encode()
        # Only a binary format's library may fail in a way that the reader does not know.
        assert (
            error.__cause__ is None
            or contents[:2] in (b"\x1f\x8b", b"PK", b"PA", b"%P", b"\xd0\xcf")
            or name.endswith((".xlsx", ".parquet"))
        ), repr(error.__cause__)
    else:
        assert result
        assert all(f"{id}{content}".encode() is not None for id, content in result)


@pytest.mark.parametrize("name", SAVERS)
@seeded
@given(place=st.floats(0, 1), removed=st.integers(0, 20), inserted=st.binary(max_size=8))
def test_a_damaged_file(read, name, place, removed, inserted):
    whole = SAVERS[name]([("id", "text"), ("007", 'a "quoted", café\nline'), ("8", "")])
    at = int(place * len(whole))
    check_answer_or_error(read, name, whole[:at] + inserted + whole[at + removed :])


PIECES = [
    *'[]{}:,;"\n\t\\ 1',
    '"text"',
    '"id"',
    '"counts"',
    '"tokens"',
    "text",
    "id",
    "null",
    "NaN",
    "1e999",
    "\0",
    '"\\ud800"',
    "a b c d",
]


@pytest.mark.parametrize("name", ["t.txt", "t.csv", "t.json", "t.jsonl"])
@settings(seeded, max_examples=150)
@given(
    pieces=st.lists(st.sampled_from(PIECES), max_size=20),
    options=st.fixed_dictionaries(
        {},
        optional={
            "text_column": st.sampled_from(["text", "2", "x"]),
            "id_column": st.sampled_from(["id", "1"]),
            "header_row": st.integers(0, 3),
            "delimiter": st.sampled_from([",", " ", "tab", "\0"]),
            "quoted": st.booleans(),
            "sheet": st.just("text"),
        },
    ),
)
def test_any_jumble_with_any_options(read, name, pieces, options):
    check_answer_or_error(read, name, "".join(pieces), **options)
