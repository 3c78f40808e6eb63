"""A table saved in each format that the reader takes."""

import csv
import gzip
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

SAMPLES = Path(__file__).parents[1] / "engine/readers/samples"
EXPORTS = json.loads((SAMPLES / "expected.json").read_text("utf-8"))
"""For each exported file: its `options`, the words that each of the first documents `has`, what all `lacks`,
and the `ids`, or else the number `n` of documents."""
REFUSED = [
    ("no-header.csv", {}, "header.row"),
    ("label-NA.csv", {"category_column": "queue"}, "no.category.* to 'NA'"),
    ("multi-label.csv", {"category_column": "tags"}, "category.separator.* to '#'"),
    ("intents.yml", {}, "Rasa.*Save it as CSV"),
    ("labelled-lines.txt", {}, "fastText.*Save it as CSV"),
]
THREE = {"Billing", "Delivery", "Login"}
LABELLED = [
    ("label-case.csv", {"category_column": "queue"}, {"Billing", "Delivery", "login"}),
    ("label-float.csv", {"category_column": "code"}, {"1.0", "2.0", "3.0"}),
    ("label-NA.csv", {"category_column": "queue", "no_category": "NA"}, THREE),
    ("multi-label.csv", {"category_column": "tags", "category_separator": "#"}, THREE),
    ("label-list-of-one.jsonl", {"category_column": "label"}, THREE),
]


def check_export(name, documents):
    """`documents` are (id, text) pairs."""
    expected = EXPORTS[name]
    for (_, text), words in zip(documents, expected["has"], strict=False):
        assert [word for word in words if word not in text] == []
    assert [word for word in expected.get("lacks", []) for _, text in documents if word in text] == []
    numbers = [str(at + 1) for at in range(expected.get("n", len(expected["has"])))]
    assert [id for id, _ in documents] == expected.get("ids", numbers)


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_objects(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def as_xlsx(rows=None, *, edit=None, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, table in (sheets or {"Sheet1": rows}).items():
        sheet = workbook.create_sheet(title)
        for row in table:
            sheet.append(row)
    if edit:
        edit(workbook)
    saved = io.BytesIO()
    workbook.save(saved)
    return saved.getvalue()


def as_parquet(columns):
    saved = io.BytesIO()
    pq.write_table(pa.table(columns), saved)
    return saved.getvalue()


def as_zip(files):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return saved.getvalue()


SAVERS = {
    "t.csv": lambda rows: as_csv(rows).encode(),
    "t.tsv": lambda rows: as_csv(rows, delimiter="\t").encode(),
    "t.json": lambda rows: json.dumps(as_objects(rows), indent=1).encode(),
    "t.jsonl": lambda rows: "\n".join(
        json.dumps(row, ensure_ascii=False) for row in as_objects(rows)
    ).encode(),
    "t.csv.gz": lambda rows: gzip.compress(as_csv(rows).encode(), mtime=0),
    "t.json.gz": lambda rows: gzip.compress(json.dumps(as_objects(rows)).encode(), mtime=0),
    "t.zip": lambda rows: as_zip({"export/t.csv": as_csv(rows)}),
    "t.xlsx": as_xlsx,
    "t.parquet": lambda rows: as_parquet({name: cells for name, *cells in zip(*rows, strict=True)}),
}
