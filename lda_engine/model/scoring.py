"""From a document's words to its answer. Whatever asks a model about documents comes through `score`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lda_engine.inference import DEFAULT_TOL
from lda_engine.kernels.likeness import confidences, scratch_for
from lda_engine.model.naming import Naming
from lda_engine.model.parameters import Parameters
from lda_engine.model.results import Inference, Status
from lda_engine.text.encoder import Encoded


def score(
    parameters: Parameters,
    naming: Naming,
    encoded: Encoded,
    *,
    ids: Sequence[str | None] | None = None,
    min_confidence: float = 0.0,
    n_threads: int | None = None,
    tol: float = DEFAULT_TOL,
) -> Inference:
    """Each document's answer, which does not depend on the others."""
    gamma, converged = parameters.e_step(encoded.counts, n_threads=n_threads, tol=tol)
    topic_id, whole, rows = gamma.argmax(axis=1), gamma.sum(axis=1), np.arange(len(gamma))
    probability = gamma[rows, topic_id] / whole

    answer, answer_probability, category_shares, is_known = topic_id, probability, None, encoded.n_known > 0
    router, margins = parameters.router, encoded.margins
    if n_categories := len(naming.categories):
        shares = router.topic_shares(margins.scores, gamma) if router and margins else gamma / whole[:, None]
        shares = naming.summed(shares)
        answer = shares.argmax(axis=1)
        answer_probability, category_shares = shares[rows, answer], shares[:, :n_categories]
    confidence = _confidence(parameters, naming, encoded, gamma, answer, answer_probability)

    if not is_known.all():
        if n_categories and margins:
            # Only the router knows these documents' words. All topics tie, and their category's largest wins.
            routed = np.flatnonzero(margins.has_word & ~is_known)
            topic_id[routed] = (parameters.shares - (naming.answer_of_topic != answer[routed, None])).argmax(
                axis=1
            )
            probability[routed], is_known[routed] = gamma[routed, topic_id[routed]] / whole[routed], True
        topic_id, probability = np.where(is_known, topic_id, -1), np.where(is_known, probability, np.nan)
        answer = np.where(is_known, answer, n_categories)
    category = category_probability = None
    if n_categories:
        category = [naming.categories[each] if each < n_categories else None for each in answer.tolist()]
        category_probability = np.where(answer < n_categories, answer_probability, np.nan)

    topics = topic_id.tolist()
    return Inference(
        ids=list(ids or [None] * len(gamma)),
        topic_id=topic_id,
        topic_key=[naming.keys[k] if k >= 0 else None for k in topics],
        label=[naming.labels[k] if k >= 0 else None for k in topics],
        probability=probability,
        status=[
            _status(topic >= 0, settled, trust < min_confidence)
            for topic, settled, trust in zip(topics, converged.tolist(), confidence.tolist(), strict=True)
        ],
        category=category,
        category_probability=category_probability,
        confidence=confidence,
        n_tokens=encoded.n_tokens,
        n_known=encoded.n_known,
        gamma=gamma,
        _category_shares=category_shares,
        _naming=naming,
    )


def _confidence(
    parameters: Parameters,
    naming: Naming,
    encoded: Encoded,
    gamma: NDArray[np.float64],
    answer: NDArray[np.intp],
    probability: NDArray[np.float64],
) -> NDArray[np.float64]:
    """(D,) the answer's probability, lowered as far as the text is unlike the training text."""
    counts, n_tokens, n_known, margins = encoded
    if (bar := parameters.likeness_bar) is None:
        return probability * n_known / np.maximum(n_tokens, 1)
    table, result = parameters.e_step.table, np.zeros(len(gamma))
    documents = *counts, n_tokens, n_known, gamma, answer, probability
    # A router's probability is a chance of being right as it is.
    is_chance = margins is not None and bool(naming.categories)
    model = naming.answer_of_topic, table, bar, is_chance, *parameters.centroids
    confidences(*documents, *model, scratch_for(len(counts.data), gamma.shape[1]), result)
    return result


def _status(is_known: bool, converged: bool, uncertain: bool) -> Status:
    if not is_known:
        return "no_known_words"
    if uncertain:
        return "uncertain"
    return "ok" if converged else "not_converged"
