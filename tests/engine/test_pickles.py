"""Pickles that release 1 wrote, against the answers that it gave, and what new pickles hold."""

import io
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from lda_engine import LDA

FIXTURES = Path(__file__).parents[1] / "fixtures"
ANSWERS = json.loads((FIXTURES / "pickle-answers-v1.json").read_text())
each_estimator = pytest.mark.parametrize("name", ["lda-v1", "lda-partial-v1"])


def unpickled(name):
    return pickle.loads((FIXTURES / f"{name}.pickle").read_bytes())


def test_a_model_of_release_1_gives_its_answers():
    model, wanted = unpickled("model-v1"), ANSWERS["model-v1"]
    assert (list(model.topic_keys), model.labels) == (wanted["topic_keys"], wanted["labels"])
    np.testing.assert_allclose(model.infer(wanted["texts"]).gamma, wanted["gamma"], atol=1e-3)


@each_estimator
def test_an_estimator_of_release_1_gives_its_answers_and_goes_on_learning(name):
    lda, wanted = unpickled(name), ANSWERS[name]
    np.testing.assert_allclose(lda.transform(ANSWERS["counts"]), wanted["theta"], atol=1e-4)

    lda.partial_fit(ANSWERS["next_batch"])

    np.testing.assert_allclose(lda.transform(ANSWERS["counts"]), wanted["theta_after_batch"], atol=1e-4)
    np.testing.assert_allclose(lda.alpha_, wanted["alpha_after_batch"], rtol=1e-3)
    np.testing.assert_allclose(lda.components_.sum(axis=1), wanted["tokens_after_batch"], rtol=1e-3)


@each_estimator
def test_a_new_pickle_names_no_inner_class_and_loses_nothing(name):
    class OnlyArrays(pickle.Unpickler):
        def find_class(self, module, name):
            found = super().find_class(module, name)
            assert found is LDA or module.partition(".")[0] == "numpy"
            return found

    lda = unpickled(name)
    copy = OnlyArrays(io.BytesIO(pickle.dumps(lda))).load()

    np.testing.assert_array_equal(copy.transform(ANSWERS["counts"]), lda.transform(ANSWERS["counts"]))
    for each in (lda, copy):
        each.partial_fit(ANSWERS["next_batch"])
    np.testing.assert_array_equal(copy.components_, lda.components_)
    np.testing.assert_array_equal(copy.alpha_, lda.alpha_)
