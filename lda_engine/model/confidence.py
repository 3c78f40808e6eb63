"""How far to trust an answer: its probability, lowered as far as the text is unlike the training text."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus import Corpus
from lda_engine.counts import Counts
from lda_engine.evaluation.measures import ROUGH_TOL
from lda_engine.kernels.likeness import confidences, likeness_if_unseen
from lda_engine.model.parameters import Parameters
from lda_engine.text.encoder import Encoded

_UNDER_THE_BAR = 0.2
"""The share of texts like the training text whose confidence is under half their probability."""
_DOCUMENTS = 4_000  # the bar then varies by a few percent
_LEAST_BAR = 0.01  # where documents share no words, chance would otherwise pass for likeness
_OF_THE_TOPIC = np.zeros(0)


def confidence(
    parameters: Parameters,
    encoded: Encoded,
    gamma: NDArray[np.float64],
    probability: NDArray[np.float64] | None,
    answers: NDArray[np.int32],
) -> NDArray[np.float64]:
    """(D,) from 0 to 1, and 0 for a document with no known word.

    `probability` is the likeliest category's, (D,) and finite, or None for the likeliest topic's.
    `answers` has a number for what each topic stands for, or -1.
    """
    counts, n_tokens, n_known = encoded
    if (bar := parameters.likeness_bar) is None:
        likeliest = gamma.max(axis=1) / gamma.sum(axis=1) if probability is None else probability
        return likeliest * n_known / np.maximum(n_tokens, 1)
    given = _OF_THE_TOPIC if probability is None else probability
    table, result = parameters.e_step.table, np.zeros(len(gamma))
    scratch = np.empty(table.shape[1], np.float32), np.empty(table.shape[1])
    inputs = *counts, n_tokens, n_known, gamma, given, answers, table, bar, *parameters.centroids, *scratch
    confidences(*inputs, result)
    return result


def calibrated(
    parameters: Parameters, corpus: Corpus, sample: Counts, updated: Parameters | None
) -> Parameters:
    """With the bar that a sample of the corpus sets. `updated` is the model that it was added to, if any."""
    if updated and updated.likeness_bar is None:
        return parameters
    documents = sample.take(np.random.default_rng(0).permutation(sample.n_documents)[:_DOCUMENTS])
    gamma, _ = parameters.e_step(documents, tol=ROUGH_TOL, n_threads=1)
    likeness = np.empty(len(gamma))
    likeness_if_unseen(*documents, gamma, parameters.centroids, likeness)
    n_known = corpus.term_frequency.sum()
    bar = max(np.quantile(likeness, _UNDER_THE_BAR) * (n_known / corpus.n_tokens) ** 2, _LEAST_BAR)
    if updated and updated.likeness_bar:
        # An update's documents may be few and on one subject, so they move the bar only by their weight.
        bar = updated.likeness_bar + (bar - updated.likeness_bar) * n_known / parameters.term_frequency.sum()
    return replace(parameters, likeness_bar=float(bar))
