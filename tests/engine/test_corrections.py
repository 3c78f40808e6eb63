"""Corrections and renamed categories, in the engine."""

import numpy as np
import pytest

from lda_engine import InvalidDocumentError, InvalidOptionsError, TrainOptions, loads, train
from tests.support.api import THEMES, model_of, texts_on

_THEMES = ("baking", "football", "law")
_ODD_ONE = "the referee sent the striker to quokkaville for a penalty"


def labelled(seed=0, themes=_THEMES):
    return [{"text": text, "category": theme} for theme in themes for text in texts_on(theme, seed=seed)]


def category_of(model, text):
    return model.infer([text]).category[0]


@pytest.fixture(scope="module")
def taught():
    return train(labelled(), n_threads=1)


@pytest.mark.parametrize(
    ("documents", "mode"),
    [
        pytest.param([], None, id="alone"),
        pytest.param(labelled(), None, id="refit"),
        pytest.param(
            [*labelled(), *[{"text": _ODD_ONE.upper(), "category": "football"}] * 5], None, id="stale"
        ),
        pytest.param(texts_on(*_THEMES), None, id="unlabelled"),
        pytest.param(labelled(2, ["law"]), "update", id="update"),
        pytest.param(labelled()[::15], "fresh", id="tiny"),
    ],
)
def test_a_correction_is_learned_and_harms_nothing_else(taught, documents, mode):
    corrections = [{"text": _ODD_ONE, "category": "baking"}, {"text": _ODD_ONE, "category": "LAW"}]
    assert category_of(taught, _ODD_ONE) == "football"

    file = train(documents, TrainOptions(mode=mode), parent=taught, corrections=corrections).to_bytes()

    model = loads(file)
    assert category_of(model, _ODD_ONE) == "law"
    assert model.evaluate(labelled(1)).accuracy == 1
    assert model.info.n_corrections == 1
    assert (b"quokka" in file) == (len(documents) == 125)


def test_corrections_are_not_judged(taught):
    wrong = [{"text": text, "category": "law"} for text in texts_on("baking", seed=3)[:3]]
    model = train(labelled(), parent=taught, corrections=wrong)
    assert (model.info.quality.accuracy, model.info.corpus.n_documents) == (1, 120)


@pytest.mark.parametrize("documents", [[], labelled(), texts_on(*_THEMES)], ids=["alone", "labelled", "not"])
def test_a_new_category_gets_one_topic_for_good(taught, documents):
    corrections = [{"text": f"the {word} and the fans", "category": "space"} for word in THEMES["space"]]
    model = taught
    for _ in range(3):
        model = loads(train(documents, parent=model, corrections=corrections).to_bytes())
        assert model.evaluate([*corrections, *labelled(1)]).accuracy == 1
        assert model.n_topics == taught.n_topics + 1


@pytest.mark.parametrize("by_hand", [[], ["baking", "football", "law"], ["baking"]])
def test_a_model_that_was_never_taught_learns_too(by_hand):
    model = model_of(*_THEMES)
    model = model.with_categories(dict(zip(model.topic_keys, by_hand, strict=False)))

    corrected = train([], parent=model, corrections=[{"text": _ODD_ONE, "category": "baking"}])

    assert category_of(corrected, _ODD_ONE) == "baking"
    others = texts_on("baking", "law")
    assert corrected.infer(others).category == (model.infer(others).category or [None] * 80)
    assert corrected.topic_keys == model.topic_keys
    assert np.array_equal(corrected.beta, model.beta)


def test_what_cannot_be_learned_is_refused(taught):
    with pytest.raises(InvalidDocumentError, match=r"documents\[0\].*no category"):
        train([], parent=taught, corrections=["some text"])
    with pytest.raises(InvalidOptionsError, match="`n_topics` cannot apply"):
        train([], TrainOptions(n_topics=30), parent=taught, corrections=labelled()[:1])


def test_new_names_last_through_old_exports_corrections_and_options():
    first = train(labelled(), TrainOptions(categories=list(_THEMES)))
    renamed = first.with_renamed_categories({"Baking": "Food", "football": "LAW"})
    model = loads(renamed.with_renamed_categories({"food": "Kitchen"}).to_bytes())

    for mode in ("refit", "update", "refit"):
        corrections = [{"text": _ODD_ONE, "category": "baking"}]
        model = train(labelled(), TrainOptions(mode=mode), parent=model, corrections=corrections)
        assert (model.n_topics, {*model.categories.values()}) == (first.n_topics, {"Kitchen", "law"})
        assert category_of(model, _ODD_ONE) == "Kitchen"
        assert model.evaluate(labelled(1)).accuracy == 1


def test_a_name_that_is_given_back_means_itself(taught):
    model = taught.with_renamed_categories({"law": "Courts"}).with_renamed_categories({"Courts": "law"})
    assert model.info.renamed == {"Courts": "law"}


@pytest.mark.parametrize(
    ("rename", "cause"),
    [
        ({"space": "x"}, "no category 'space'"),
        ({"law": " "}, "not valid"),
        ({"law": "baking", "baking": "law"}, "both an old name and a new one"),
    ],
)
def test_a_bad_rename_is_refused(taught, rename, cause):
    with pytest.raises(InvalidOptionsError, match=cause):
        taught.with_renamed_categories(rename)
