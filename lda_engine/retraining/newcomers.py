"""Starting points for free topics, taken from the documents that the other topics explain worst."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.evaluation.measures import document_of_entry, pieces, word_probabilities
from lda_engine.inference import EStep
from lda_engine.model.parameters import as_probabilities
from lda_engine.training import FitOptions, fit

_SPARE_PROPOSALS = 4
_ROUGH_TOL = 1e-2


def propose_topics(
    n_wanted: int,
    known: NDArray[np.float32],
    alpha: NDArray[np.float64],
    documents: Counts,
    options: FitOptions,
) -> NDArray[np.float32]:
    """(n_wanted, V) word counts that add most to the `known` topics (a beta) on these documents."""
    n_words = known.shape[1]
    e_step, beta_by_word = EStep(known, alpha), np.ascontiguousarray(known.T)
    explained = np.concatenate(
        [
            word_probabilities(
                piece, e_step(piece, n_threads=options.n_threads, tol=_ROUGH_TOL)[0], beta_by_word
            )
            for piece in pieces([documents])
        ]
    )
    owner = document_of_entry(documents)

    # Against the plain word frequencies, so that rare words alone do not make a document stand out.
    frequency = np.bincount(documents.indices, minlength=n_words) / len(documents.indices)
    log_ratio = np.log(frequency[documents.indices] / explained)
    shortfall = np.bincount(owner, log_ratio) / np.diff(documents.indptr)
    n_proposals = n_wanted + _SPARE_PROPOSALS
    n_worst = int(np.ceil(documents.n_documents * n_proposals / (n_proposals + len(known))))
    worst = documents.take(np.sort(np.argsort(-shortfall, kind="stable")[:n_worst]))
    proposals = fit(
        [worst], n_words, FitOptions(n_topics=n_proposals, seed=options.seed, n_threads=options.n_threads)
    ).topic_word

    def gain(proposal: NDArray[np.float32]) -> float:
        """The log-likelihood won if each document may draw half its words from the proposal."""
        ratio = np.log((proposal[documents.indices] / explained + 1) / 2)
        return float(np.maximum(np.bincount(owner, ratio), 0).sum())

    gains = np.array([gain(proposal) for proposal in as_probabilities(proposals + np.float32(1e-6))])
    return proposals[np.argsort(-gains, kind="stable")[:n_wanted]]
