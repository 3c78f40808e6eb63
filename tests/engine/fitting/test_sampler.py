import itertools

import numpy as np
import pytest
from scipy.special import digamma, gammaln, softmax

from lda_engine.counts import Counts
from lda_engine.errors import LimitExceededError
from lda_engine.fitting.likelihood.chain import Chain
from lda_engine.kernels.table import by_word, zero_table
from tests.engine.fitting import reference


@pytest.fixture(autouse=True, params=["full", "sparse"])
def counts_kept(request, monkeypatch):
    """Every test runs on both kernels, whatever its number of topics."""
    monkeypatch.setattr(
        "lda_engine.fitting.likelihood.settings.MOST_TOPICS_IN_FULL", 999 if request.param == "full" else 0
    )


def chain_on(counts, alpha, eta, n_threads=1):
    shards = [Counts.from_sparse(counts)]
    return Chain(shards, np.shape(counts)[1], np.array(alpha), eta, np.random.default_rng(0), n_threads)


def tally(rows, topics, shape):
    table = np.zeros(shape)
    np.add.at(table, (rows, topics), 1)
    return table


def test_the_chain_visits_assignments_as_often_as_the_exact_posterior_says():
    alpha, eta = np.array([0.3, 0.9, 0.5]), 0.4
    chain = chain_on([[2, 1, 0], [0, 1, 1]], alpha, eta)
    documents, words, topics = chain.tokens

    def log_joint(assignment):
        by_document, word_topic = tally(documents, assignment, (2, 3)), tally(words, assignment, (3, 3))
        of_words = gammaln(word_topic + eta).sum() - gammaln(word_topic.sum(axis=0) + 3 * eta).sum()
        return gammaln(by_document + alpha).sum() + of_words

    exact = softmax([log_joint(assignment) for assignment in itertools.product(range(3), repeat=5)])
    visits = np.zeros((3,) * 5)
    for _ in range(60_000):
        chain.sweep()
        visits[tuple(topics)] += 1
    # Sampling noise alone is about 0.025; leaving the token in its own counts gives over 0.2.
    assert np.abs(visits.ravel() / visits.sum() - exact).sum() / 2 < 0.04


@pytest.mark.parametrize("n_topics", [5, 20, 100, 200])
def test_draws_follow_the_full_conditional(n_topics):
    rng, n_draws = np.random.default_rng(1), 200_000
    # So heavy that the drawn tokens themselves change nothing. A third of the topics lack the word.
    word_topic, alpha, eta = rng.gamma(1, 1e9, (n_topics, 2)), rng.gamma(1, 1e9, n_topics), 3e8
    word_topic[::3, 1] = 0
    chain = chain_on([[0, n_draws]], alpha, eta)
    chain.count(by_word(word_topic))

    chain.sweep()

    weights = (word_topic[:, 1] + eta) / (word_topic.sum(axis=1) + 2 * eta) * alpha
    wanted = n_draws * weights / weights.sum()
    found = np.bincount(chain.tokens.topics, minlength=n_topics)
    assert (np.abs(found - wanted) < 4.5 * np.sqrt(wanted)).all()


@pytest.mark.parametrize("n_topics", [12, 40])
def test_parallel_sweeps_keep_every_token_and_count_and_equal_those_of_one_thread(n_topics):
    _, alpha, counts = reference.random_problem(n_topics, 300, 3000, length=100)
    pseudo_counts = np.random.default_rng(2).poisson(0.1, (n_topics, 300)) / 4
    chain, alone = (chain_on(counts, alpha, 0.05, n_threads) for n_threads in (5, 1))
    for each in (chain, alone):
        each.count(by_word(pseudo_counts))
        for _ in range(5):
            each.sweep()
    documents, words, topics = chain.tokens
    np.testing.assert_array_equal(topics, alone.tokens.topics)
    np.testing.assert_array_equal(tally(documents, words, counts.shape), counts)
    chain.add_counts(kept := zero_table(300, n_topics))
    word_topic = tally(words, topics, (300, n_topics)) + pseudo_counts.T
    np.testing.assert_array_equal(kept[:, :n_topics], word_topic)

    theta, beta = tally(documents, topics, (3000, n_topics)) + alpha, word_topic + 0.05
    p = (theta / theta.sum(axis=1, keepdims=True)) @ (beta / beta.sum(axis=0)).T
    assert chain.perplexity() == pytest.approx(np.exp(-(counts * np.log(p)).sum() / counts.sum()), rel=1e-4)


def test_the_priors_take_one_step_of_minkas_fixed_point():
    _, alpha, counts = reference.random_problem(12, 300, 1000, length=30)
    chain = chain_on(counts, alpha, 0.05)
    chain.sweep()
    chain.learn_alpha()
    chain.learn_eta()

    def gain(tokens, prior):
        return (digamma(tokens.astype(float) + prior) - digamma(prior)).sum(axis=0)

    documents, words, topics = chain.tokens
    by_document, word_topic = tally(documents, topics, (1000, 12)), tally(words, topics, (300, 12))
    wanted = alpha * gain(by_document, alpha) / gain(counts.sum(axis=1), alpha.sum())
    np.testing.assert_allclose(chain.alpha, wanted, rtol=1e-3)
    wanted = 0.05 * gain(word_topic, 0.05).sum() / (300 * gain(word_topic.sum(axis=0), 300 * 0.05))
    assert chain.eta == pytest.approx(wanted, rel=1e-3)


def test_counts_too_large_to_keep_exactly_are_refused():
    with pytest.raises(LimitExceededError, match="at most 16,777,216 tokens of one word or document"):
        chain_on([[2e7, 1]], [0.1, 0.1], 0.1)
