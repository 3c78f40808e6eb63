import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from lda_engine import LimitExceededError, as_document
from lda_engine.text import Encoder, TextPipeline, token_pattern
from lda_engine.text.token_pattern import TokenPattern, may_backtrack

ORDINARY = [
    r"(?u)\b\w\w+\b",
    r"(?u)\b\w+\b",
    r"(?a)\b\w+\b",
    r"\b[^\d\W]{2,}\b",
    r"[^\W\d_]+(?:['’-][^\W\d_]+)*",
    r"(?u)\b\w*[a-zA-Z]\w*\b",
    r"(?i)\b[a-zß]+|ss",
    r"(?<![\w@])[#@]?([\w.+-]+)(?!\S)",
    r"\B#\w+|\d{4}-\d\d|\S+",
    r"[^\s,;|&~\[\]]+",
    r"[]\b\\^]|\\w|\W",
    r"(?x) \w+ (?: - \w+ )*  # hyphenated",
]


@pytest.mark.parametrize("pattern", ORDINARY)
@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.text("aZsß1²٣_-'’#@.,|&~[]^\\w \n\x08\x1cé\u0301\u200d‿टीम北Ⓐ"))
@example("भारतीय क्रिकेट टीम, cafe\u0301 x² STRASSE Straße #tag a‿b 2024-01 a\x1cb")
def test_a_pattern_finds_what_it_does_in_scikit_learn(pattern, text):
    expected = re.compile(pattern)
    assert TokenPattern(pattern).tokens(text) == expected.findall(text)
    assert TokenPattern(pattern).spans(text) == [one.span(expected.groups) for one in expected.finditer(text)]


def test_a_pattern_that_backtracks_without_end_is_stopped():
    pipeline = TextPipeline.from_count_vectorizer(CountVectorizer(token_pattern=r"(?:\w|\w\w)+!x"))
    encoder, text = Encoder(pipeline, ["a!x"]), "a" * 80 + "! !x"
    with pytest.raises(LimitExceededError, match="token_pattern"):
        encoder.encode([as_document(text)])
    with pytest.raises(LimitExceededError, match="token_pattern"):
        encoder.spans(text)
    assert encoder.encode([as_document("a!x")]).n_known.tolist() == [1]


@pytest.mark.parametrize("pattern", ["(", "(a)(b)", "(?:(?:a{999}){999})?", "(?:" * 30 + "a" + "b)+" * 30])
def test_an_unusable_pattern_is_refused_before_it_is_run(pattern):
    with pytest.raises(ValueError, match="token_pattern"):
        TokenPattern(pattern)


def test_short_texts_share_one_limit(monkeypatch):
    monkeypatch.setattr(token_pattern, "_SECONDS", 0.2)
    pipeline = TextPipeline.from_count_vectorizer(CountVectorizer(token_pattern=r"(?:\w|\w\w)+!x"))
    encoder, slow = Encoder(pipeline, ["a!x"]), as_document("a" * 18 + "! !x")
    assert encoder.encode([slow]).n_tokens.tolist() == [0]
    with pytest.raises(LimitExceededError, match="token_pattern"):
        encoder.encode([slow] * 2000)
    assert encoder.encode([as_document("a!x")] * 2000).n_known.sum() == 2000


def test_only_a_plain_run_of_characters_is_trusted():
    assert not any(map(may_backtrack, [r"(?u)\b\w\w+\b", r"\b[a-zA-Z]{3,}\b", r"[^\W\d_]+", r"\S+"]))
    assert all(map(may_backtrack, [r"\w+x", r"[a-z]+\b", r"\w*\w*\d+", r"(?:\w|\w\w)+", r"[]a]+[b]+"]))
