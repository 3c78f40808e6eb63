import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from lda_engine import InvalidModelError, TextOptions, as_document
from lda_engine.text import Encoder, TextPipeline
from lda_engine.text.encoder import _BATCH_CHARACTERS
from tests.support.text import terms_of

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)

VOCABULARY = ["wall street", "street", "run", "running", "café", "c++", "北京", "strasse", "u.s"]
PIECES = [
    *["Wall", "wall", "Street", "street's", "running", "runs", "the", "zebra", "x", "42", "Café"],
    *["cafe\u0301", "Straße", "c++", "U.S.", "北京", "टीम"],
    *[
        "<b>",
        "&eacute;",
        "a@b.org",
        "http://",
        "\u00ad",
        "\\n",
        "c#",
        ".NET",
        "dont",
        "\0",
        "🙂",
        *"    .,-'’_\n",
    ],
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=25).map("".join)
OPTIONS = st.sampled_from(
    [
        TextOptions(),
        TextOptions(stem=True, keep_numbers=True),
        TextOptions(keep_words=["c++"], stop_list="none"),
    ]
)


@cache
def parts(options):
    pipeline = replace(TextPipeline.for_text(options), phrases=(("wall", "street"), ("street", "zebra")))
    return pipeline, Encoder(pipeline, VOCABULARY)


def bags(encoder, vocabulary, documents):
    counts = encoder.encode([as_document(document) for document in documents]).counts
    rows = (counts.rows(at, at + 1) for at in range(counts.n_documents))
    return [{vocabulary[word]: n for word, n in zip(row.indices, row.data, strict=True)} for row in rows]


@seeded
@given(st.lists(TEXTS, max_size=4), OPTIONS)
def test_counts_are_those_of_the_plain_way(texts, options):
    pipeline, encoder = parts(options)
    tokens = [terms_of(pipeline, text) for text in texts]
    known = [Counter(token for token in each if token in VOCABULARY) for each in tokens]
    encoded = encoder.encode([as_document(text) for text in texts])
    assert bags(encoder, VOCABULARY, texts) == known
    assert encoded.n_tokens.tolist() == [len(each) for each in tokens]
    assert encoded.n_known.tolist() == [each.total() for each in known]


@seeded
@given(TEXTS, OPTIONS)
def test_spans_are_the_known_tokens_in_order(text, options):
    pipeline, encoder = parts(options)
    spans = encoder.spans(text)
    assert [VOCABULARY[word] for _, _, word in spans] == [
        t for t in terms_of(pipeline, text) if t in VOCABULARY
    ]
    bounds = [0, *(bound for start, end, _ in spans for bound in (start, end)), len(text)]
    assert bounds == sorted(bounds)


def test_spans_point_into_the_original_text():
    text = "🙂 ﬁ <i>Caf&eacute;</i> on Wall  Street, cafe\u0301 在北京 STRASSE"
    spans = parts(TextOptions())[1].spans(text)
    assert [text[start:end] for start, end, _ in spans] == [
        "Caf&eacute;", "Wall  Street", "cafe\u0301", "北京", "STRASSE",
    ]  # fmt: skip


def test_a_phrase_spans_no_punctuation_stop_word_or_document():
    texts = ["wall-street", "wall. Street", "wall of street", "wall", "street"]
    street = {"street": 1}
    assert bags(parts(TextOptions())[1], VOCABULARY, texts) == [
        {"wall street": 1},
        street,
        street,
        {},
        street,
    ]


def test_of_overlapping_phrases_the_stronger_is_joined():
    pipeline = replace(TextPipeline.for_text(), phrases=(("wall", "street"), ("big", "wall")))
    assert terms_of(pipeline, "big wall street, big wall") == ["big", "wall street", "big wall"]


def test_tokens_and_counts_are_taken_as_they_are():
    encoder = parts(TextOptions(stem=True))[1]
    documents = [
        ["running", "Street", "the"],
        "running",
        {"counts": {"run": 1_000_000, "zzz": 2}},
        [],
        ["run"],
    ]
    assert bags(encoder, VOCABULARY, documents) == [
        {"running": 1},
        {"run": 1},
        {"run": 1_000_000},
        {},
        {"run": 1},
    ]
    assert encoder.encode([*map(as_document, documents)]).n_tokens.tolist() == [3, 1, 1_000_002, 0, 1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("AAPL rose", {"AAPL": 1, "rose": 1}),
        ("aapl's Rose", {"AAPL": 1, "rose": 1}),
        ("aapl, unknown 99", {"AAPL": 1}),
        ("Apple apple APPLE", {"Apple": 1, "apple": 2}),
        ("IT is it. The 10", {"IT": 1, "the": 1, "10": 1}),
        ("New York, C++ and 人工智能", {"new york": 1, "c++": 1, "人工智能": 1}),
    ],
)
def test_a_model_of_tokens_understands_text(text, expected):
    vocabulary = ["AAPL", "rose", "Apple", "apple", "IT", "the", "10", "new york", "c++", "人工智能", " "]
    assert bags(Encoder(TextPipeline.for_tokens(), vocabulary), vocabulary, [text]) == [expected]


@seeded
@given(TEXTS)
def test_a_model_of_tokens_counts_what_it_colours(text):
    vocabulary = ["WALL", "Street", "street", "Zebra", "42", "Café", "the"]
    encoder = Encoder(TextPipeline.for_tokens(), vocabulary)
    assert bags(encoder, vocabulary, [text]) == [
        Counter(vocabulary[word] for _, _, word in encoder.spans(text))
    ]


def test_word_ids_take_stored_shown_and_inflected_words():
    pipeline = replace(TextPipeline.for_text(TextOptions(stem=True)), display_words={"compani": "companies"})
    encoder = Encoder(pipeline, ["share", "compani"])
    words = ["compani", "companies", "Company", "company shares", "zebra"]
    assert [encoder.word_ids(word) for word in words] == [[1], [1], [1], [1, 0], []]


def test_batches_and_threads_change_nothing():
    rng = np.random.default_rng(0)
    texts = [" ".join(PIECES[at] for at in rng.integers(len(PIECES), size=80)) for _ in range(500)]
    encoder = Encoder(parts(TextOptions(stem=True))[0], VOCABULARY)
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda text: bags(encoder, VOCABULARY, [text])[0], texts))
    assert bags(encoder, VOCABULARY, texts) == alone
    assert all(alone)
    documents = [as_document(text) for text in texts * 8]
    assert sum(map(len, texts * 8)) > 3 * _BATCH_CHARACTERS
    one, many = encoder.encode(documents), encoder.encode(documents, n_threads=4)
    np.testing.assert_equal([*many.counts, many.n_tokens], [*one.counts, one.n_tokens])


SAMPLES = [
    "The Café's e-mail: Bob@example.com, 42 times!",
    "the the cafe CAFÉ isn't <b>open</b>",
    "",
    "a 北京 टीम",
]


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"lowercase": False, "binary": True},
        {"strip_accents": "unicode", "stop_words": "english"},
        {"strip_accents": "ascii", "stop_words": ["the"], "ngram_range": (1, 3)},
        {"token_pattern": r"\b([a-z])[a-z]+", "ngram_range": (2, 2)},
        {"token_pattern": r"\S+", "max_features": 5},
        {"analyzer": "char_wb", "ngram_range": (2, 3)},
    ],
)
def test_counts_equal_those_of_a_count_vectorizer(parameters):
    vectorizer = CountVectorizer(**parameters).fit(SAMPLES[:2])
    saved = json.loads(json.dumps(TextPipeline.from_count_vectorizer(vectorizer).to_dict()))
    vocabulary = vectorizer.get_feature_names_out().tolist()
    encoded = Encoder(TextPipeline.from_dict(saved), vocabulary).encode([*map(as_document, SAMPLES)])
    expected = vectorizer.transform(SAMPLES).toarray()
    np.testing.assert_array_equal(encoded.counts.to_sparse(len(vocabulary)).toarray(), expected)
    np.testing.assert_array_equal(encoded.n_known, expected.sum(axis=1))


def test_spans_of_a_count_vectorizer():
    pipeline = TextPipeline.from_count_vectorizer(CountVectorizer(strip_accents="ascii"))
    assert Encoder(pipeline, ["open", "cafe"]).spans("A CAFÉ is open") == [(2, 6, 1), (10, 14, 0)]


@pytest.mark.parametrize(
    ("vectorizer", "name"),
    [
        *((CountVectorizer(**{name: str.lower}), name) for name in ("analyzer", "preprocessor", "tokenizer")),
        (CountVectorizer(strip_accents=str.lower), "strip_accents"),
        (CountVectorizer(token_pattern="(a)(b)"), "token_pattern"),
        (TfidfVectorizer(), "TfidfVectorizer"),
    ],
)
def test_a_vectorizer_that_cannot_be_saved_is_refused_by_name(vectorizer, name):
    with pytest.raises(InvalidModelError, match=name):
        TextPipeline.from_count_vectorizer(vectorizer)


def test_a_mask_is_no_token_at_inference_either():
    encoded = Encoder(TextPipeline.for_text(), ["card"]).encode([as_document("XXXX card xx zzz")])
    assert (encoded.n_tokens.tolist(), encoded.n_known.tolist()) == ([2], [1])
