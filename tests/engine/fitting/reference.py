"""Variational EM in plain float64, straight from Blei, Ng & Jordan (2003), figure 6 and section 5.3."""

import numpy as np
from scipy.special import digamma, gammaln, softmax


def phi_of(gamma, beta):
    return softmax(digamma(gamma)[:, None] + np.log(beta), axis=0)


def gamma_of(counts, beta, alpha, rounds=20_000, tol=1e-9):
    words = np.flatnonzero(counts)
    gamma = alpha + counts.sum() / len(alpha)
    for _ in range(rounds):
        before, gamma = gamma, alpha + phi_of(gamma, beta[:, words]) @ counts[words]
        if np.abs(gamma - before).sum() < tol * gamma.sum():
            break
    return gamma


def log_theta_of(gamma):
    return digamma(gamma) - digamma(gamma.sum(axis=-1, keepdims=True))


def training_e_step(counts, beta, alpha, rounds=10):
    """Each document's gamma, and the K x V expected counts."""
    gamma = np.array([gamma_of(row, beta, alpha, rounds, tol=1e-3) for row in counts])
    return gamma, sum(phi_of(g, beta) * row for g, row in zip(gamma, counts, strict=True))


def bound_of(counts, beta, alpha, gamma):
    phi, log_theta = phi_of(gamma, beta), log_theta_of(gamma)
    words = (phi * (log_theta[:, None] + np.log(beta) - np.log(phi))).sum(axis=0) @ counts
    normalisers = gammaln(alpha.sum()) - gammaln(alpha).sum() - gammaln(gamma.sum()) + gammaln(gamma).sum()
    return words + (alpha - gamma) @ log_theta + normalisers


def random_problem(n_topics, n_words, n_documents, length, alpha=0.1, seed=0):
    """Beta, an uneven alpha, and dense counts drawn from them."""
    rng = np.random.default_rng(seed)
    beta = rng.dirichlet(np.full(n_words, 0.05), n_topics) + 1e-7
    beta /= beta.sum(axis=1, keepdims=True)
    mixtures = rng.dirichlet(np.full(n_topics, 3 / n_topics), n_documents) @ beta
    counts = rng.multinomial(rng.integers(1, 2 * length, n_documents), mixtures)
    return beta, alpha * rng.uniform(0.5, 1.5, n_topics), counts
