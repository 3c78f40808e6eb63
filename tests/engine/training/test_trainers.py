import numpy as np
import pytest

from lda_engine.counts import Counts
from lda_engine.training import FitOptions, Start, fit
from lda_engine.training.estimate import expected_log_theta, fit_alpha
from tests.support.planted import Planted

each_trainer = pytest.mark.parametrize("algorithm", ["vem", "gibbs", "online"])
PLANTED = Planted.with_topics(6)


def fitted(counts, n_topics=6, *, n_shards=1, start=None, progress=lambda _: None, **options):
    shards = [Counts.from_sparse(part) for part in np.array_split(np.asarray(counts), n_shards)]
    options = FitOptions(n_topics=n_topics, **options)
    return fit(shards, np.shape(counts)[1], options, start=start, progress=progress)


@each_trainer
def test_planted_topics_and_their_alpha_are_recovered(algorithm):
    counts = PLANTED.counts(1500, alpha=0.3)
    found = fitted(counts, algorithm=algorithm)
    assert PLANTED.worst_error(found.beta) < 0.06
    np.testing.assert_allclose(found.alpha, 0.3, rtol=0.25)
    assert found.topic_word.sum() == pytest.approx(counts.sum(), rel=1e-3)
    assert found.converged


@each_trainer
def test_the_seed_decides_the_model_and_the_threads_do_not(algorithm):
    counts = PLANTED.counts(3000, length=60, alpha=1)
    one, three, other = (
        fitted(counts, 20, algorithm=algorithm, max_iter=3, seed=seed, n_threads=n_threads)
        for seed, n_threads in [(0, 1), (0, 3), (1, 1)]
    )
    np.testing.assert_array_equal(one.topic_word, three.topic_word)
    np.testing.assert_array_equal(one.alpha, three.alpha)
    assert not np.allclose(one.topic_word, other.topic_word)


@each_trainer
def test_given_priors_stay_fixed(algorithm):
    found = fitted(PLANTED.counts(100), algorithm=algorithm, alpha=np.full(6, 50 / 6), eta=200 / 120)
    assert (found.alpha.tolist(), found.eta) == ([50 / 6] * 6, 200 / 120)


@each_trainer
def test_a_start_keeps_its_order_and_prior_counts_are_kept(algorithm):
    start = Start(topic_word=PLANTED.beta[::-1] * 100, prior_counts=PLANTED.beta[::-1] * 100)
    counts = PLANTED.counts(300, topics=range(5))
    found = fitted(counts, algorithm=algorithm, start=start)
    assert np.abs(found.beta - PLANTED.beta[::-1]).sum(axis=1).max() < 0.25
    assert found.topic_word.sum() == pytest.approx(counts.sum() + 600, rel=1e-3)


@each_trainer
@pytest.mark.parametrize(
    ("counts", "n_topics"),
    [([[1]], 1), ([[1, 0], [0, 0]], 40), ([[1e-4, 2e-4]], 3), ([[1e5, 1], [0, 3]], 2)],
    ids=["one token", "more topics than tokens", "tiny weights", "huge count"],
)
def test_degenerate_corpora_give_a_proper_model(algorithm, counts, n_topics):
    found = fitted(counts, n_topics, algorithm=algorithm, max_iter=30)
    assert (found.beta > 0).all()
    assert np.isfinite(found.alpha).all()
    assert (found.alpha > 0).all()


@each_trainer
def test_running_out_of_iterations_is_reported(algorithm):
    reports = []
    found = fitted(PLANTED.counts(200), algorithm=algorithm, max_iter=3, tol=0, progress=reports.append)
    assert (found.stop_reason, found.converged) == ("max_iter", False)
    assert [record.iteration for record in found.history] == [1, 2, 3]
    assert tuple(report.record for report in reports if report.record) == found.history


def test_gibbs_traces_perplexity_and_a_tolerance_ends_burn_in():
    found = fitted(PLANTED.counts(300), algorithm="gibbs", tol=0.01)
    sweeps = [record.iteration for record in found.history]
    assert found.stop_reason == "tolerance"
    assert sweeps == list(range(25, sweeps[-1] + 1, 25))
    assert sweeps[-1] < found.max_iter
    assert found.history[-1].perplexity < len(PLANTED.vocabulary) / 3


def test_vem_gives_the_same_model_however_the_corpus_is_cut():
    counts = PLANTED.counts(500)
    counts[100:220] = 0
    whole, cut = (fitted(counts, n_shards=n_shards, max_iter=4, tol=0) for n_shards in (1, 10))
    np.testing.assert_allclose(cut.beta, whole.beta, atol=1e-5)
    assert cut.history[-1].gamma_change == pytest.approx(whole.history[-1].gamma_change, abs=1e-4)


def test_online_keeps_every_topic_of_a_corpus_sorted_by_subject(monkeypatch):
    monkeypatch.setattr("lda_engine.training.online._BATCH_ENTRIES", 500)
    counts = np.vstack([PLANTED.counts(600, topics=[topic], seed=topic) for topic in range(6)])
    assert PLANTED.worst_error(fitted(counts, algorithm="online", n_shards=24).beta) < 0.05


def test_alpha_does_not_run_away_when_topics_overlap():
    rng = np.random.default_rng(0)
    beta = rng.dirichlet(np.full(200, 1.0), 10)
    counts = rng.multinomial(300, rng.dirichlet(np.full(10, 0.2), 400) @ beta)
    assert fitted(counts, 10).alpha.sum() == pytest.approx(10 * 0.2, rel=0.5)


@pytest.mark.parametrize("start", [1e-3, 0.5, 100.0])
def test_newton_finds_alpha_from_far_away_and_stays_positive(start):
    alpha = np.array([0.01, 0.2, 3.0, 0.05])
    np.testing.assert_allclose(fit_alpha(np.full(4, start), expected_log_theta(alpha)), alpha, rtol=1e-4)
