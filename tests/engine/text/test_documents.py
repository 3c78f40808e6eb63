import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lda_engine import Document, InvalidDocumentError, LDAError, LimitExceededError, Limits, as_document
from lda_engine.documents import as_documents
from lda_engine.text import Encoder, TextPipeline


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("Some text", Document(text="Some text")),
        ("", Document(text="")),
        (["A", "", "b"], Document(tokens=["A", "b"])),
        ([], Document(tokens=[])),
        (np.array(["a", "b"]), Document(tokens=["a", "b"])),
        ({"id": 7, "text": "x", "tokens": None}, Document("7", "x")),
        ({"id": "007", "tokens": ("x",)}, Document("007", tokens=["x"])),
        ({"counts": {"a": 2.0, "b": 0, "c": np.int64(3)}}, Document(counts={"a": 2, "c": 3})),
        ("half\ud83dway\0", Document(text="half\ufffdway\0")),
    ],
)
def test_forms(value, expected):
    assert as_document(value) == expected
    assert as_document(expected) == expected


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (None, "not None"),
        (float("nan"), "not nan"),
        (b"bytes", "not b'bytes'"),
        ({"id": "a"}, "exactly one"),
        ({"text": "a", "tokens": []}, "exactly one"),
        ({"word": 2}, "unknown field 'word'"),
        ({"text": 5}, "text is a string"),
        ({"tokens": "abc"}, "list of strings"),
        ({"counts": ["a"]}, "map words"),
        (["a", ["b"]], "A token is a string"),
        (["a\0"], r"token 'a\\x00' holds a NUL"),
        ({"counts": {"\udc00": 1}}, r"token '\\udc00' holds .* surrogate"),
        ({"id": "\ud800", "text": ""}, "An id"),
        ({"id": True, "text": ""}, "An id"),
        ({"id": 1.5, "text": ""}, "An id"),
        *(
            ({"counts": {"a": count}}, "count of 'a'")
            for count in (-1, 0.5, float("nan"), float("inf"), 10**400, 2**24 + 1, True, "2", None)
        ),
    ],
)
def test_refusals_name_the_cause(value, cause):
    with pytest.raises(InvalidDocumentError, match=cause) as raised:
        as_document(value)
    assert raised.value.detail.isprintable()


@pytest.mark.parametrize("value", ["abcd", list("abcd"), {"counts": {"a": 2, "b": 2}}])
def test_length_limit(value):
    as_document(value, Limits(max_document_length=4))
    with pytest.raises(LimitExceededError, match="raise `max_document_length`"):
        as_document(value, Limits(max_document_length=3))


def test_a_batch_names_its_bad_document():
    with pytest.raises(InvalidDocumentError, match=r"documents\[2\]"):
        list(as_documents(["a", "b", None]))
    with pytest.raises(InvalidDocumentError, match="list of documents"):
        list(as_documents("one text"))


STRINGS = st.text(st.characters(exclude_categories=()), max_size=8) | st.sampled_from(["aa", "bb", "aa bb"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | STRINGS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(STRINGS, inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(JSON | st.dictionaries(st.sampled_from(["id", "text", "tokens", "counts"]), JSON, max_size=2))
def test_any_json_is_refused_or_can_be_encoded(value):
    try:
        document = as_document(value)
    except LDAError as error:
        assert error.detail.isprintable()
        return
    encoded = Encoder(TextPipeline.for_tokens(), ["aa", "bb"]).encode([document])
    assert encoded.counts.data.sum() == encoded.n_known[0] <= encoded.n_tokens[0]
