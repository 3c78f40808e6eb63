import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lda_engine import (
    Document,
    InvalidDocumentError,
    LDAError,
    ReadOptions,
    TrainOptions,
    as_document,
    read_documents,
    train,
)
from tests.support.files import LABELLED, SAMPLES, as_csv

CSV = 'id,Subject,Body,category,"Size, kg",\n7,Late,The parcel is late,Delivery, 007 ,\n8,,Refund me, ,,\n'
RECORDS = [
    {"id": 7, "subject": "Late", "body": "The parcel is late", "team": 3.0, "paid": True, "tags": ["a"]},
    {"id": 8, "subject": None, "body": "Refund me", "team": float("nan"), "paid": None, "tags": None},
]


@pytest.fixture
def documents(tmp_path):
    def documents(name, contents, **options):
        if name.endswith(".parquet"):
            pq.write_table(pa.Table.from_pylist(contents), tmp_path / name)
        else:
            text = contents if isinstance(contents, str) else "\n".join(map(json.dumps, contents))
            (tmp_path / name).write_text(text)
        return list(read_documents(tmp_path / name, ReadOptions(**options)))

    return documents


def test_no_column_is_kept_by_its_name_alone(documents):
    assert documents("a.csv", CSV)[0] == Document("7", "Late\nThe parcel is late")
    assert documents("a.jsonl", [{"text": "a", "category": "b", "fields": {"c": 1}}]) == [Document("1", "a")]


@pytest.mark.parametrize("kept", ["size, kg", ["5"]])
def test_cells_are_joined_and_kept(documents, kept):
    assert documents(
        "a.csv", CSV, text_columns="body,subject", category_column="Category", keep_columns=kept
    ) == [
        Document("7", "The parcel is late\nLate", category="Delivery", fields={"Size, kg": "007"}),
        Document("8", "Refund me", fields={"Size, kg": None}),
    ]


def test_a_star_keeps_all_but_the_text_and_the_ids(documents):
    assert list(documents("a.csv", CSV, keep_columns="*")[0].fields) == ["category", "Size, kg"]
    late = [{"text": "a"}] * 300 + [{"text": "b", "late": 1, "fields": {"inner": 2}}]
    assert documents("a.jsonl", late, keep_columns="*")[-1].fields == {"late": 1, "inner": 2}


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_a_named_field_may_first_occur_late(documents, name):
    records = [{"text": "a"}] * 300 + [{"text": "b", "Team": "x"}, {"text": "c", "n": 1}]
    contents = records if name == "a.jsonl" else json.dumps({"documents": records})
    assert documents(name, contents, category_column="team", keep_columns="n")[-2:] == [
        Document("301", "b", category="x", fields={"n": None}),
        Document("302", "c", fields={"n": 1}),
    ]
    with pytest.raises(LDAError, match="no column 'tema'"):
        documents(name, contents, category_column="tema")


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_typed_cells_keep_their_type(documents, name):
    options = {"text_columns": ["subject", "body"], "category_column": "team", "keep_columns": "paid,tags"}
    assert documents(name, RECORDS, **options) == [
        Document("7", "Late\nThe parcel is late", category="3", fields={"paid": True, "tags": '["a"]'}),
        Document("8", "Refund me", fields={"paid": None, "tags": None}),
    ]


@pytest.mark.parametrize("option", ["text_columns", "category_column", "keep_columns"])
@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_a_missing_column_names_the_option(documents, name, option):
    with pytest.raises(LDAError, match=option):
        documents(name, CSV if name == "a.csv" else "one line", **{option: "nowhere"})


@pytest.mark.parametrize(
    "extra",
    [
        {"category": 3},
        {"category": ["a", 3]},
        {"category": "a\0b"},
        {"category": "a" * 201},
        {"fields": [1]},
        {"fields": {"": 1}},
        {"fields": {"a": [1]}},
        {"fields": {"a": float("inf")}},
    ],
)
def test_a_bad_category_or_field_is_refused(extra):
    with pytest.raises(InvalidDocumentError, match=r"category|field"):
        as_document({"text": "a"} | extra)


def labelled(documents, cells, **options):
    contents = as_csv([["text", "label"], *(["a", cell] for cell in cells)])
    return [each.categories for each in documents("a.csv", contents, category_column="label", **options)]


@pytest.mark.parametrize(
    ("cells", "option", "value", "last"),
    [
        (["1.0", "-1.0"], "no_category", "-1.0", ()),
        (["Billing", "NULL", "n/a"], "no_category", "NULL,n/a", ()),
        (["Bills", "Post", "Bills / Post"], "category_separator", "/", ("Bills", "Post")),
        (["a", "b", "a\nb"], "category_separator", r"\n", ("a", "b")),
        (["b; c", "a;b; B"], "category_separator", ";", ("a", "b")),
    ],
)
def test_a_doubtful_category_is_asked_about_and_either_answer_is_taken(documents, cells, option, value, last):
    with pytest.raises(LDAError, match=f"`{option}`") as refusal:
        labelled(documents, cells)
    assert refusal.value.choices == {option: [value, ""]}
    assert labelled(documents, cells, **{option: value})[-1] == last
    assert labelled(documents, cells, **{option: ""})[-1] == (cells[-1],)


@pytest.mark.parametrize(("name", "options", "categories"), LABELLED)
def test_an_export_teaches_its_categories_in_their_commonest_spelling(name, options, categories):
    model = train(read_documents(SAMPLES / name, ReadOptions(**options)), TrainOptions(guide="none"))
    assert set(model.categories.values()) == categories


def test_levels_and_long_names_are_one_category_and_lists_are_several(documents):
    cells = ["Bills", "Bills/Late", "Post/Late", "Loans, leases, or credit", "Loans", "C#", "C"]
    assert labelled(documents, cells) == [(cell,) for cell in cells]
    assert labelled(documents, ["['a', 'b']", "[]"]) == [("a", "b"), ()]
    records = [{"text": "a", "label": [1, "b", None]}]
    assert documents("a.jsonl", records, category_column="label")[0].categories == ("1", "b")
