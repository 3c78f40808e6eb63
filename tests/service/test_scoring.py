import csv
import io
import json
from itertools import count, islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lda_engine import Document, LDAError, Model, UnreadableFileError
from service.scoring import BATCH_CHARACTERS, BATCH_DOCUMENTS, score, spreadsheet_safe

DOCUMENTS = [
    Document("007", 'the "judge", and\nthe court'),
    Document("008", ""),
    Document(None, tokens=["stock", "bond"]),
    Document("c", counts={"stock": 3}),
]


@pytest.fixture(scope="module")
def model():
    return Model.from_arrays(
        [[6, 4, 0.01, 0.001], [0.001, 0.01, 7, 3]], 0.1, ["court", "judge", "stock", "bond"]
    )


def table(chunks):
    return list(csv.DictReader(io.StringIO(b"".join(chunks).decode(), newline="")))


def test_csv_has_a_row_for_each_document_in_order(model):
    named = model.with_labels({model.topic_keys[0]: "Law"})
    first, empty, tokens, counts = table(score(named, DOCUMENTS, format="csv"))
    assert float(first.pop("probability")) == model.infer(DOCUMENTS)[0].probability
    assert float(first.pop("confidence")) == model.infer(DOCUMENTS)[0].confidence
    assert first == {
        "id": "007",
        "topic_id": "0",
        "topic_key": model.topic_keys[0],
        "label": "Law",
        "top_words": "court, judge, stock, bond",
        "status": "ok",
    }
    assert {name: cell for name, cell in empty.items() if cell} == {
        "id": "008",
        "status": "no_known_words",
        "confidence": "0.0",
    }
    assert [(row["id"], row["topic_id"]) for row in (tokens, counts)] == [("", "1"), ("c", "1")]


def test_both_formats_give_the_text_and_the_exact_gamma_on_request(model):
    gamma = model.infer(DOCUMENTS).gamma
    texts = [DOCUMENTS[0].text, "", "stock bond", "stock:3"]
    rows = table(score(model, DOCUMENTS, format="csv", include=["gamma", "text"]))
    lines = b"".join(score(model, DOCUMENTS, format="jsonl", include=["gamma", "text"])).splitlines()
    records = list(map(json.loads, lines))

    assert [row["text"] for row in rows] == [record["text"] for record in records] == texts
    np.testing.assert_array_equal([[float(row["gamma_0"]), float(row["gamma_1"])] for row in rows], gamma)
    np.testing.assert_array_equal([record["gamma"] for record in records], gamma)
    assert [record["topic_id"] for record in records] == [0, None, 1, 1]
    assert records[0]["top_words"][:2] == ["court", "judge"]


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1", "\r=A1", "＝A1"])
def test_no_cell_of_users_can_become_a_formula(formula):
    model = Model.from_arrays([[9, 1], [1, 9]], 0.1, ["=word", "other"])
    model = model.with_labels({model.topic_keys[0]: "=label"})
    documents = [Document(formula, tokens=["=word"]), Document("2", formula)]
    first, second = table(score(model, documents, format="csv", include=["text"]))
    assert (first["label"], first["top_words"]) == ("'=label", "'=word, other")
    assert first["id"] == second["text"] == f"'{formula}"
    assert json.loads(next(score(model, documents[:1], format="jsonl")))["id"] == formula


def test_ordinary_cells_are_left_as_they_are():
    for cell in ("", "007", "-12", "a-b = c", "me@example.org", "ok ;-) bye", "list:\n- item"):
        assert spreadsheet_safe(cell) == cell
    assert spreadsheet_safe("a;=SUM(A1)") == "a;'=SUM(A1)"


@settings(derandomize=True, database=None)
@given(st.text("=+-@ \t\n;a1("))
def test_making_a_cell_safe_only_adds_apostrophes(cell):
    safe = spreadsheet_safe(cell)
    assert safe.replace("'", "") == cell
    assert not safe.lstrip().startswith(tuple("=+-@")) or safe[1:].isdigit()


@pytest.mark.parametrize(
    ("text", "most"), [("court", BATCH_DOCUMENTS), ("x" * (BATCH_CHARACTERS // 4), 4)], ids=["short", "long"]
)
def test_an_endless_input_is_scored_a_batch_at_a_time(model, text, most):
    numbers, sizes = count(), []
    documents = (Document(str(number), text) for number in numbers)
    chunks = score(model, documents, format="csv", on_batch=lambda batch: sizes.append(len(batch)))
    assert [row["id"] for row in table(islice(chunks, 3))] == list(map(str, range(3 * most)))
    assert sizes == [most] * 3
    assert next(numbers) <= 4 * most


def failing_after(n_documents):
    yield from [Document("1", "court")] * n_documents
    raise UnreadableFileError("Row 9 is broken.")


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_an_early_failure_comes_before_any_output(model, format):
    with pytest.raises(UnreadableFileError):
        next(score(model, failing_after(3), format=format))


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_a_late_failure_is_written_into_the_output_and_raised(model, format):
    chunks = []
    with pytest.raises(UnreadableFileError):
        for chunk in score(model, failing_after(BATCH_DOCUMENTS + 1), format=format):
            chunks.append(chunk)
    last = b"".join(chunks).splitlines()[-1].decode()
    assert f"Incomplete: scoring stopped after {BATCH_DOCUMENTS} documents. Row 9 is broken." in last
    assert "error" in json.loads(last) if format == "jsonl" else last.startswith("ERROR (unreadable_file)")


def test_kept_columns_stand_beside_the_scores(model):
    fields = {"label": "=A1", "input_label": True, "=sum": "-1.50", "none": None}
    documents = [Document("1", "court", fields=fields), Document("2", "bond")]
    first, second = table(score(model, documents, format="csv"))
    kept = {"input_input_label": "'=A1", "input_label": "true", "'=sum": "-1.50", "none": ""}
    assert list(first.items())[-4:] == list(kept.items())
    assert [second[name] for name in kept] == [""] * 4
    record = json.loads(next(score(model, documents[:1], format="jsonl")))
    assert list(record.values())[-4:] == list(fields.values())


def test_a_field_that_comes_after_the_header_is_not_dropped_unnoticed(model):
    documents = [Document(text="court")] * BATCH_DOCUMENTS + [Document(text="bond", fields={"late": 1})]
    with pytest.raises(LDAError, match=r"'late'.*jsonl"):
        list(score(model, documents, format="csv"))
    assert json.loads(list(score(model, documents, format="jsonl"))[-1])["late"] == 1
