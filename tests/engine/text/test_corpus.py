import re
import tracemalloc
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from lda_engine import (
    EmptyVocabularyError,
    InvalidDocumentError,
    InvalidOptionsError,
    LimitExceededError,
    TextOptions,
    as_document,
)
from lda_engine.corpus import build_corpus
from lda_engine.corpus.collocations import PairCounter
from lda_engine.corpus.storage import DiskShards
from lda_engine.counts import Counts
from lda_engine.text import Encoder
from tests.support.text import terms_of


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("corpora")

    def build(documents, *, parent=None, **options):
        extend = parent and (parent.pipeline, parent.vocabulary)
        return build_corpus(iter(documents), TextOptions(**options), scratch=scratch, extend=extend)

    return build


def dense(corpus):
    return Counts.concatenate(corpus.shards).to_sparse(len(corpus.vocabulary)).toarray()


def zipf_texts(n_documents, length=20, n_words=2000):
    rng = np.random.default_rng(0)
    words = np.array([f"w{number}" for number in range(n_words)])
    return [" ".join(row) for row in words[rng.zipf(1.2, (n_documents, length)) % n_words].tolist()]


@pytest.mark.parametrize("filters", [{"min_df": 3, "max_df": 0.5}, {"min_df": 0.015, "max_df": 40}])
def test_counts_equal_scikit_learns(build, filters):
    texts = zipf_texts(300)
    corpus, vectorizer = build(texts, **filters), CountVectorizer(**filters)
    expected = vectorizer.fit_transform(texts).toarray()
    assert corpus.vocabulary == vectorizer.get_feature_names_out().tolist()
    np.testing.assert_array_equal(dense(corpus), expected)
    np.testing.assert_array_equal(corpus.term_frequency, expected.sum(axis=0))
    np.testing.assert_array_equal(corpus.document_frequency, (expected > 0).sum(axis=0))
    assert (corpus.n_documents, corpus.n_tokens) == (300, 6000)


WORDS = st.sampled_from(
    ["wall street", "Wall Street", "runs", "running", "the", "Straße", "北京", "7", ",", "x1"]
)
DOCUMENTS = (
    st.lists(WORDS).map(" ".join)
    | st.lists(WORDS)
    | st.dictionaries(WORDS, st.integers(0, 5)).map(lambda counts: {"counts": counts})
)


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(st.lists(DOCUMENTS, max_size=8), st.booleans(), st.booleans())
def test_serving_counts_as_training_did(build, documents, stem, phrases):
    documents = ["first text", *documents]
    corpus = build(documents, stem=stem, phrases=phrases)
    encoded = Encoder(corpus.pipeline, corpus.vocabulary).encode([*map(as_document, documents)])
    np.testing.assert_array_equal(encoded.counts.to_sparse(len(corpus.vocabulary)).toarray(), dense(corpus))
    assert encoded.n_tokens.sum() == corpus.n_tokens


@pytest.mark.parametrize(
    ("n_documents", "length", "min_df", "max_df"),
    [(9, 4, 1, 1.0), (100, 4, 2, 0.95), (10_000, 4, 2, 0.95), (10_000, 50, 5, 0.95)],
)
def test_default_filters_follow_the_size_of_the_corpus(build, n_documents, length, min_df, max_df):
    texts = [f"regards {text}" for text in zipf_texts(n_documents, length, n_words=50_000)]
    corpus = build(texts)
    assert (corpus.options.min_df, corpus.options.max_df) == (min_df, max_df)
    assert corpus.document_frequency.min() == min_df
    assert ("regards" in corpus.vocabulary) == (max_df == 1)
    assert corpus.pipeline.options.min_df is None


def test_default_filters_never_empty_the_vocabulary(build):
    assert build(["equal words"] * 200).vocabulary == ["equal", "words"]
    assert len(build(f"unique{number}" for number in range(200)).vocabulary) == 200


@pytest.mark.parametrize("one", [1, 1.0], ids=repr)
def test_one_is_all_documents_for_max_df_and_one_document_for_min_df(build, one):
    assert build(["aa bb", "aa"], max_df=one).vocabulary == ["aa", "bb"]
    assert build(["aa bb", "aa"], min_df=one).vocabulary == ["aa", "bb"]


def test_shares_are_exact(build):
    assert build(["aa bb"] * 7 + ["aa"] * 93, min_df=0.07, max_df=0.07).vocabulary == ["bb"]


def test_max_features_keeps_the_most_frequent_and_the_kept(build):
    texts = ["cc cc cc bb bb aa", "cc dd"]
    assert build(texts, max_features=2).vocabulary == ["bb", "cc"]
    assert build(texts, max_features=2, min_df=2, keep_words=["DD", "absent"]).vocabulary == ["cc", "dd"]


def test_tokens_and_counts_are_filtered_only_on_request(build):
    documents = [["The", "AAPL", "7"]] * 199 + [{"counts": {"The": 3, "rare": 2}}]
    corpus = build(documents, stem=True)
    assert corpus.vocabulary == ["7", "AAPL", "The", "rare"]
    assert corpus.term_frequency.tolist() == [199, 199, 202, 2]
    assert (corpus.options.min_df, corpus.options.max_df, corpus.options.max_features) == (1, 1, None)
    assert [notice.code for notice in corpus.notices] == ["text_options_unused"]
    assert Encoder(corpus.pipeline, corpus.vocabulary).spans("AAPL rose") == [(0, 4, 1)]
    assert build(documents, min_df=2).vocabulary == ["7", "AAPL", "The"]


def test_text_finds_the_tokens_of_a_mixed_corpus(build):
    corpus = build([["AAPL"], "Shares rose"])
    assert Encoder(corpus.pipeline, corpus.vocabulary).word_ids("AAPL rose") == [0, 1]


@pytest.mark.parametrize(
    ("documents", "options", "cause"),
    [
        ([], {}, "no documents"),
        (["", "?! <p>", []], {}, "hold no words"),
        (["the and 12"], {}, r"text\.stop_list"),
        (["aa", "bb"], {"min_df": 2}, r"^`text\.min_df` = 2 .* more than 1 of 2"),
        (["aa", "aa"], {"max_df": 0.5}, r"^`text\.max_df` = 0\.5 .* 2 of 2"),
        (["aa bb", "aa"], {"min_df": 2, "max_df": 0.5}, r"^`text\.min_df.*text\.max_df"),
    ],
)
def test_an_empty_vocabulary_names_its_cause(build, documents, options, cause):
    with pytest.raises(EmptyVocabularyError, match=cause):
        build(documents, **options)


def test_a_bad_document_is_named(build):
    with pytest.raises(InvalidDocumentError, match=r"documents\[1\]"):
        build(["fine", {"counts": {"a": -1}}])


def test_empty_documents_keep_their_rows(build):
    corpus = build(["", "aa", "the", "aa"])
    assert dense(corpus).tolist() == [[0], [1], [0], [1]]
    assert corpus.notices[0].detail.startswith("2 of 4 documents")


@pytest.mark.parametrize("phrases", [False, True])
def test_the_warning_tells_blank_documents_from_filtered_ones(build, phrases):
    def causes(*documents):
        (notice,) = build(["aa bb", "aa bb", *documents], min_df=2, phrases=phrases).notices
        assert notice.code == "empty_documents"
        return re.findall(r"\. (Blank|Only stop|Only words)[^:]*: (\d+)", notice.detail)

    assert causes("", " \n", []) == [("Blank", "3")]
    assert causes("the 404", "?!") == [("Only stop", "2")]
    assert causes("", "the", "https://example.com", "rare") == [
        ("Blank", "1"),
        ("Only stop", "2"),
        ("Only words", "1"),
    ]


def test_a_files_name_in_place_of_its_words_is_noticed(build):
    (notice,) = build(["aa bb"], stop_words=["stop.txt"]).notices
    assert "`text.stop_words` holds only 'stop.txt'" in notice.detail
    assert build(["aa bb"], stop_words=["node.js"], keep_words=["robots.txt", "c++"]).notices == []


def test_a_token_past_the_limit_cannot_enter_a_vocabulary(build):
    assert len(build([["x" * 1000]]).vocabulary) == 1
    for document in (["x" * 1001], {"counts": {"x" * 1001: 2}}):
        with pytest.raises(LimitExceededError, match="1,001 characters, past the limit of 1,000"):
            build([["fine"], document])


def test_terms_are_shown_in_their_most_frequent_spelling(build):
    corpus = build(["The company's Companies, companies", "Straße"], stem=True)
    assert [corpus.pipeline.display(term) for term in corpus.vocabulary] == ["companies", "straße"]


def test_phrases_are_learned_shown_and_applied(build):
    texts = zipf_texts(200, n_words=50)
    texts[:60] = [f"{text} United States {text[::-1]}. Red. Green" for text in texts[:60]]
    texts += ["state units"] + ["unit. State"] * 70
    corpus = build(texts, phrases=True, stem=True)
    shown = [corpus.pipeline.display(term) for term in corpus.vocabulary]
    assert [word for word in shown if " " in word and not any(map(str.isdigit, word))] == ["united states"]
    assert terms_of(corpus.pipeline, "the United States") == ["unit state"]
    assert build(zipf_texts(500), phrases=True).pipeline.phrases == ()


def test_an_update_appends_new_words(build):
    old = build(["regards cars engines", "regards cars wheels"], stem=True, max_df=0.9, max_features=2)
    new = build(["regards orbit launches engine", "regards orbit launches"], parent=old, max_features=4)
    assert old.vocabulary == ["engin", "wheel"]
    assert [new.pipeline.display(term) for term in new.vocabulary] == [
        "engines",
        "wheels",
        "launches",
        "orbit",
    ]
    assert dense(new).tolist() == [[1, 0, 1, 1], [0, 0, 1, 1]]
    assert new.term_frequency.tolist() == [1, 0, 2, 2]


def test_an_update_grows_a_vocabulary_that_is_at_max_features(build):
    old = build(["aa aa bb"], max_features=1)
    assert build(["cc cc dd"], parent=old).vocabulary == ["aa", "cc"]


def test_an_update_keeps_the_pipeline(build):
    old = build(["wall street"] * 3 + ["aa", "bb", "cc"], phrases=True, min_df=2)
    assert dense(build(["Wall Street news"], parent=old)).tolist() == [[1]]
    with pytest.raises(InvalidOptionsError, match=r"text\.language"):
        build(["neu"], parent=old, language="de")
    with pytest.raises(EmptyVocabularyError, match=r"text\.min_df"):
        build(["news"], parent=old)
    assert build(["AAPL Rose"], parent=build([["AAPL"]])).vocabulary == ["AAPL", "rose"]


def test_shards_close_at_their_size_whatever_the_batches(tmp_path):
    matrix = np.random.default_rng(0).poisson(0.3, (100, 10))
    counts = Counts.from_sparse(matrix)
    shards = DiskShards([counts.rows(0, 3), counts.rows(3, 90), counts.rows(90, 100)], tmp_path, entries=40)
    assert all(shard.indptr[-2] < 40 <= shard.indptr[-1] for shard in shards[:-1])
    np.testing.assert_array_equal(Counts.concatenate(shards).to_sparse(10).toarray(), matrix)


def test_pair_counter_keeps_frequent_keys_within_its_capacity():
    keys = np.random.default_rng(0).zipf(1.3, 20_000)
    counter = PairCounter(capacity=200)
    for part in np.split(keys, 100):
        counter.add(part)
    totals = dict(zip(*counter.totals(), strict=True))
    assert len(totals) <= 200
    assert all(totals[key] == n for key, n in Counter(keys).most_common(5))


def test_memory_does_not_grow_with_the_documents(build, monkeypatch):
    monkeypatch.setattr("lda_engine.corpus.builder.SHARD_ENTRIES", 20_000)
    monkeypatch.setattr("lda_engine.corpus.builder._BATCH_CHARACTERS", 100_000)
    monkeypatch.setattr("lda_engine.corpus.survey._SAMPLE_SIZE", 100_000)
    texts = zipf_texts(500, length=100)
    build(texts)

    def peak(n_documents):
        tracemalloc.start()
        try:
            build(islice((text for _ in range(100) for text in texts), n_documents))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(20_000) < 1.2 * peak(2_000)
