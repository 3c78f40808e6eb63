"""Corpora drawn from known topics, and how well a model found them."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

WORDS_PER_TOPIC = 20
SHARED_WEIGHT = 0.3
"""Of every topic. If each word had one topic, a trainer could find them all and never weigh a word."""


def word(topic, rank):
    """Letters only, so that it survives as text too."""
    return "".join(["w", *(chr(97 + digit) for digit in (*divmod(topic, 26), *divmod(rank, 26)))])


@dataclass(frozen=True)
class Planted:
    """Topic `k` alone has the words `word(k, 0)`, `word(k, 1)`, ..., heaviest first.

    The vocabulary ends with as many words that all topics share, each with weights of its own.
    """

    beta: np.ndarray
    vocabulary: list[str]

    @classmethod
    def with_topics(cls, n_topics):
        weights = 1 / np.arange(2, WORDS_PER_TOPIC + 2)
        vocabulary = [word(k, rank) for k in range(n_topics) for rank in range(WORDS_PER_TOPIC)]
        vocabulary += [f"shared{chr(97 + rank)}" for rank in range(WORDS_PER_TOPIC)]
        own = np.kron(np.eye(n_topics), weights / weights.sum())
        shared = np.random.default_rng(0).dirichlet(np.full(WORDS_PER_TOPIC, 2), n_topics)
        return cls(np.hstack([(1 - SHARED_WEIGHT) * own, SHARED_WEIGHT * shared]), vocabulary)

    def counts(self, n_documents, *, topics=None, length=40, alpha=0.1, seed=0):
        """A dense (documents, words) matrix drawn from `topics` (default: all)."""
        rng = np.random.default_rng(seed)
        beta = self.beta if topics is None else self.beta[list(topics)]
        mixtures = rng.dirichlet(np.full(len(beta), alpha), n_documents) @ beta
        return rng.multinomial(length, mixtures / mixtures.sum(axis=1, keepdims=True))

    def documents(self, n_documents, **options):
        """The same as lists of tokens."""
        return [np.repeat(self.vocabulary, row).tolist() for row in self.counts(n_documents, **options)]

    def worst_error(self, beta, vocabulary=None):
        """The largest total variation distance of a planted topic from its own row of `beta`.

        Rows are assigned one to one, so topics that collapse into one fail.
        """
        if vocabulary is not None:
            column = {word: index for index, word in enumerate(vocabulary)}
            beta = np.pad(beta, ((0, 0), (0, 1)))[:, [column.get(word, -1) for word in self.vocabulary]]
        distances = 1 - np.minimum(self.beta[:, None], beta[None]).sum(axis=2)
        return distances[linear_sum_assignment(distances)].max()


def topic_of(model, planted_topic):
    """The id that `model` gives to a document purely of that planted topic."""
    return model.infer([[word(planted_topic, rank) for rank in range(5)] * 4])[0].topic_id
