import gzip

import numpy as np
import pytest

from lda_engine import (
    InvalidModelError,
    InvalidOptionsError,
    LimitExceededError,
    Limits,
    Model,
    TrainOptions,
    loads,
    train,
)
from lda_engine.text import Encoder, TextPipeline
from lda_engine.text.languages import usual_stop_words

HEADER = "#doc source pos typeindex type topic\n#alpha : 0.25 5.0E-1 \n#beta : 0.01\n"
STATE = f"""{HEADER}0 NA 0 1 café 0
0 NA 1 1 café 0
0 NA 2 0 new york 1
1 /texts/part 1 2 of 3.txt 0 2 42 1
1 /texts/part 1 2 of 3.txt 1 1 café 1
"""


def found(vocabulary, text, stemmer=None):
    """The model's words in the text, which inference and its explanation must agree on."""
    words = vocabulary.split()
    model = loads(Model.from_arrays(np.eye(len(words)), 1, words, stemmer=stemmer).to_bytes())
    spans = model.explain([text])[0].spans
    counts = np.bincount([span.topic_id for span in spans], minlength=len(words))
    np.testing.assert_allclose(model.infer([text]).gamma[0] - 1, counts, atol=1e-3)
    return {text[span.start : span.end]: words[span.topic_id] for span in spans}


@pytest.mark.parametrize(
    ("vocabulary", "text", "expected"),
    [
        ("new york new_york", "New York is new", {"New York": "new_york", "new": "new"}),
        ("new_york", "new_york, NEW-YORK; york", {"new_york": "new_york", "NEW-YORK": "new_york"}),
        ("New_York", "new york's", {"new york's": "New_York"}),
        (
            "new_york new_york_stock_exchange stock",
            "New York stock, the New York Stock Exchange",
            {"New York": "new_york", "stock": "stock", "New York Stock Exchange": "new_york_stock_exchange"},
        ),
        ("bank_america", "the Bank of America", {"Bank of America": "bank_america"}),
        ("bank_of_america bank", "Bank of America", {"Bank of America": "bank_of_america"}),
        ("new_york york", "new zzz york", {"york": "york"}),
        ("covid_19 vitamin_c", "COVID-19, vitamin C", {"COVID-19": "covid_19", "vitamin C": "vitamin_c"}),
        ("homme __init__", "l'homme init", {"l'homme": "homme"}),
    ],
)
def test_text_finds_tokens_that_underscores_join(vocabulary, text, expected):
    assert found(vocabulary, text) == expected


def test_a_phrase_does_not_span_two_documents():
    model = Model.from_arrays([[1, 1]], 1, ["new_york", "york"])
    assert model.infer(["new", "york", "new york"]).n_known.tolist() == [0, 1, 1]


def test_a_version_1_pipeline_does_not_join_tokens():
    saved = TextPipeline.for_tokens().to_dict()
    del saved["rules"]["join_tokens"]
    encoder = Encoder(TextPipeline.from_dict(saved | {"version": 1}), ["new_york", "york"])
    assert encoder.spans("New York") == [(4, 8, 1)]


@pytest.mark.parametrize(
    ("stemmer", "vocabulary", "text", "expected"),
    [
        ("porter", "compani dai gener", "Companies' day", {"Companies": "compani", "day": "dai"}),
        ("porter", "day gener", "days generally", {"days": "day", "generally": "gener"}),  # as NLTK has it
        ("english", "experi experiment", "experiment", {"experiment": "experi"}),
        ("porter", "on us", "use one on us", {"use": "us", "one": "on"}),
        ("porter", "us use exact exactli", "use exactly", {"use": "use", "exactly": "exactli"}),
        (
            "porter",
            "feder_reserv_polici",
            "Federal Reserve policies",
            {"Federal Reserve policies": "feder_reserv_polici"},
        ),
        ("de", "haus", "Die Häuser", {"Häuser": "haus"}),
    ],
)
def test_text_is_stemmed_as_the_vocabulary_was(stemmer, vocabulary, text, expected):
    assert found(vocabulary, text, stemmer) == expected


def test_stop_words_count_if_the_stems_show_that_they_were_kept():
    assert found(" ".join(sorted(usual_stop_words("en"))), "on", "english") == {"on": "on"}


def test_an_unknown_stemmer_is_refused_with_the_choices():
    with pytest.raises(InvalidOptionsError, match=r"no stemmer 'lancaster'.*german.*porter"):
        Model.from_arrays([[1]], 1, ["a"], stemmer="lancaster")


@pytest.mark.parametrize("mode", ["update", "refit"])
def test_retraining_on_text_keeps_to_the_stems(mode):
    parent = Model.from_arrays([[9, 1], [1, 9]], 0.1, ["interest_rate", "compani"], stemmer="english")
    model = train(["Interest rates", "Companies merged"] * 5, TrainOptions(mode=mode), parent=parent)
    rate = ["interest_rate"] if mode == "update" else ["interest", "rate"]
    assert set(model.vocabulary) == {"compani", "merg", *rate}


@pytest.mark.parametrize("pack", [gzip.compress, bytes, lambda state: state.replace(b"\n", b"\r\n")])
def test_a_mallet_state_gives_its_counts_and_priors(tmp_path, pack):
    (path := tmp_path / "state").write_bytes(pack(STATE.encode()))
    model = loads(Model.from_mallet(path).to_bytes())

    assert model.vocabulary == ("new york", "café", "42")
    np.testing.assert_allclose(model.beta, [np.array([0.01, 2.01, 0.01]) / 2.03, [1 / 3] * 3], rtol=1e-6)
    assert (model.alpha.tolist(), model.eta, model.shares.tolist()) == ([0.25, 0.5], 0.01, [0.4, 0.6])
    assert model.info.source == "mallet"
    with pytest.raises(LimitExceededError, match="unpacked size"):
        Model.from_mallet(path, limits=Limits(max_unpacked_bytes=100))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\xac\xed\x00\x05", "not the state.*--output-state"),
        (gzip.compress(STATE.encode(), mtime=0)[:-12], "cut short"),
        (STATE.encode()[:-1], "cut short"),
        (f"{STATE}oops\n".encode(), "no token"),
        (f"{STATE}2 NA 0 1 café 2\n".encode(), "topic without an alpha"),
        (HEADER.encode(), "no tokens"),
        (STATE.replace("0.25", "x").encode(), "not a number"),
        (STATE.encode("cp1252"), "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_mallet_state_is_refused_with_the_cause(tmp_path, content, cause):
    (path := tmp_path / "state").write_bytes(content)
    with pytest.raises(InvalidModelError, match=cause):
        Model.from_mallet(path)
