"""A pickle outlasts the engine's inner classes."""

import io
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from lda_engine import LDA

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_a_model_of_release_1_gives_its_answers():
    model = pickle.loads((FIXTURES / "model-v1.pickle").read_bytes())
    wanted = json.loads((FIXTURES / "pickle-answers-v1.json").read_text())["model-v1"]
    assert (list(model.topic_keys), model.labels) == (wanted["topic_keys"], wanted["labels"])
    np.testing.assert_allclose(model.infer(wanted["texts"]).gamma, wanted["gamma"], atol=1e-3)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_pickled_estimator_names_no_inner_class_and_loses_nothing(method):
    class OnlyArrays(pickle.Unpickler):
        def find_class(self, module, name):
            found = super().find_class(module, name)
            assert found is LDA or module.partition(".")[0] == "numpy"
            return found

    counts, next_batch = np.random.default_rng(0).poisson(1, (2, 30, 12))
    lda = getattr(LDA(3, random_state=0), method)(counts)
    copy = OnlyArrays(io.BytesIO(pickle.dumps(lda))).load()

    np.testing.assert_array_equal(copy.transform(counts), lda.transform(counts))
    for each in (lda, copy):
        each.partial_fit(next_batch)
    np.testing.assert_array_equal(copy.components_, lda.components_)
    np.testing.assert_array_equal(copy.alpha_, lda.alpha_)
