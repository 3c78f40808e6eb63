"""The E-step for training: a few rounds a document, and the statistics that the M-step needs.

It has two phases. Documents are solved independently; then each word's expected counts are added up
in document order, by one thread. So the sums are the same at any number of threads.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.kernels.compiler import kernel
from lda_engine.kernels.document import (
    Workspace,
    gather,
    mix_and_divide,
    open_workspace,
    play_all,
    play_round,
    round_up,
    start_flat,
    underflow_shift,
    weigh,
)
from lda_engine.kernels.simd import LANES, fma, load, pointer, splat, store, total
from lda_engine.kernels.special import digamma, log, log_gamma
from lda_engine.kernels.table import Table, Topics

_SETTLED = 1e-3  # of a document's tokens: a round that moves fewer hardly changes the statistics


class Posterior(NamedTuple):
    """What phi is made of: counts[d, w] * phi[d, w, k] = ratio[d, w] * weight[d, k] * beta[k, w]."""

    gamma: Table
    weight: Table
    ratio: NDArray[np.float32]


@kernel
def solve_documents(
    counts: Counts,
    start: int,
    stop: int,
    topics: Topics,
    rounds: int,
    workspace: Workspace,
    posterior: Posterior,
    log_theta: NDArray[np.float64],
) -> float:
    """Fill `posterior` for some documents, none empty, and add their E[log theta] to `log_theta`.

    Returns their evidence lower bound.
    """
    state = open_workspace(workspace)
    n_topics, height = topics.n_topics, len(topics.alpha)
    table, alpha = pointer(topics.table, 0), pointer(topics.alpha, 0)
    alpha_sum = bound = 0.0
    for k in range(n_topics):
        alpha_sum += alpha[k]
    for d in range(start, stop):
        first = counts.indptr[d]
        size = counts.indptr[d + 1] - first
        width = round_up(size, LANES)
        n_tokens = gather(
            state, table, height, pointer(counts.indices, first), pointer(counts.data, first), size
        )
        play_all(state, alpha, height, width)
        start_flat(state, n_topics, n_tokens)
        shift = 0.0
        for remaining in range(rounds, -1, -1):
            if 10 * n_tokens < n_topics:
                shift = underflow_shift(state, n_topics)
            if remaining == 0 or play_round(state, n_topics, width, shift) < _SETTLED * n_tokens:
                break
        weigh(state, n_topics, shift)
        mix_and_divide(state, n_topics, width)
        for i in range(size):
            posterior.ratio[first + i] = state.ratio[i]

        terms = splat(0.0)
        for i in range(0, width, LANES):
            terms = fma(load(state.counts, i), log(load(state.norm, i)), terms)
        gamma_sum = n_tokens + alpha_sum
        digamma_of_sum = digamma(splat(gamma_sum))
        for k in range(0, height, LANES):
            gamma, prior = load(state.gamma, k), load(alpha, k)
            psi = digamma(gamma)
            terms = fma(prior - gamma, psi, terms + (log_gamma(gamma) - log_gamma(prior)))
            store(state.step, k, psi - digamma_of_sum)
            store(pointer(posterior.gamma, d * height), k, gamma)
            store(pointer(posterior.weight, d * height), k, load(state.weight, k))
        for k in range(n_topics):
            log_theta[k] += state.step[k]
        bound += total(terms) - n_tokens * shift + math.lgamma(alpha_sum) - math.lgamma(gamma_sum)
    return bound


@kernel
def add_responsibilities(
    counts: Counts, posterior: Posterior, first_word: int, stop_word: int, sums: Table
) -> None:
    """sums[w] += ratio[d, w] * weight[d], for a range of words. Times beta, these are the expected counts."""
    height, words = sums.shape[1], pointer(counts.indices, 0)
    for d in range(len(counts.indptr) - 1):
        weight = pointer(posterior.weight, d * height)
        for i in range(counts.indptr[d], counts.indptr[d + 1]):
            if first_word <= words[i] < stop_word:
                row, ratio = pointer(sums, words[i] * height), splat(posterior.ratio[i])
                for k in range(0, height, LANES):
                    store(row, k, fma(ratio, load(weight, k), load(row, k)))
