"""Guiding topics by seed words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus import Corpus
from lda_engine.counts import Counts
from lda_engine.errors import Notice, listed
from lda_engine.text import Encoder

_PULL = 0.05
"""A seeded topic's pseudo-counts, beyond its seeds' own frequencies, as a share of an average topic.

Small, so that the seeds hold the topic and the documents still choose its other words.
"""


@dataclass(frozen=True)
class Seeds:
    words: dict[str, NDArray[np.intp]]
    """Word ids by label, for the labels that have any."""
    notices: list[Notice]

    @classmethod
    def look_up(cls, seed_topics: dict[str, list[str]] | None, corpus: Corpus) -> "Seeds":
        if not seed_topics:
            return cls({}, [])
        encoder = Encoder(corpus.pipeline, corpus.vocabulary)
        words, notices = {}, []
        for label, seeds in seed_topics.items():
            found = {seed: encoder.word_ids(seed) for seed in seeds}
            if ids := sorted({word for word_ids in found.values() for word in word_ids}):
                words[label] = np.array(ids, np.intp)
            if missing := [repr(seed) for seed, word_ids in found.items() if not word_ids]:
                effect = "The others guide the topic." if ids else "None is left, so no topic has this label."
                notices.append(
                    Notice(
                        "seed_words_missing",
                        f"These seed words of {label!r} are not in the vocabulary: {listed(missing)}. "
                        f"{effect} Check their spelling, or list them in `text.keep_words`.",
                    )
                )
        return cls(words, notices)

    def starting_counts(self, label: str, documents: Counts, n_words: int) -> NDArray[np.float32]:
        """The words of the documents that use the seeds, each document weighted by how densely it does."""
        matrix = documents.to_sparse(n_words)
        density = matrix[:, self.words[label]].sum(axis=1) / documents.lengths()
        counts: NDArray[np.float32] = (matrix.T @ (density / max(density.max(), 1e-12))).astype(np.float32)
        counts[self.words[label]] += 1
        return counts

    def prior_counts(self, rows: dict[str, int], n_topics: int, corpus: Corpus) -> NDArray[np.float32]:
        """(K, V) pseudo-counts that hold each topic of `rows` to its seeds while it trains."""
        prior = np.zeros((n_topics, len(corpus.vocabulary)), np.float32)
        pull = _PULL * corpus.term_frequency.sum() / n_topics
        for label, row in rows.items():
            words = self.words[label]
            prior[row, words] = corpus.term_frequency[words] + pull / len(words)
        return prior

    def place(
        self, beta: NDArray[np.float32], settled: dict[str, int], free: Sequence[int]
    ) -> dict[str, int]:
        """A topic for each label: the one it had, else one that already has its seeds, else a free one."""
        rows = {label: row for label, row in settled.items() if label in self.words}
        for label, words in self.words.items():
            if label in rows:
                continue
            affinity = (beta[:, words] / np.maximum(beta[:, words].sum(axis=0), 1e-30)).mean(axis=1)
            affinity[list(rows.values())] = -1
            unused = [row for row in free if row not in rows.values()]
            rows[label] = unused[0] if unused and affinity.max() < 0.5 else int(affinity.argmax())
        return rows
