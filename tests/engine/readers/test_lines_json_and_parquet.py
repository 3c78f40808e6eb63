"""Lines of text, JSON, JSON Lines and Parquet."""

import json

import pyarrow as pa
import pytest

from lda_engine import InvalidDocumentError, UnreadableFileError
from lda_engine.readers.json_cursor import CHUNK_LENGTH
from tests.support.files import as_parquet

TWO = [("007", "café"), ("8", "court")]
OBJECTS = [{"id": "007", "text": "café"}, {"id": 8, "text": "court"}]


def test_lines_are_numbered_so_that_a_blank_one_shifts_nothing(read):
    assert read("t.txt", "first\r\n\r\n  \r\nsecond\u2028half\x0c too \r\n") == [
        ("1", "first"),
        ("4", "second\u2028half\x0c too"),
    ]


@pytest.mark.parametrize(
    "line",
    ["text, and more of it", "[Reuters] Stocks fell", "{sic} he said", "ID3 tags", '"Sell", he said', "a\tb"],
)
def test_a_line_that_resembles_another_format_is_text(read, line):
    assert read("t.txt", f"{line}\nnext line\n") == [("1", line), ("2", "next line")]


@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
@pytest.mark.parametrize(
    "contents",
    [
        json.dumps(OBJECTS),
        json.dumps(OBJECTS, indent=2),
        "\n\n".join(map(json.dumps, OBJECTS)),
        "\n".join(json.dumps(record, indent=2) for record in OBJECTS),
        json.dumps({"count": 2, "tags": ["a"], "data": OBJECTS}, indent=2),
        json.dumps({"description": "An export", "tickets": OBJECTS}, indent=2),
        json.dumps({"meta": {"tags": [{"a": 1}]}, "a": {"b": {"c": OBJECTS}}}, indent=2),
        json.dumps({"id": {"a": "007", "b": 8}, "text": {"a": "café", "b": "court"}}, indent=2),
        json.dumps(
            {"columns": ["id", "text"], "index": [0, 1], "data": [["007", "café"], [8, "court"]]}, indent=2
        ),
        json.dumps({"007": "café", "8": "court"}, indent=2),
        json.dumps({"tickets": {"007": {"text": "café"}, "8": {"text": "court"}}}, indent=2),
        json.dumps({"id": ["007", 8], "text": ["café", "court"]}, indent=2),
        json.dumps({"007": {"text": "café"}, "8": {"text": "court"}}, indent=2),
        json.dumps({"documents": OBJECTS, "n_topics": 2}, indent=2),
        '[{"ID": "007", " Body": "café", "tokens": 1}, {"id": 8.0, "body": "court", "tags": [{"a": 1}]}]',
    ],
)
def test_json_in_each_usual_shape_under_either_name(read, name, contents):
    assert read(name, contents) == TWO
    assert read(name, contents.encode("utf-16")) == TWO


def test_the_apis_three_forms_of_document(read):
    values = ["plain", ["AAPL", "rose"], {"id": "c", "counts": {"a": 2.0}}, {"id": "d", "tokens": ["b"]}]
    expected = [(None, "plain"), (None, ["AAPL", "rose"]), ("c", {"a": 2}), ("d", ["b"])]
    assert read("t.json", json.dumps(values)) == expected
    assert read("t.jsonl", "\n".join(map(json.dumps, values))) == expected


def test_a_lone_object_is_a_document(read):
    assert read("t.json", '{"tags": [{"a": 1}], "id": "x", "text": "court"}') == [("x", "court")]


def test_a_list_of_paragraphs_is_text_and_a_list_of_tags_is_not(read):
    paragraphs = ["The court ruled on Monday.", "It was close."]
    assert read("t.json", json.dumps({"body": "court", "tags": ["a"]})) == [("1", "court")]
    assert read("t.jsonl", json.dumps({"id": "x", "text": paragraphs})) == [("x", "\n".join(paragraphs))]


def test_a_record_with_no_text_keeps_its_place(read):
    lines = '{"id":1,"text":null}\n{"id":2}\n{"id":3,"text":NaN}\n{"id":4,"text":"court"}'
    assert read("t.jsonl", lines) == [("1", ""), ("2", ""), ("3", ""), ("4", "court")]
    assert read("t.json", "[" + lines.replace("\n", ",") + "]") == read("t.jsonl", lines)


def test_a_later_record_with_its_text_under_another_name_is_not_taken_for_empty(read):
    lines = '{"id":1,"text":"court"}\n' * 300 + '{"id":2,"body":"the jury came back at last"}'
    with pytest.raises(InvalidDocumentError, match=r"Record 301.*'body'"):
        read("t.jsonl", lines)


@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
def test_half_an_emoji_does_not_spoil_the_file(read, name):
    ((_, text),) = read(name, '{"text": "cut off \\ud83d here \\udc00 too"}')
    assert [word for word in text.split() if word.isalpha()] == ["cut", "off", "here", "too"]
    assert text.encode()


@pytest.mark.parametrize("shift", range(25))
def test_escapes_survive_the_boundary_between_chunks(read, shift):
    text = "x" * (CHUNK_LENGTH - shift) + "😀\\ud83d\ud83d😀é"
    assert read("t.json", json.dumps([text]), encoding="utf-8") == [("1", text.replace("\ud83d", "\ufffd"))]
    numbers = "[" + " " * (CHUNK_LENGTH - shift) + '12.5e1, true, "a"]'
    assert [text for _, text in read("t.json", numbers, encoding="utf-8")] == ["125", "True", "a"]


def test_several_lists_need_the_sheet_option(read):
    contents = json.dumps({"open": OBJECTS, "closed": OBJECTS[:1]})
    with pytest.raises(UnreadableFileError, match="`sheet` to one of: 'open', 'closed'"):
        read("t.json", contents)
    assert read("t.json", contents, sheet="open") == TWO


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("t.json", '[{"text": "a"}, {"text": "b', "The JSON is malformed or cut short"),
        ("t.json", '[{"text": "a"},]', "The JSON is malformed"),
        ("t.json", "[" * 100_000, "nested too deeply"),
        ("t.jsonl", '{"text": "a"}\n' + "[" * 100_000, "nested too deeply"),
        ("t.jsonl", '{"text": "a"}\n{"text": "b"\n', "Line 2 is not valid JSON"),
        ("t.json", '{"data": [["a", "b"]]}', "objects with named fields"),
        ("t.json", '{"body": "a b c d", "thread": {"replies": [{"text": "e"}]}}', "to 'thread.replies'"),
        ("t.json", '[{"id": {"a": 1}, "text": "the court ruled"}]', "The id is not a string or a number"),
        ("t.json", '{"a": [{"text": "b"}]\n"c": 1}', "Expecting ',' or '}': line 2"),
        ("t.json", '{"a": {"b": [{"text": "c"}], "d": [{"text": "e"}]}}', "`sheet` to one of: 'a.b', 'a.d'"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_json_names_its_fault(read, name, contents, cause):
    with pytest.raises((UnreadableFileError, InvalidDocumentError), match=cause):
        read(name, contents)


@pytest.mark.parametrize("count", ["-1", "1.5", "NaN", "1e999", "1" + "0" * 30, '"2"'])
def test_a_bad_count_names_its_record(read, count):
    with pytest.raises(InvalidDocumentError, match="Record 2: The count of 'a'"):
        read("t.jsonl", f'{{"counts": {{"a": 1}}}}\n{{"counts": {{"a": {count}}}}}')


def test_parquet_columns_of_other_types(read):
    columns = {
        "id": [7.0, float("nan")],
        "at": pa.array([1, 2], pa.timestamp("ns")),
        "vector": [[0.5], [0.25]],
        "body": pa.array(["café".encode(), None]),
    }
    assert read("t.parquet", as_parquet(columns)) == [("7", "café"), (None, "")]
    assert read("t.parquet", as_parquet({"tokens": [["a", "b"]]})) == [("1", ["a", "b"])]
    counts = pa.array([[("a", 2)]], pa.map_(pa.string(), pa.int32()))
    assert read("t.parquet", as_parquet({"counts": counts})) == [("1", {"a": 2})]
