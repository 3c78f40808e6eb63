"""How good topics are: coherence, diversity, perplexity, and warnings about dead, duplicate or dominant ones.

Documents are read one shard at a time, in pieces of bounded size.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts, Shards
from lda_engine.errors import Notice, listed
from lda_engine.evaluation.similarity import similarities
from lda_engine.evaluation.top_words import LeadingWords
from lda_engine.inference import EStep

_DOCUMENTS_AT_ONCE = 2_048  # a multiple of 64, since coherence packs documents into 64-bit words
_CELLS_AT_ONCE = 1_000_000  # keeps each temporary array to 4 MB

ROUGH_TOL = 1e-2  # for thetas that only rank topics or documents
_ENOUGH_DOCUMENTS = 20  # among fewer, one topic may get most by chance
TOPIC_WARNINGS = ("dead_topics", "duplicate_topics")
DEAD_SHARE = 0.02
"""A topic is dead under this fraction of an even share of the tokens, so one bar suits any K."""
DUPLICATE_SIMILARITY = 0.75  # far above a mere match: related topics are no fault


def pieces(shards: Shards) -> Iterator[Counts]:
    for shard in shards:
        for start in range(0, shard.n_documents, _DOCUMENTS_AT_ONCE):
            yield shard.rows(start, start + _DOCUMENTS_AT_ONCE)


def document_of_entry(counts: Counts) -> NDArray[np.intp]:
    return np.repeat(np.arange(counts.n_documents), np.diff(counts.indptr))


def coherence(top_words: NDArray[np.intp], n_words: int, shards: Shards) -> NDArray[np.float64]:
    """(K,) mean NPMI (Bouma 2009) over each topic's pairs of top words, by co-occurrence in documents.

    A pair that never co-occurs scores close to -1; one that is in every document scores 0.
    """
    first, second = np.triu_indices(top_words.shape[1], 1)
    if not len(first):
        return np.zeros(len(top_words))
    words = np.unique(top_words)
    row_of = np.full(n_words, len(words))  # one spare row takes all other words
    row_of[words] = np.arange(len(words))
    rows = row_of[top_words]

    alone, together, n_documents = np.zeros(rows.shape), np.zeros((len(rows), len(first))), 0
    for piece in pieces(shards):
        present = np.zeros((len(words) + 1, _DOCUMENTS_AT_ONCE), bool)
        present[row_of[piece.indices], document_of_entry(piece)] = True
        bits = np.packbits(present, axis=1).view(np.uint64)[rows]
        alone += np.bitwise_count(bits).sum(axis=2)
        together += np.bitwise_count(bits[:, first] & bits[:, second]).sum(axis=2)
        n_documents += piece.n_documents

    marginal = np.maximum(alone, 1) / n_documents
    joint = np.maximum(together / n_documents, 1e-12)
    npmi = np.log(joint / (marginal[:, first] * marginal[:, second])) / np.maximum(-np.log(joint), 1e-12)
    means: NDArray[np.float64] = npmi.mean(axis=1)
    return means


def diversity(top_words: NDArray[np.intp]) -> float:
    """The share of distinct words among all topics' top words."""
    return len(np.unique(top_words)) / top_words.size


def word_probabilities(
    counts: Counts, gamma: NDArray[np.float64], beta_by_word: NDArray[np.float32]
) -> NDArray[np.float64]:
    """p(word | document) for each entry of `counts`. `beta_by_word` is (V, K)."""
    theta = (gamma / gamma.sum(axis=1, keepdims=True)).astype(np.float32)
    documents = document_of_entry(counts)
    probabilities = np.empty(len(documents))
    step = max(_CELLS_AT_ONCE // theta.shape[1], 1)
    for start in range(0, len(documents), step):
        part = slice(start, start + step)
        probabilities[part] = np.einsum(
            "nk,nk->n", theta[documents[part]], beta_by_word[counts.indices[part]]
        )
    return probabilities


def perplexity(
    beta: NDArray[np.float32],
    alpha: NDArray[np.float64],
    held_out: Shards,
    n_threads: int | None = None,
    predictions: NDArray[np.float32] | None = None,
) -> float | None:
    """Document completion: infer theta from a random half of each document's tokens, and predict the rest.

    Unlike the variational bound, it is comparable across numbers of topics. None if no token is left.
    `predictions` are the topics' word probabilities, if those are not beta.
    """
    if not len(held_out):
        return None
    e_step, beta_by_word = (
        EStep(beta, alpha),
        np.ascontiguousarray((beta if predictions is None else predictions).T),
    )
    rng = np.random.default_rng(0)
    log_likelihood = n_predicted = 0.0
    for piece in pieces(held_out):
        seen = rng.binomial(piece.data.astype(np.int64), 0.5).astype(np.float32)
        unseen = (piece.data - seen).astype(np.float64)
        gamma, _ = e_step(piece._replace(data=seen).where(seen > 0), n_threads=n_threads)
        log_likelihood += (unseen * np.log(word_probabilities(piece, gamma, beta_by_word))).sum()
        n_predicted += unseen.sum()
    return float(np.exp(-log_likelihood / n_predicted)) if n_predicted else None


def likeliest_topics(e_step: EStep, documents: Counts, n_threads: int | None) -> NDArray[np.intp]:
    gammas = (e_step(piece, n_threads=n_threads, tol=ROUGH_TOL)[0] for piece in pieces([documents]))
    return np.concatenate([gamma.argmax(axis=1) for gamma in gammas])


def dominance_warnings(topic_ids: NDArray[np.intp], labels: Sequence[str], cure: str) -> list[Notice]:
    """Whether one topic gets many times an even share of the documents or, of a few topics, nearly all."""
    sizes, even = np.bincount(topic_ids), 1 / len(labels)
    share = sizes.max() / len(topic_ids)
    if len(topic_ids) < _ENOUGH_DOCUMENTS or share <= min(max(8 * even, 0.25), (1 + even) / 2):
        return []
    detail = (
        f'The topic "{labels[int(sizes.argmax())]}" is the likeliest for {share:.0%} of the documents. '
        f"Unless so many are on one subject, {cure}."
    )
    return [Notice("dominant_topic", detail)]


def topic_warnings(
    words: Sequence[LeadingWords],
    shares: NDArray[np.float64],
    tokens: NDArray[np.float64],
    among: NDArray[np.bool_],
) -> list[Notice]:
    """Topics that deserve a look in a model that is usable all the same."""
    dead = among & ((shares * len(shares) < DEAD_SHARE) | (tokens < 0.5))
    alive = among & ~dead
    twins = np.triu(similarities(words, words) >= DUPLICATE_SIMILARITY, 1) & np.outer(alive, alive)
    findings = (
        ("almost no tokens", "Ignore", [str(topic) for topic in np.flatnonzero(dead)]),
        ("nearly the same words", "Merge", [f"{first} and {second}" for first, second in np.argwhere(twins)]),
    )
    return [
        Notice(code, f"These topics have {fault}: {listed(names)}. {cure} them, or try a smaller `n_topics`.")
        for code, (fault, cure, names) in zip(TOPIC_WARNINGS, findings, strict=True)
        if names
    ]
