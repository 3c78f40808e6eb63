"""A read says what it did, and can hold the place of what it passed over."""

import json
from dataclasses import asdict

import pytest

from lda_engine import LDAError, ReadOptions, ReadReport, read_documents
from tests.support.files import as_csv, as_xlsx, as_zip

PROSE = "the parcel never came today"
JOINED = "Export\n\nid,text\n\na,one\nid,text\n,\n\n\n\nb,two\n\n"


def report_of(path, contents, **options):
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    report = ReadReport()
    assert len(list(read_documents(path, ReadOptions(**options), report=report))) == report.n_documents
    return report


@pytest.mark.parametrize(
    ("name", "contents", "options", "said"),
    [
        ("a.txt", "one\n\ntwo\n\n", {}, "Read 2 documents as text. Passed over blank rows: 2."),
        (
            "a.csv",
            JOINED,
            {},
            "Read 2 documents as csv, text from 'text', ids from 'id'. Passed over title rows: 1. "
            "Passed over blank rows: 4, 7, 8 and 2 more. Passed over repeated headers: 6.",
        ),
        (
            "a.xlsx",
            as_xlsx(About=[["Who"], ["Ann"]], Data=[["body"], ["one"]], Unused=[]),
            {},
            "Read 1 document as xlsx, sheet 'Data', text from 'body', no id column. "
            "Passed over sheets: About.",
        ),
        (
            "a.json",
            json.dumps({"users": [{"name": "Ann"}], "data": [{"title": "a", "body": "b"}]}),
            {"text_columns": "title,body"},
            "Read 1 document as json, sheet 'data', text from 'title', 'body', no id column. "
            "Passed over sheets: users.",
        ),
        (
            "a.zip",
            as_zip({"1.csv": "text\none", "2.csv": "text\n\ntwo", "logo.png": "x", "readme": "x"}),
            {"file_format": "csv"},
            "Read 2 documents as csv, text from 'text', no id column. "
            "Passed over files: logo.png, readme. Passed over blank rows: 2.csv:2.",
        ),
    ],
    ids=["text", "csv", "xlsx", "json", "zip"],
)
def test_the_report_names_what_was_read_and_passed_over(tmp_path, name, contents, options, said):
    assert str(report_of(tmp_path / name, contents, **options)) == said


def test_the_report_fits_in_a_header_whatever_the_names(tmp_path):
    files = {f"{'я' * 99}{n}.{kind}": JOINED for n in range(20) for kind in ("csv", "png")}
    assert len(json.dumps(asdict(report_of(tmp_path / "a.zip", as_zip(files))))) < 3_000


def test_blank_rows_can_hold_their_places_and_change_no_id(read):
    gap = (None, "")
    assert read("a.csv", JOINED, keep_blank_rows=True) == [gap, ("a", "one"), *[gap] * 5, ("b", "two")]
    assert read("a.csv", "text\none\n\ntwo", keep_blank_rows=True) == [("1", "one"), gap, ("2", "two")]
    assert read("a.txt", "\none", keep_blank_rows=True) == [gap, ("2", "one")]
    with pytest.raises(LDAError, match="no documents"):
        read("a.csv", "text\n\ntext\n", keep_blank_rows=True)


@pytest.mark.parametrize(("name", "write"), [("a.csv", as_csv), ("a.xlsx", as_xlsx)])
def test_a_short_first_row_of_a_table_with_no_header_is_a_document(read, name, write):
    rows = [["1", "my invoice is wrong again"], *([str(n), PROSE, "acme", "open"] for n in (2, 3, 4))]
    assert [text for _, text in read(name, write(rows), text_column="2")] == [row[1] for row in rows]


def test_a_refusal_offers_every_column_the_likeliest_first(read):
    with pytest.raises(LDAError, match="No column seems to hold sentences") as refusal:
        read("a.csv", "sum,,state\n1,2,open\n3,4,shut\n")
    assert refusal.value.choices == {"text_column": ["state", "sum", "2"]}
