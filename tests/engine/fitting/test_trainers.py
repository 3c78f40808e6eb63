import numpy as np
import pytest

from lda_engine.counts import Counts
from lda_engine.fitting import FitOptions, Start, fit
from lda_engine.fitting.likelihood.chain import Chain
from lda_engine.fitting.likelihood.online import Learner
from lda_engine.fitting.likelihood.priors import expected_log_theta, fit_alpha
from lda_engine.fitting.likelihood.warm_up import warm_up
from tests.engine.fitting import reference
from tests.support.planted import Planted

each_trainer = pytest.mark.parametrize("algorithm", ["vem", "gibbs", "online"])
PLANTED = Planted.with_topics(6)


def fitted(counts, n_topics=6, *, n_shards=1, start=None, progress=lambda _: None, **options):
    shards = [Counts.from_sparse(part) for part in np.array_split(np.asarray(counts), n_shards)]
    options = FitOptions(n_topics=n_topics, **options)
    return fit(shards, np.shape(counts)[1], options, start=start, progress=progress)


def median_of_three(counts, **options):
    """About one chain in seven stays in a local optimum."""
    runs = [fitted(counts, seed=seed, **options) for seed in range(3)]
    return sorted(runs, key=lambda run: PLANTED.worst_error(run.beta))[1]


@each_trainer
def test_planted_topics_and_their_alpha_are_recovered(algorithm):
    alpha = np.array([0.1, 0.1, 0.2, 0.2, 0.3, 0.3])
    counts = PLANTED.counts(700, length=80, alpha=alpha)
    found = median_of_three(counts, algorithm=algorithm, n_shards=3)
    assert PLANTED.worst_error(found.beta) < 0.07
    ids = (found.beta @ PLANTED.beta.T).argmax(axis=0)
    np.testing.assert_allclose(found.alpha[ids], alpha, rtol=0.25)
    np.testing.assert_allclose(found.topic_word.sum(axis=0), counts.sum(axis=0), rtol=1e-3)
    assert found.converged


@each_trainer
@pytest.mark.parametrize("eta", [0.015, 0.3])
def test_eta_is_learned(algorithm, eta):
    rng = np.random.default_rng(0)
    beta = rng.dirichlet(np.full(600, eta), 5)
    counts = rng.multinomial(60, rng.dirichlet(np.full(5, 0.1), 200) @ beta)
    assert fitted(counts, 5, algorithm=algorithm).eta == pytest.approx(eta, rel=0.3)


@each_trainer
def test_fractions_of_a_token_count_for_what_they_are(algorithm):
    counts = PLANTED.counts(300) / 4
    found = fitted(counts, algorithm=algorithm, max_iter=3)
    assert found.topic_word.sum() == pytest.approx(counts.sum(), rel=0.05)


def test_an_iteration_of_vem_is_that_of_the_reference():
    counts, prior = PLANTED.counts(60, alpha=0.3), PLANTED.beta * 30
    options = {"n_shards": 3, "start": Start(prior_counts=prior), "eta": 0.5, "tol": 0}
    first, second, third = (fitted(counts, max_iter=n, **options) for n in (1, 2, 3))

    before, _ = reference.training_e_step(counts, first.beta, first.alpha)
    gamma, expected = reference.training_e_step(counts, second.beta, second.alpha)
    smoothed = expected + prior + 0.5
    np.testing.assert_allclose(third.beta, smoothed / smoothed.sum(axis=1, keepdims=True), rtol=5e-3)
    # The likeliest Dirichlet is the one that expects the documents' mean log theta.
    mean_log_theta = reference.log_theta_of(gamma).mean(axis=0)
    np.testing.assert_allclose(reference.log_theta_of(third.alpha), mean_log_theta, rtol=1e-3)
    assert third.history[-1].gamma_change == pytest.approx(np.sqrt(np.mean((gamma - before) ** 2)), rel=0.05)


def test_a_step_of_online_is_that_of_the_reference():
    batch, alpha, before = PLANTED.counts(25, alpha=0.2), np.full(6, 0.3), PLANTED.beta * 500
    learner = Learner.from_counts(before, alpha, 0.5, learns_alpha=True)
    learner.learn(Counts.from_sparse(batch), 1)

    beta = (before + 0.5) / (before + 0.5).sum(axis=1, keepdims=True)
    gamma, expected = reference.training_e_step(batch, beta, alpha)
    step = (1000 / (3000 + 1000)) ** 0.6  # the batch's tokens, of all seen
    wanted = (1 - step) * before + step * expected * 3000 / 1000
    np.testing.assert_allclose(learner.estimate.word_topic().T, wanted, rtol=5e-3, atol=1e-3)
    wanted = (1 - step) * reference.log_theta_of(alpha) + step * reference.log_theta_of(gamma).mean(axis=0)
    np.testing.assert_allclose(reference.log_theta_of(learner.estimate.alpha), wanted, rtol=1e-3)


def test_gibbs_gives_the_mean_of_every_fourth_sample_after_burn_in(monkeypatch):
    samples, sweep = {}, Chain.sweep

    def watched(chain):
        sweep(chain)
        _, words, topics = chain.tokens
        samples[len(samples) + 1] = sample = np.zeros((6, words.max() + 1))
        np.add.at(sample, (topics, words), 1)

    monkeypatch.setattr(Chain, "sweep", watched)
    found = fitted(PLANTED.counts(50), algorithm="gibbs", max_iter=24)
    np.testing.assert_allclose(found.topic_word, np.mean([samples[n] for n in (16, 20, 24)], axis=0), 1e-6)


def test_the_warm_up_samples_every_shard_and_stands_for_the_whole_corpus():
    shards = [Counts.from_sparse(PLANTED.counts(100, topics=[topic], seed=topic)) for topic in range(6)]
    start, options = Start(prior_counts=PLANTED.beta * 1000), FitOptions(n_topics=6)
    estimate, sample = warm_up(shards, 140, options, start, lambda: None, most_tokens=6000)
    assert sample.data.sum() == pytest.approx(6000, rel=0.2)
    assert estimate.word_topic().sum() == pytest.approx(24_000 + 6000, rel=0.01)
    np.testing.assert_allclose(estimate.word_topic().sum(axis=0), 5000, rtol=0.4)


@pytest.mark.parametrize("algorithm", ["vem", "online"])
def test_training_stops_at_the_first_change_of_gamma_under_the_tolerance(algorithm):
    found = fitted(PLANTED.counts(100, alpha=0.5), algorithm=algorithm, tol=0.06)
    *earlier, last = (record.gamma_change for record in found.history)
    assert len(earlier) > 1
    assert last < 0.06 <= min(earlier)
    assert (found.stop_reason, found.converged) == ("tolerance", True)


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


def test_gibbs_lets_none_of_many_topics_starve_on_long_documents():
    counts = PLANTED.counts(100, length=80)
    found = fitted(counts, 150, algorithm="gibbs", max_iter=200)
    assert found.alpha.min() > 0.3 * found.alpha.mean()
    assert found.eta >= 0.02
    given = fitted(counts, 150, algorithm="gibbs", max_iter=20, eta=0.001, alpha=np.geomspace(0.001, 1, 150))
    assert (given.eta, given.alpha[0]) == (0.001, pytest.approx(0.001))


def test_vem_gives_the_same_model_however_the_corpus_is_cut():
    counts = PLANTED.counts(500)
    counts[100:220] = 0
    whole, cut = (fitted(counts, n_shards=n_shards, max_iter=4, tol=0) for n_shards in (1, 10))
    np.testing.assert_allclose(cut.beta, whole.beta, atol=1e-5)
    assert cut.history[-1].gamma_change == pytest.approx(whole.history[-1].gamma_change, abs=1e-4)


def test_online_keeps_every_topic_of_a_corpus_sorted_by_subject(monkeypatch):
    monkeypatch.setattr("lda_engine.fitting.likelihood.settings.BATCH_ENTRIES", 500)
    counts = np.vstack([PLANTED.counts(600, topics=[topic], seed=topic) for topic in range(6)])
    # A loose alpha keeps the warm-up out of local optima, which are not what this is about.
    found = fitted(counts, algorithm="online", n_shards=24, alpha=np.full(6, 1.0))
    assert PLANTED.worst_error(found.beta) < 0.05


def test_alpha_does_not_run_away_when_topics_overlap():
    rng = np.random.default_rng(0)
    beta = rng.dirichlet(np.full(200, 1.0), 10)
    counts = rng.multinomial(300, rng.dirichlet(np.full(10, 0.2), 400) @ beta)
    assert fitted(counts, 10).alpha.sum() == pytest.approx(10 * 0.2, rel=0.5)


@pytest.mark.parametrize("start", [1e-3, 0.5, 100.0])
def test_newton_finds_alpha_from_far_away_and_stays_positive(start):
    alpha = np.array([0.01, 0.2, 3.0, 0.05])
    np.testing.assert_allclose(fit_alpha(np.full(4, start), expected_log_theta(alpha)), alpha, rtol=1e-4)
