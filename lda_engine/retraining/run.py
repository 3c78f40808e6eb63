"""One training run's inputs, as every way of fitting needs them."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus import Corpus
from lda_engine.corpus.notes import Notes
from lda_engine.corpus.subsets import Subset, sample
from lda_engine.counts import Counts, Shards
from lda_engine.embeddings import SentenceEncoder
from lda_engine.model.model import Model
from lda_engine.options import TrainOptions
from lda_engine.progress import Progress, ProgressCallback
from lda_engine.retraining.categories import Categories
from lda_engine.text import Encoder
from lda_engine.training import (
    ALPHA_SUM,
    FILLER,
    Cluster,
    Embedded,
    Families,
    FitOptions,
    FittedTopics,
    Start,
    fit,
)

SAMPLE_ENTRIES = 2_000_000  # two shards' worth, so that trial fits cost the same on any larger corpus
_CONTRAST, _TAUGHT_CONTRAST = 0.8, 0.25
"""Less makes the likeliest topic more often right and mixtures less clear. Categories are for routing."""
_EMBEDDED_CHARACTERS = 3_000_000  # a minute or two on two cores; the other documents follow by their words
_MOST_EMBEDDED = 30_000  # bounds the vectors' memory, and the time of each step that uses them


@dataclass(frozen=True, kw_only=True)
class TrainingRun:
    corpus: Corpus
    notes: Notes
    chosen: NDArray[np.bool_]
    """The documents to train on."""
    followed: Model | None
    """The model that a refit or an update goes on from."""
    categories: Categories | None
    options: TrainOptions
    """With `fit_for` settled."""
    encoder: SentenceEncoder | None
    n_threads: int | None
    cluster: Cluster | None
    progress: ProgressCallback

    @property
    def n_words(self) -> int:
        return len(self.corpus.vocabulary)

    @property
    def for_topic_id(self) -> bool:
        return self.options.fit_for == "topic_id"

    @cached_property
    def families(self) -> Families:
        """An update keeps the model's filler: its documents, often on one theme, cannot show what that is."""
        corpus, options, before = self.corpus, self.options, self.followed and self.followed.parameters
        spared = np.zeros(0, np.intp)
        if wanted := [*options.text.keep_words, *chain(*(options.seed_topics or {}).values())]:
            spared = np.fromiter(
                chain(*map(Encoder(corpus.pipeline, corpus.vocabulary).word_ids, wanted)), np.intp
            )
        of_word = corpus.pipeline.families(corpus.vocabulary)
        contrast = min(_TAUGHT_CONTRAST if self.categories else _CONTRAST, before.contrast if before else 1)
        families = Families(of_word, corpus.term_frequency, spared, contrast)
        if not before or before.word_families is None or options.mode != "update":
            return families
        filler = of_word[np.flatnonzero(before.word_families == FILLER)]
        return families.without(np.setdiff1d(filler, of_word[spared]))

    @cached_property
    def documents(self) -> Shards:
        return Subset((self.corpus.shards, self.chosen))

    @cached_property
    def passages(self) -> Shards:
        """The short documents, and then the passages of the long ones."""
        cut = self.corpus.passages
        return Subset((self.corpus.shards, self._short), (cut.shards, self.chosen[cut.documents]))

    @property
    def shards(self) -> Shards:
        """What the trainers read."""
        return self.passages if self.for_topic_id else self.documents

    @cached_property
    def sample(self) -> Counts:
        """Enough of `shards` for trial fits, in bounded memory."""
        return sample(self.shards, SAMPLE_ENTRIES, self.options.seed)

    def fit_options(self, n_topics: int) -> FitOptions:
        options = self.options
        alpha = options.alpha_sum / n_topics if options.alpha_sum else options.alpha
        if alpha is None and self.for_topic_id:
            alpha = ALPHA_SUM / n_topics
        return replace(
            self.trial_options(n_topics),
            algorithm=options.algorithm,
            max_iter=options.max_iter,
            tol=options.tol,
            alpha=None if alpha is None else np.full(n_topics, alpha, np.float64),
            eta=options.eta_sum / self.n_words if options.eta_sum else options.eta,
        )

    def trial_options(self, n_topics: int) -> FitOptions:
        """For a fit that only informs the real one: it has the same aim, and the default trainer."""
        families = self.families if self.for_topic_id else None
        return FitOptions(
            n_topics=n_topics, seed=self.options.seed, n_threads=self.n_threads, families=families
        )

    def fit(self, options: FitOptions, start: Start) -> FittedTopics:
        start = replace(start, embedded=self._embed())
        if self.categories is not None:
            start = replace(start, categorised=self.categories.of_rows(self._origins[0]))
        return fit(
            self.shards, self.n_words, options, start=start, cluster=self.cluster, progress=self.progress
        )

    @cached_property
    def _short(self) -> NDArray[np.bool_]:
        short = self.chosen.copy()
        short[self.corpus.passages.documents] = False
        return short

    @cached_property
    def _origins(self) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """For each row of `passages`: its document, and where in that it begins."""
        cut, short = self.corpus.passages, np.flatnonzero(self._short)
        kept = self.chosen[cut.documents]
        return np.append(short, cut.documents[kept]), np.append(np.zeros(len(short)), cut.places[kept])

    def _embed(self) -> Embedded | None:
        if self.encoder is None:
            return None
        documents, places = self._origins
        rows = np.random.default_rng(self.options.seed).permutation(len(documents))[:_MOST_EMBEDDED]
        texts, room = [], _EMBEDDED_CHARACTERS
        for text in self.notes.excerpts(documents[rows], places[rows]):
            texts.append(text)
            if (room := room - len(text)) < 0:
                break
        vectors = self.encoder.embed(texts, self.n_threads, lambda: self.progress(Progress(stage="training")))
        # What all of a corpus's texts have in common says nothing about their topics.
        vectors -= vectors.mean(axis=0)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
        return Embedded(rows[: len(texts)], vectors)
