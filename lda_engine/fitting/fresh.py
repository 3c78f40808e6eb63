"""A fit that follows no model: from random topics, and from seed words where there are some."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus import Corpus
from lda_engine.counts import Counts
from lda_engine.errors import Notice, listed
from lda_engine.fitting.run import TrainingRun
from lda_engine.fitting.types import FitOptions, FittedTopics, Start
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

    def plant(self, run: TrainingRun, counts: NDArray[np.float32], settled: dict[str, int]) -> dict[str, int]:
        """Choose each label's topic, and start it in K x V `counts` if it is a free one."""
        free = np.flatnonzero(~counts.any(axis=1)).tolist()
        seeded = self._place(counts, settled, free)
        for label, row in seeded.items():
            if row in free:
                counts[row] = self._starting_counts(label, run.sample, run.n_words)
        return seeded

    def fit(
        self, run: TrainingRun, options: FitOptions, start: Start, seeded: dict[str, int]
    ) -> FittedTopics:
        """Fit with the seeds' pseudo-counts, then take them out, so that the model holds only real counts."""
        if not seeded:
            return run.fit(options, start)
        pull = self._prior_counts(seeded, options.n_topics, run.corpus)
        prior = pull if start.prior_counts is None else pull + start.prior_counts
        found = run.fit(options, replace(start, prior_counts=prior))
        return replace(found, topic_word=np.maximum(found.topic_word - pull, 0), seeded=seeded)

    def _starting_counts(self, label: str, documents: Counts, n_words: int) -> NDArray[np.float32]:
        """The words of the documents that use the seeds, each document weighted by how densely it does."""
        matrix = documents.to_sparse(n_words)
        density = matrix[:, self.words[label]].sum(axis=1) / documents.lengths()
        counts: NDArray[np.float32] = (matrix.T @ (density / max(density.max(), 1e-12))).astype(np.float32)
        counts[self.words[label]] += 1
        return counts

    def _prior_counts(self, rows: dict[str, int], n_topics: int, corpus: Corpus) -> NDArray[np.float32]:
        """(K, V) pseudo-counts that hold each topic of `rows` to its seeds while it trains."""
        prior = np.zeros((n_topics, len(corpus.vocabulary)), np.float32)
        pull = _PULL * corpus.term_frequency.sum() / n_topics
        for label, row in rows.items():
            words = self.words[label]
            prior[row, words] = corpus.term_frequency[words] + pull / len(words)
        return prior

    def _place(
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


def fit_fresh(run: TrainingRun, n_topics: int, seeds: Seeds) -> FittedTopics:
    options = run.fit_options(n_topics)
    if not seeds.words:
        return run.fit(options, Start())
    counts = np.zeros((n_topics, run.n_words), np.float32)
    return seeds.fit(run, options, Start(topic_word=counts), seeds.plant(run, counts, {}))
