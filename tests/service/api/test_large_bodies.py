"""A large body is split before it is parsed. That changes its memory, and not its meaning."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lda_engine import LDAError
from service.api import bodies
from service.api.answers import InferRequest
from service.settings import Settings

SETTINGS = Settings(max_documents_per_request=10, max_document_length=100)

words = st.text('\\"[]{},: a\né😀', max_size=6) | st.just("documents")
documents = st.lists(
    words
    | st.lists(words, max_size=3)
    | st.fixed_dictionaries({"counts": st.dictionaries(words, st.integers(0, 9), max_size=3), "id": words}),
    max_size=4,
)
requests = st.builds(
    lambda fields, **style: json.dumps(dict(fields), **style).encode(),
    st.tuples(st.tuples(st.just("documents"), documents), st.tuples(st.just("model"), words)).flatmap(
        st.permutations
    ),
    indent=st.sampled_from([None, 1]),
    ensure_ascii=st.booleans(),
)


@pytest.fixture(scope="module")
def spooled(tmp_path_factory):
    def spool(body):
        path.write_bytes(body)
        return path

    path = tmp_path_factory.mktemp("spool") / "body"
    return spool


def read(body):
    request = bodies.parse(InferRequest, body, SETTINGS)
    return request.model, list(request.documents)


def meaning(body):
    try:
        return read(body)
    except LDAError:
        return "refused"


@settings(deadline=None, max_examples=300, derandomize=True)
@given(requests, st.integers(0), st.sampled_from([b"", *map(str.encode, '\\"[]{},: 1')]), st.integers(0, 2))
def test_it_means_what_it_would_mean_whole_even_when_damaged(spooled, body, at, put, n_cut):
    assert read(spooled(body)) == read(body)
    at %= len(body)
    damaged = body[:at] + put + body[at + n_cut :]
    assert meaning(spooled(damaged)) == meaning(damaged)


@pytest.mark.parametrize(
    "body",
    [
        b'\xef\xbb\xbf {"documents": ["a"]}',
        b'{"docum\\u0065nts": ["a"]}',
    ],
)
def test_odd_ways_to_write_the_documents(spooled, body):
    assert read(spooled(body)) == ("default", ["a"])


def test_numbers_and_escapes_keep_their_meaning(spooled):
    document = {"id": 2**64 - 1, "counts": {"\\ud83d 😀": 2.0}, "fields": {"price": 0.1}}
    body = json.dumps({"documents": [document], "min_confidence": 0.5}).encode()
    assert repr(read(spooled(body))) == repr(read(body))


@pytest.mark.parametrize(
    ("body", "code", "named"),
    [
        ("", "invalid_json", "EOF"),
        ('{"documents": ["a", "b', "invalid_json", "EOF"),
        ('{"documents": ["a", "\\ud83d"]}', "invalid_json", "emoji"),
        ('{"documents": ["a", "\\udc00"]}', "invalid_json", "emoji"),
        ('{"documents": ["a"], "documents": ["b"]}', "invalid_json", "twice"),
        ('{"documents": 1}', "invalid_request", "`documents`"),
        ('{"documents": [' + "1" * 5000 + "]}", "invalid_json", "digits"),
        ('{"documents": ' + "[" * 5000, "invalid_json", "nested"),
        ('{"model": ' + "[" * 5000, "invalid_json", "nested"),
        (json.dumps({"documents": ["a"] * 11}), "limit_exceeded", "LDA_MAX_DOCUMENTS_PER_REQUEST"),
        (json.dumps({"documents": [[0] * 3000]}), "limit_exceeded", "LDA_MAX_DOCUMENT_LENGTH"),
        (json.dumps({"include": [0] * 300_000}), "limit_exceeded", "250,000 values"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_are_named(spooled, body, code, named):
    with pytest.raises(LDAError) as caught:
        read(spooled(body.encode()))
    assert (caught.value.code, named in caught.value.detail) == (code, True), caught.value.detail
