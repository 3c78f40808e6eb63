"""What `evaluate` finds in documents that need no category."""

import pytest

from lda_engine import InvalidDocumentError, InvalidOptionsError, TrainOptions, train
from lda_engine.model import traffic
from tests.support.api import model_of, texts_on
from tests.support.tickets import THEMES, tickets

_OLD, _BOTH = ("billing", "shipping", "login"), ["new_subjects", "worth_labelling"]
_TEXTS = tickets(*_OLD, each=200)
SEEN, USUAL, NEW = _TEXTS[:300], _TEXTS[300:], tickets("hardware", each=150)


@pytest.fixture(scope="module")
def taught():
    return train([{"text": text, "category": _OLD[at % 3]} for at, text in enumerate(SEEN)], n_threads=1)


@pytest.mark.parametrize("n_new", [10, 150])
def test_a_new_subject_is_found_whatever_its_share(taught, n_new):
    for model in taught, train(SEEN, TrainOptions(n_topics=3)):
        found = model.evaluate([*USUAL, "", *NEW[:n_new]], include=["new_subjects"])

        (subject,) = found.new_subjects
        assert min(subject.positions) >= 301
        assert len({*subject.positions}) >= 0.9 * n_new
        assert subject.texts == [NEW[at - 301] for at in subject.positions]
        assert {*subject.words} < {*THEMES["hardware"].split()}
        assert (found.accuracy, found.suggested_categories, found.worth_labelling) == (None, None, None)


def test_an_import_finds_one_too():
    texts = [*texts_on("baking", "law"), *texts_on("space")[:10]]
    (subject,) = model_of("baking", "law").evaluate(texts, include=["new_subjects"]).new_subjects
    assert sorted(subject.positions) == [*range(80, 90)]


@pytest.mark.parametrize(
    "texts", [USUAL, USUAL[::3] + USUAL[:30], USUAL[:1], USUAL[:6], ["", "?"] * 5], ids=range(5)
)
def test_usual_traffic_has_none_even_if_one_category_swells(taught, texts):
    assert taught.evaluate(texts, include=_BOTH).new_subjects == []


def test_doubtful_documents_are_worth_labelling_once(taught):
    known = {"text": NEW[0], "category": "hardware"}
    found = taught.evaluate([*USUAL, known, "", *NEW[1:9] * 2], include=["worth_labelling"])

    assert found.worth_labelling_texts[0] in NEW[1:9]
    assert len({*found.worth_labelling_texts}) == len(found.worth_labelling) == 200
    assert {300, 301}.isdisjoint(found.worth_labelling)


def test_before_any_label_typical_documents_of_every_subject_are_worth_labelling():
    model = train(SEEN, TrainOptions(categories=[*_OLD]))
    found = model.evaluate([*USUAL, NEW[0]], include=["worth_labelling"])
    assert {at % 3 for at in found.worth_labelling[:3]} == {0, 1, 2}
    assert len(USUAL) not in found.worth_labelling[:3]


def test_a_large_file_is_sampled_and_keeps_its_positions(taught, monkeypatch):
    monkeypatch.setattr(traffic, "SEARCHED", (200, 10**6))
    found = taught.evaluate([*USUAL, *NEW[:30]], include=_BOTH)

    assert [warning.code for warning in found.warnings] == ["sampled"]
    assert min(found.new_subjects[0].positions) >= 300


def test_a_comparison_counts_moves_but_not_new_names(taught):
    swapped = {key: name.replace("login", "shipping") for key, name in taught.categories.items()}
    other = taught.with_categories(swapped).with_renamed_categories({"billing": "Money"})
    documents = [*({"text": text, "category": _OLD[at]} for at, text in enumerate(USUAL[:3])), USUAL[3]]

    assert taught.evaluate(documents, compare=other).comparison.model_dump() == {
        "agreement": 0.75,
        "accuracy": 2 / 3,
        "moves": [{"before": "shipping", "after": "login", "count": 1}],
    }
    by_topic = taught.evaluate(USUAL, compare=taught.with_categories({})).comparison
    assert (by_topic.agreement, by_topic.accuracy, by_topic.moves) == (1, None, [])


def test_what_cannot_be_searched_is_refused(taught):
    with pytest.raises(InvalidOptionsError, match="new_subjects"):
        taught.evaluate(USUAL, include="news")
    with pytest.raises(InvalidDocumentError, match="None of the 0"):
        taught.evaluate([], include=_BOTH, compare=taught)
