"""Categories, confidence and evaluation, on a model whose every word belongs to one topic."""

import pickle
from dataclasses import FrozenInstanceError, asdict, replace

import numpy as np
import pytest

from lda_engine import (
    InvalidDocumentError,
    InvalidOptionsError,
    LimitExceededError,
    Limits,
    Model,
    align,
    loads,
)

WORDS = ["card", "pin", "loan", "roast"]
PLAIN = Model.from_arrays(np.eye(4), 0.01, WORDS)
CARD, PIN, LOAN, ROAST = PLAIN.topic_keys
SORTED = PLAIN.with_categories({CARD: "Cards", PIN: "Cards", LOAN: "Loans", "t-of-another": "Other"})


def test_a_category_is_the_sum_of_its_topics_and_may_differ_from_the_likeliest_topics():
    result = SORTED.infer(["card card pin pin loan loan loan"])[0]

    assert (result.topic_key, result.category) == (LOAN, "Cards")
    assert result.category_probability == pytest.approx(result.theta[:2].sum())
    assert [topic.category for topic in SORTED.topics()] == ["Cards", "Cards", "Loans", None]


def test_topics_without_a_category_compete_one_by_one():
    model = PLAIN.with_categories({LOAN: "Loans"})
    inference = model.infer(["loan loan card pin roast", "loan roast roast", "zzz"])

    assert inference.category == ["Loans", None, None]
    assert [result.category_probability for result in inference] == [pytest.approx(0.4, abs=0.01), None, None]
    np.testing.assert_allclose(inference.confidence, [0.4, 2 / 3, 0], atol=0.01)
    assert model.infer([]).category == []


def test_a_result_is_a_frozen_record_that_keeps_its_category():
    plain, result = PLAIN.infer(["card"])[0], SORTED.infer(["card"])[0]

    assert (plain.category, plain.category_probability, plain.confidence) == (None, None, plain.probability)
    assert asdict(result)["category"] == replace(result, id="a").category == "Cards"
    assert pickle.loads(pickle.dumps(result)) == result
    with pytest.raises(FrozenInstanceError):
        result.category = "Loans"


def test_the_top_categories_are_ranked_by_their_sums():
    inference = SORTED.infer(["loan loan loan card pin roast", "zzz"])
    (first, second), unknown = inference.top_categories(5)

    assert first == {"category": "Loans", "probability": inference[0].category_probability}
    assert second == {"category": "Cards", "probability": pytest.approx(1 / 3, abs=0.01)}
    assert unknown == []


def test_only_min_confidence_makes_an_answer_uncertain():
    texts = ["card card", "card zzz yyy xxx", "zzz"]
    inference = PLAIN.infer(texts, min_confidence=0.5)

    np.testing.assert_allclose(inference.confidence, [*inference.probability[:2] * [1, 0.25], 0])
    assert (
        inference.status == [result.status for result in inference] == ["ok", "uncertain", "no_known_words"]
    )
    assert inference[1].topic_key == CARD
    assert PLAIN.infer(texts, include=["confidence"]).status == ["ok", "ok", "no_known_words"]


@pytest.mark.parametrize("options", [{"min_confidence": 50}, {"min_confidence": np.nan}, {"include": ["x"]}])
def test_a_bad_option_is_named(options):
    with pytest.raises(InvalidOptionsError, match=f"`{next(iter(options))}` is"):
        PLAIN.infer(["card"], **options)


def test_categories_are_saved_and_checked():
    assert loads(SORTED.to_bytes()).categories == {CARD: "Cards", PIN: "Cards", LOAN: "Loans"}
    with pytest.raises(InvalidOptionsError, match="A category is not valid"):
        PLAIN.with_categories({CARD: " "})


def test_a_models_own_category_wins_over_its_parents_which_is_else_carried():
    model = Model.from_arrays(np.eye(4), 0.01, ["rocket", "loan", "pin", "card"])
    rocket, _, pin, _ = model.topic_keys
    parent = SORTED.with_categories({**SORTED.categories, ROAST: "Food"})

    aligned = align(model.with_categories({rocket: "Space", pin: "Security"}), parent)

    assert aligned.categories == {CARD: "Cards", PIN: "Security", LOAN: "Loans", rocket: "Space"}
    assert [topic.category for topic in aligned.changes.gone] == ["Food"]


def test_a_model_made_under_raised_limits_unpickles():
    model = Model.from_arrays(np.ones((2001, 1)), 1, ["word"], limits=Limits(max_topics=2001))
    assert pickle.loads(pickle.dumps(model)).topic_keys == model.topic_keys


KNOWN = [
    {"text": "card", "category": "Cards"},
    {"text": "card card pin pin loan loan loan", "category": "Loans"},
    {"text": "pin zzz", "category": "Cards"},
    {"text": "loan", "category": "Loans"},
    {"text": "zzz", "category": "Fees"},
    "roast",
]


def rows(records):
    return [tuple(dict(record).values()) for record in records]


def test_evaluation_counts_what_infer_would_answer():
    found = SORTED.evaluate(KNOWN)

    assert (found.n_documents, found.n_skipped, found.accuracy) == (5, 1, 0.6)
    assert rows(found.categories) == [("Cards", 2 / 3, 1, 2), ("Fees", None, 0, 1), ("Loans", 1, 0.5, 2)]
    assert rows(found.confusions) == [("Fees", None, 1), ("Loans", "Cards", 1)]
    assert rows(found.thresholds[i] for i in (0, 10, 12)) == [
        (0, 0.8, 0.75),
        (0.5, 0.6, 2 / 3),
        (0.6, 0.4, 1),
    ]
    assert found.suggested_categories is None
    assert [(one.code, "'Fees'" in one.detail) for one in found.warnings] == [
        ("categories_without_topic", True)
    ]


def test_an_answer_is_right_if_it_is_one_of_a_documents_categories_however_spelled():
    known = [("card", ["Fees", "CARDS", "cards", " "]), ("loan", "loans"), ("pin", ["fees", "Loans"])]
    documents = [{"text": text, "category": category} for text, category in known]
    found = SORTED.evaluate(documents)

    assert (found.n_documents, found.accuracy) == (3, 2 / 3)
    assert rows(found.categories) == [("Cards", 0.5, 1, 1), ("Fees", None, 0, 2), ("Loans", 1, 0.5, 2)]
    assert rows(found.confusions) == [("Fees", "Cards", 1), ("Loans", "Cards", 1)]
    assert PLAIN.evaluate(documents * 10).accuracy == 1


def test_suggestions_are_scored_as_if_adopted_from_one_reading_of_many_batches():
    found = PLAIN.evaluate(iter(KNOWN * 500))

    assert [one.category for one in found.suggested_categories] == ["Cards", "Cards", "Loans", None]
    assert [one.n_documents for one in found.suggested_categories] == [500, 500, 1000, 0]
    assert (found.n_documents, found.n_skipped) == (2500, 500)
    assert (found.accuracy, found.thresholds) == (0.6, SORTED.evaluate(KNOWN).thresholds)
    assert PLAIN.evaluate(KNOWN[4:]).accuracy == 0


def test_suggestions_get_no_credit_for_categories_that_are_noise():
    words, rng = [f"w{n}" for n in range(100)], np.random.default_rng(0)
    documents = [{"text": word, "category": f"c{rng.integers(10)}"} for word in words * 3]
    model = Model.from_arrays(np.eye(100), 0.01, words)
    found = model.evaluate(documents)
    adopted = model.with_categories({each.topic_key: each.category for each in found.suggested_categories})

    assert found.accuracy < 0.17 < 0.35 < adopted.evaluate(documents).accuracy


@pytest.mark.parametrize("model", [PLAIN, SORTED])
def test_evaluation_needs_some_categories_but_not_one_a_document(model):
    with pytest.raises(InvalidDocumentError, match="None of the 2 documents has a category"):
        model.evaluate(["card", {"text": "pin", "category": " "}])
    with pytest.raises(LimitExceededError, match="number of categories"):
        model.evaluate(KNOWN, limits=Limits(max_topics=2))
