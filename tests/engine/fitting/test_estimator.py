import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from lda_engine import LDA, Model
from tests.support.planted import Planted

PLANTED = Planted.with_topics(4)


@parametrize_with_checks([LDA(3), LDA(3, algorithm="gibbs", max_iter=20), LDA(3, algorithm="online")])
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


def test_transform_gives_the_theta_that_a_model_serves():
    lda = LDA(4, random_state=0).fit(PLANTED.counts(200))
    model = Model.from_arrays(lda.beta_, lda.alpha_, PLANTED.vocabulary)
    gamma = np.array([result.gamma for result in model.infer(PLANTED.documents(20, seed=1))])
    served = gamma / gamma.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(lda.transform(PLANTED.counts(20, seed=1)), served, atol=1e-5)


def test_partial_fit_improves_with_each_batch_of_a_stream():
    batches = np.array_split(PLANTED.counts(3000), 50)
    lda = LDA(4, random_state=0).partial_fit(batches[0])
    first_error = PLANTED.worst_error(lda.beta_)
    for batch in [*batches[1:], np.zeros_like(batches[0])]:
        lda.partial_fit(batch)
    assert PLANTED.worst_error(lda.beta_) < min(first_error / 2, 0.04)
    assert (lda.components_ - lda.eta_).sum() == pytest.approx(3000 * 40, rel=1e-3)


def test_a_grid_search_finds_the_planted_number_of_topics():
    search = GridSearchCV(LDA(random_state=0), {"n_components": [1, 2, 4]}, cv=2).fit(PLANTED.counts(300))
    assert search.best_params_ == {"n_components": 4}


@pytest.mark.parametrize(
    ("options", "counts", "cause"),
    [
        ({"alpha": [0.1, 0.2]}, [[1]], "alpha must be one number, or 3,"),
        ({"alpha": [0.1, 0.2, -1]}, [[1]], "or 3, from 1e-6 to 1e6"),
        ({"algorithm": "em"}, [[1]], "The 'algorithm' parameter of LDA must be one of"),
        ({}, [[0, 0]], "X has no words"),
        ({}, [[1, -1]], "Negative values in data passed to LDA"),
    ],
)
def test_bad_input_is_refused_by_name(options, counts, cause):
    with pytest.raises(ValueError, match=cause):
        LDA(3, **options).fit(counts)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_components", 0),
        ("n_components", 2.0),
        ("algorithm", None),
        ("max_iter", 0),
        ("tol", np.nan),
        ("tol", np.inf),
        ("alpha", "auto"),
        ("alpha", 0),
        ("eta", [0.1]),
        ("random_state", -1),
        ("n_jobs", 1.5),
    ],
)
def test_a_bad_parameter_is_both_a_value_error_and_a_type_error(method, name, value):
    with pytest.raises(ValueError, match=f"The '{name}' parameter of LDA must be") as caught:
        getattr(LDA(**{name: value}), method)([[1]])
    assert isinstance(caught.value, TypeError)
