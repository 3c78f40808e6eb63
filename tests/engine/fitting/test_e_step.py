import numpy as np
import pytest

from lda_engine.counts import Counts
from lda_engine.fitting.likelihood.expectation import Piece, expect
from lda_engine.inference import DEFAULT_TOL, EStep
from lda_engine.kernels.table import Topics, by_word, pad_alpha
from tests.engine.fitting import reference


def theta(gamma):
    return gamma / gamma.sum(axis=-1, keepdims=True)


@pytest.mark.parametrize("n_topics", [1, 2, 7, 16, 17, 100])
def test_theta_is_that_of_the_float64_reference(n_topics):
    beta, alpha, counts = reference.random_problem(n_topics, 400, 60, length=60)
    gamma, converged = EStep(beta, alpha)(Counts.from_sparse(counts))
    wanted = np.array([reference.gamma_of(row, beta, alpha) for row in counts])
    errors = np.abs(theta(gamma) - theta(wanted)).sum(axis=1)
    assert converged.all()
    assert np.median(errors) < 1e-3
    assert np.quantile(errors, 0.95) < 0.01


@pytest.mark.parametrize("alpha", [0.1, 1.0])
def test_a_converged_gamma_stands_still_in_a_round_over_all_topics(alpha):
    beta, alpha, counts = reference.random_problem(100, 400, 200, length=20, alpha=alpha)
    gamma, converged = EStep(beta, alpha)(Counts.from_sparse(counts))
    again = np.array([alpha + reference.phi_of(g, beta) @ row for g, row in zip(gamma, counts, strict=True)])
    assert converged.all()
    assert np.abs(theta(again) - theta(gamma)).sum(axis=1).max() < 1.5 * DEFAULT_TOL


def test_a_document_that_runs_out_of_rounds_says_so_and_keeps_its_gamma(monkeypatch):
    monkeypatch.setattr("lda_engine.inference.MAX_ROUNDS", 2)
    beta, alpha, counts = reference.random_problem(7, 400, 10, length=200)
    gamma, converged = EStep(beta, alpha)(Counts.from_sparse(counts), tol=0)
    wanted = [reference.gamma_of(row, beta, alpha, rounds=2, tol=0) for row in counts]
    assert not converged.any()
    np.testing.assert_allclose(gamma, wanted, rtol=1e-3)


def test_gamma_sums_to_alpha_plus_tokens_and_an_empty_document_gets_alpha():
    beta, alpha, counts = reference.random_problem(10, 200, 20, length=30)
    counts[3] = 0
    gamma, _ = EStep(beta, alpha)(Counts.from_sparse(counts))
    np.testing.assert_allclose(gamma.sum(axis=1), alpha.sum() + counts.sum(axis=1), rtol=1e-12)
    np.testing.assert_array_equal(gamma[3], alpha)


def test_a_result_depends_on_neither_batch_nor_threads():
    beta, alpha, counts = reference.random_problem(40, 1000, 600, length=150)
    e_step, batch = EStep(beta, alpha), Counts.from_sparse(counts)
    together, _ = e_step(batch, n_threads=1)
    np.testing.assert_array_equal(e_step(batch, n_threads=3)[0], together)
    for row in (599, 0, 311):
        np.testing.assert_array_equal(e_step(batch.rows(row, row + 1))[0][0], together[row])


@pytest.mark.parametrize(
    ("n_topics", "alpha", "repeats"), [(1000, 1e-6, 1), (1000, 1e-6, 1e6), (3, 1e-6, 1e-3), (5, 1e6, 1)]
)
def test_extreme_priors_and_counts_neither_underflow_nor_overflow(n_topics, alpha, repeats):
    beta, alpha, _ = reference.random_problem(n_topics, 50, 1, length=5, alpha=alpha)
    counts = np.zeros(50)
    counts[7] = repeats
    gamma, _ = EStep(beta, alpha)(Counts.from_sparse(counts[None]))
    assert np.abs(theta(gamma[0]) - theta(reference.gamma_of(counts, beta, alpha))).sum() < 0.01


def test_a_word_that_no_topic_has_gives_no_nan():
    beta = np.array([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]])
    gamma, _ = EStep(beta, np.full(2, 0.1))(Counts.from_sparse([[5, 0, 1], [0, 0, 2]]))
    np.testing.assert_allclose(gamma, [[6.1, 0.1], [1.1, 1.1]], atol=1e-3)


def test_training_statistics_are_those_of_the_reference(monkeypatch):
    monkeypatch.setattr(
        "lda_engine.fitting.likelihood.settings.DOCUMENT_CELLS", 400
    )  # a dozen documents at a time
    beta, alpha, counts = reference.random_problem(19, 150, 30, length=80, alpha=0.3)
    topics = Topics(by_word(beta), pad_alpha(alpha), 19)
    found = expect(Piece(0, Counts.from_sparse(counts)), topics, 3, None)

    gamma = found.gamma().astype(float)
    wanted, expected = reference.training_e_step(counts, beta, alpha, rounds=3)
    np.testing.assert_allclose(gamma, wanted, rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(found.counts[:, :19].T, expected, rtol=1e-3, atol=1e-5)
    np.testing.assert_allclose(found.log_theta, reference.log_theta_of(gamma).sum(axis=0), rtol=1e-4)
    bound = sum(reference.bound_of(row, beta, alpha, g) for g, row in zip(gamma, counts, strict=True))
    assert found.bound == pytest.approx(bound, rel=1e-4)
