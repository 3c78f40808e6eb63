"""The kernels against their plain counterparts: ICU, a dict and a Counter."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lda_engine.text.breaking import Compounds, break_words, normalise
from lda_engine.text.encoder import count
from lda_engine.text.phrases import DROPPED
from lda_engine.text.scanning import code_points, scan
from lda_engine.text.word_table import WordTable, pack, unpack

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)


def assert_agrees_with_icu(texts, *, lower=True, names=True):
    """Returns the texts that the scanner took on."""
    words, ends, left_out = scan(*code_points(texts), lower=lower, names=names)
    left_out = set(left_out)
    for at, (text, start, end) in enumerate(zip(texts, [0, *ends], ends, strict=False)):
        expected = [] if at in left_out else break_words(normalise(text), Compounds(), names=names)
        assert unpack(words[start:end]) == [word.lower() if lower else word for word, _ in expected], text
    return [text for at, text in enumerate(texts) if at not in left_out]


def test_every_short_arrangement_of_character_classes():
    texts = ["".join(each) for size in range(5) for each in product("aZ1_.',;:- \n@\u00ad", repeat=size)]
    assert assert_agrees_with_icu(texts) == texts


@pytest.mark.parametrize("names", [True, False])
def test_every_short_arrangement_around_a_name(names):
    pieces = ["C", "é", "1", "_", "#", "+", "++", ".", "NeT", "'", " ", "\u00ad"]
    texts = ["".join(each) for each in product(pieces, repeat=4)]
    assert assert_agrees_with_icu(texts, names=names) == texts


@pytest.mark.parametrize("lower", [True, False])
def test_every_character_that_the_scanner_accepts(lower):
    characters = [chr(code) for code in range(0x20100) if not 0xD800 <= code <= 0xDFFF]
    left_out = set(scan(*code_points(characters), lower=lower, names=True)[2])
    accepted = [character for at, character in enumerate(characters) if at not in left_out]
    assert set("éßñøżğőệжω’“—…€©\u00a0🙂") | set(map(chr, range(128))) < set(accepted)
    texts = [f"{c} a{c}b 1{c}2 {c}{c}.a _{c}, 1,{c} a'{c}" for c in accepted]
    assert assert_agrees_with_icu(texts, lower=lower) == texts


@seeded
@given(st.lists(st.text(st.characters(max_codepoint=127)), min_size=1, max_size=4))
def test_ascii(texts):
    assert assert_agrees_with_icu(texts) == texts


@seeded
@given(st.lists(st.text("aB1.'’,_ -éİßΣσжế\u0301\u00ad\u200d\ufe0f…™🙂語#+"), min_size=1, max_size=4))
def test_mixed_scripts(texts):
    assert_agrees_with_icu(texts)


WORDS = st.lists(st.text("ab\0é語", max_size=3) | st.text("a", max_size=26).map(lambda word: word + "b"))


@seeded
@given(st.lists(WORDS, max_size=4), WORDS)
def test_word_table_numbers_words_like_a_dict(additions, queries):
    table, numbers = WordTable(), {}
    for words in additions:
        assert table.add(pack(words)).tolist() == [numbers.setdefault(word, len(numbers)) for word in words]
    assert table.words(0, len(table)) == list(numbers)
    packed = pack(queries)
    found, missing = table.find(packed, np.array([len(packed)]))
    assert unpack(missing) == [word for word in queries if word not in numbers]
    assert [[*numbers, *unpack(missing)][number] for number in found] == queries


@seeded
@given(
    st.lists(st.lists(st.tuples(st.integers(DROPPED, 70) | st.integers(4000, 9100), st.integers(1, 9)))),
    st.sampled_from([1, 64, 4096, 9000]),
)
def test_count_is_a_sorted_counter(documents, n_words):
    pairs = np.array([pair for document in documents for pair in document]).reshape(-1, 2)
    ends = np.cumsum([len(document) for document in documents], dtype=np.int64)
    counts, n_tokens, n_known, _ = count(
        pairs[:, 0].astype(np.int32), pairs[:, 1].astype(np.float32), ends, n_words
    )
    assert counts.n_documents == len(documents)
    for at, document in enumerate(documents):
        tokens = [word for word, weight in document for _ in range(weight) if word != DROPPED]
        known = Counter(word for word in tokens if word < n_words)
        row = counts.rows(at, at + 1)
        assert list(zip(row.indices, row.data, strict=True)) == sorted(known.items())
        assert (n_tokens[at], n_known[at]) == (len(tokens), known.total())
