"""Each tool's way from counts to (beta, alpha). Options not named are the tool's defaults.

A contender converts its input first and returns the call to be timed.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_matrix

from lda_engine import LDA

Training = Callable[[], tuple[np.ndarray, np.ndarray]]


def ours(algorithm: str, counts: csr_matrix, n_topics: int, seed: int, n_threads: int) -> Training:
    def train():
        lda = LDA(n_topics, algorithm=algorithm, random_state=seed, n_jobs=n_threads).fit(counts)
        return lda.beta_, lda.alpha_

    return train


def scikit_learn(counts: csr_matrix, n_topics: int, seed: int, n_threads: int, **priors: float) -> Training:
    from sklearn.decomposition import LatentDirichletAllocation

    def train():
        lda = LatentDirichletAllocation(n_topics, max_iter=30, n_jobs=n_threads, random_state=seed, **priors)
        return lda.fit(counts).components_, np.full(n_topics, lda.doc_topic_prior_)

    return train


def scikit_learn_with_our_priors(counts: csr_matrix, n_topics: int, seed: int, n_threads: int) -> Training:
    """It cannot learn priors, so it is given those that `vem` learns, outside its time."""
    lda = LDA(n_topics, algorithm="vem", random_state=seed, n_jobs=n_threads).fit(counts)
    alpha = min(float(lda.alpha_.mean()), 1.0)  # It takes one value for all topics, and none above 1.
    return scikit_learn(counts, n_topics, seed, n_threads, doc_topic_prior=alpha, topic_word_prior=lda.eta_)


def gensim(counts: csr_matrix, n_topics: int, seed: int, n_threads: int) -> Training:
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel

    corpus, words = list(Sparse2Corpus(counts.T)), {word: str(word) for word in range(counts.shape[1])}

    def train():
        lda = LdaModel(corpus, n_topics, words, passes=10, alpha="auto", eval_every=None, random_state=seed)
        return lda.get_topics(), lda.alpha

    return train


def tomotopy(counts: csr_matrix, n_topics: int, seed: int, n_threads: int) -> Training:
    from tomotopy import LDAModel

    lda = LDAModel(k=n_topics, seed=seed)
    for document in _tokens(counts):
        lda.add_doc(document)

    def train():
        lda.train(1000, workers=n_threads)
        beta = [lda.get_topic_word_dist(topic) for topic in range(n_topics)]
        return _in_word_order(beta, lda.used_vocabs, counts), lda.alpha

    return train


def topica(counts: csr_matrix, n_topics: int, seed: int, n_threads: int) -> Training:
    import topica

    documents = _tokens(counts)

    def train():
        lda = topica.LDA(n_topics, seed=seed, num_threads=n_threads, sampler="sparse")
        lda.fit(documents, iters=1000, progress=False)
        return _in_word_order(lda.topic_word, lda.vocabulary, counts), lda.alpha

    return train


def _tokens(counts: csr_matrix) -> list[list[str]]:
    return [np.repeat(row.indices, row.data).astype(str).tolist() for row in counts if row.nnz]


def _in_word_order(beta, words, counts: csr_matrix) -> np.ndarray:
    ordered = np.zeros((len(beta), counts.shape[1]))
    ordered[:, [int(word) for word in words]] = beta
    return ordered


OURS = {algorithm: partial(ours, algorithm) for algorithm in ("vem", "gibbs", "online")}
CONTENDERS = OURS | {
    "scikit-learn": scikit_learn,
    "scikit-learn-our-priors": scikit_learn_with_our_priors,
    "gensim": gensim,
    "tomotopy": tomotopy,
    "topica": topica,
}
