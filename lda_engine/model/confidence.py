"""The bar against which `score` measures how like the training text a document is."""

from dataclasses import replace

import numpy as np

from lda_engine.corpus import Corpus
from lda_engine.counts import Counts
from lda_engine.evaluation.measures import ROUGH_TOL
from lda_engine.kernels.likeness import likeness_if_unseen, scratch_for
from lda_engine.model.naming import Naming
from lda_engine.model.parameters import Parameters
from lda_engine.model.scoring import score
from lda_engine.text.encoder import Encoded

_UNDER_THE_BAR = 0.2
"""The share of texts like the training text whose confidence is under half their probability."""
_DOCUMENTS = 4_000  # the bar then varies by a few percent
_LEAST_BAR = 0.01  # where documents share no words, chance would otherwise pass for likeness


def calibrated(
    parameters: Parameters, corpus: Corpus, sample: Counts, updated: Parameters | None
) -> Parameters:
    """With the bar that a sample of the corpus sets. `updated` is the model that it was added to, if any."""
    if updated and updated.likeness_bar is None:
        return parameters
    documents = sample.take(np.random.default_rng(0).permutation(sample.n_documents)[:_DOCUMENTS])
    lengths = np.ceil(documents.lengths()).astype(np.int64)
    encoded, naming = Encoded(documents, lengths, lengths), Naming.blank(len(parameters.alpha))
    gamma = score(parameters, naming, encoded, n_threads=1, tol=ROUGH_TOL).gamma
    likeness = np.empty(len(gamma))
    likeness_if_unseen(*documents, gamma, parameters.centroids, scratch_for(len(documents.data), 0), likeness)
    n_known = corpus.term_frequency.sum()
    bar = max(np.quantile(likeness, _UNDER_THE_BAR) * (n_known / corpus.n_tokens) ** 2, _LEAST_BAR)
    if updated and updated.likeness_bar:
        # An update's documents may be few and on one subject, so they move the bar only by their weight.
        bar = updated.likeness_bar + (bar - updated.likeness_bar) * n_known / parameters.term_frequency.sum()
    return replace(parameters, likeness_bar=float(bar))
