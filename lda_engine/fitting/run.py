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
from lda_engine.families import Families
from lda_engine.fitting import Cluster, FitOptions, FittedTopics, Start, TopicIdOptions, fit
from lda_engine.fitting.topic_id import settings
from lda_engine.fitting.topic_id.categories import Categories
from lda_engine.fitting.topic_id.meaning import embed
from lda_engine.fitting.topic_id.options import Embedded
from lda_engine.options import TrainOptions
from lda_engine.progress import Progress, ProgressCallback
from lda_engine.text import Encoder

SAMPLE_ENTRIES = 2_000_000  # two shards' worth, so that trial fits cost the same on any larger corpus


def families_of(corpus: Corpus, options: TrainOptions) -> Families:
    spared = np.zeros(0, np.intp)
    if wanted := [*options.text.keep_words, *chain(*(options.seed_topics or {}).values())]:
        encoder = Encoder(corpus.pipeline, corpus.vocabulary)
        spared = np.fromiter(chain(*map(encoder.word_ids, wanted)), np.intp)
    return Families(corpus.pipeline.families(corpus.vocabulary), corpus.term_frequency, spared)


@dataclass(frozen=True, kw_only=True)
class TrainingRun:
    corpus: Corpus
    notes: Notes
    chosen: NDArray[np.bool_]
    """The documents to train on."""
    families: Families
    most_contrast: float = 1.0
    """For the topic id. Topics that go on from an earlier model's keep its contrast, if that is lower."""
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

    @property
    def contrast(self) -> float:
        return min(settings.TAUGHT_CONTRAST if self.categories else settings.CONTRAST, self.most_contrast)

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
        plain = FitOptions(n_topics=n_topics, seed=self.options.seed, n_threads=self.n_threads)
        if self.for_topic_id:
            return TopicIdOptions(**vars(plain), families=self.families, contrast=self.contrast)
        return plain

    def fit(self, options: FitOptions, start: Start) -> FittedTopics:
        """The real fit, which reads the whole corpus and all that is known of its documents."""
        if isinstance(options, TopicIdOptions):
            categorised = self.categories.of_rows(self._origins[0]) if self.categories else None
            options = replace(options, embedded=self._embed(), categorised=categorised)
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
        rows = np.random.default_rng(self.options.seed).permutation(len(documents))
        rows = rows[: settings.MOST_EMBEDDED]
        texts, alive = self.notes.excerpts(documents[rows], places[rows]), Progress(stage="training")
        return embed(self.encoder, rows, texts, self.n_threads, lambda: self.progress(alive))
