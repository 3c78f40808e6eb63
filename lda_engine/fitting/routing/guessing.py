"""The likeliest category of each document that has none, so that those documents teach too.

The labelled documents hold the categories in place while all are grouped, as for the topic id.
"""

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.fitting.routing import settings
from lda_engine.fitting.routing.examples import Examples
from lda_engine.fitting.routing.linear import widest_margins
from lda_engine.fitting.topic_id.grouping import Grouping, Problem
from lda_engine.fitting.topic_id.meaning import Meaning, unit_rows
from lda_engine.kernels.table import as_matrix, by_word, zero_table
from lda_engine.router import probabilities


def guess(
    examples: Examples, truth: NDArray[np.bool_], encoded: NDArray[np.float32] | None, n_threads: int | None
) -> NDArray[np.float32]:
    """Documents x categories: each one's share. `encoded` has a sentence encoder's vectors, or zeros."""
    (n_documents, n_categories), labelled = truth.shape, has_label(truth)
    costs, everyone = labelled.astype(np.float32), np.arange(n_documents)
    weights = widest_margins(examples.sparse, examples.n_sparse, examples.dense, truth, costs)
    first = _standardised(examples.margins(everyone, np.ascontiguousarray(weights)))
    lean = first * (settings.LEAST_LEAN + labelled.sum() / n_categories / settings.LABELS_TO_LEAN)
    meanings = [Meaning.of_words(unit_rows(examples.dense), examples.words)] if examples.dense.size else []
    if encoded is not None:
        no_words = Counts(np.zeros(n_documents + 1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32))
        by_encoder = _standardised(encoded @ widest_margins(no_words, 0, encoded, truth, costs))
        by_encoder *= encoded.any(axis=1, keepdims=True)
        first, lean = (first + by_encoder) / 2, lean + settings.ENCODER_LEAN * by_encoder
        meanings.append(Meaning.of_sentences(encoded))

    weight = np.clip(settings.LABELLED_SHARE * (~labelled).sum() / labelled.sum(), 1, settings.MOST_WEIGHT)
    mass, words = np.where(labelled, weight, 1).astype(np.float32), examples.words
    problem = Problem(
        documents=words._replace(data=words.data * np.repeat(mass, np.diff(words.indptr))),
        prior=zero_table(words.indices.max(initial=0) + 1, n_categories),
        n_groups=n_categories,
        meanings=tuple(meaning._replace(mass=mass) for meaning in meanings),
        lean=by_word(lean.T),
        allowed=by_word((truth | ~labelled[:, None]).T.astype(np.float32)),
        kinds=everyone.astype(np.int32),
        n_threads=n_threads,
    )
    shares = probabilities(settings.GUESSING[0] * first, exclusive=True)
    shares[labelled] = truth[labelled] / truth[labelled].sum(axis=1, keepdims=True)
    found = Grouping(problem, by_word(shares.T))
    for sharpness in settings.GUESSING:
        found.step(sharpness, emphasise=True)
    return as_matrix(found.memberships, n_categories)


def has_label(truth: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.asarray(truth.any(axis=1))


def _standardised(margins: NDArray[np.float32]) -> NDArray[np.float32]:
    """Else a category whose few examples resemble everything would draw documents from all the others."""
    scores: NDArray[np.float32] = (margins - margins.mean(axis=0)) / (margins.std(axis=0) + 1e-6)
    scores -= scores.mean(axis=1, keepdims=True)
    scores /= scores.std(axis=1).mean() + 1e-6
    return scores
