"""One training run's inputs, as every way of fitting needs them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import cast

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus import Corpus
from lda_engine.corpus.subsets import Subset, sample
from lda_engine.counts import Counts, Shards
from lda_engine.embeddings import SentenceEncoder
from lda_engine.errors import InvalidOptionsError
from lda_engine.families import Families
from lda_engine.fitting import Cluster, FitOptions, FittedTopics, Start, TopicIdOptions, fit
from lda_engine.fitting.topic_id import settings
from lda_engine.fitting.topic_id.categories import Categories
from lda_engine.fitting.topic_id.meaning import unit_rows
from lda_engine.fitting.topic_id.options import Embedded
from lda_engine.options import TrainOptions
from lda_engine.progress import Progress, ProgressCallback
from lda_engine.text import Encoder
from lda_engine.text.analyzer import WordAnalyzer
from lda_engine.vectors import word_vectors

SAMPLE_ENTRIES = 2_000_000  # two shards' worth, so that trial fits cost the same on any larger corpus


def families_of(corpus: Corpus, options: TrainOptions) -> Families:
    spared = np.zeros(0, np.intp)
    if wanted := [*options.text.keep_words, *chain(*(options.seed_topics or {}).values())]:
        encoder = Encoder(corpus.pipeline, corpus.vocabulary)
        spared = np.fromiter(chain(*map(encoder.word_ids, wanted)), np.intp)
    of_word, function_words = corpus.pipeline.families(corpus.vocabulary), set(corpus.pipeline.function_words)
    # A phrase such as "my card" is no better to show.
    is_function = [not function_words.isdisjoint(word.split(" ")) for word in corpus.vocabulary]
    return Families(of_word, corpus.term_frequency, spared).hiding(of_word[is_function])


def embedded_by(
    encoder: SentenceEncoder,
    corpus: Corpus,
    first: NDArray[np.bool_],
    seed: int,
    n_threads: int | None,
    progress: ProgressCallback,
) -> Embedded:
    """As many documents as there is time for, beginning with those marked `first`."""
    if corpus.raw.n_texts < corpus.n_documents:
        raise InvalidOptionsError(
            '`"guide": "embeddings"` reads text, and some documents are tokens or counts. '
            "Send text, or leave `guide` out."
        )
    order = np.argsort(np.random.default_rng(seed).random(len(first)) - first)[: settings.MOST_EMBEDDED]
    rows = np.sort(order)
    texts = [text for batch in corpus.raw.take(rows, settings.EXCERPT) for text in cast(list[str], batch)]
    if isinstance(analyzer := corpus.pipeline.analyzer(), WordAnalyzer):
        texts = analyzer.own_wording(texts)
    places = np.searchsorted(rows, order)
    places = places[np.cumsum([len(texts[at]) for at in places]) <= settings.EMBEDDED_CHARACTERS]

    def embed(texts: Sequence[str]) -> NDArray[np.float32]:
        return encoder.embed(texts, n_threads, lambda: progress(Progress(stage="training")))

    vectors = embed([texts[at] for at in places])
    mean = vectors.mean(axis=0)  # what all of a corpus's texts have in common says nothing about their topics
    return Embedded(rows[places], unit_rows(vectors - mean), lambda others: unit_rows(embed(others) - mean))


@dataclass(frozen=True, kw_only=True)
class TrainingRun:
    corpus: Corpus
    chosen: NDArray[np.bool_]
    """The documents to train on."""
    families: Families
    categories: Categories | None
    options: TrainOptions
    """With `fit_for` settled."""
    embedded: Embedded | None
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
            return TopicIdOptions(**vars(plain), families=self.families)
        return plain

    def fit(self, options: FitOptions, start: Start) -> FittedTopics:
        """The real fit, which reads the whole corpus and all that is known of its documents."""
        if isinstance(options, TopicIdOptions):
            options = replace(
                options,
                word_vectors=self._word_vectors(),
                embedded=self.embedded and self.embedded.for_rows(self._origins),
                categorised=self.categories.of_rows(self._origins) if self.categories else None,
            )
        return fit(
            self.shards, self.n_words, options, start=start, cluster=self.cluster, progress=self.progress
        )

    @cached_property
    def _short(self) -> NDArray[np.bool_]:
        short = self.chosen.copy()
        short[self.corpus.passages.documents] = False
        return short

    @cached_property
    def _origins(self) -> NDArray[np.intp]:
        """The document of each row of `passages`."""
        cut = self.corpus.passages.documents
        return np.append(np.flatnonzero(self._short), cut[self.chosen[cut]])

    def _word_vectors(self) -> NDArray[np.float32] | None:
        """Categories already group the documents by what they mean."""
        pipeline = self.corpus.pipeline
        if self.options.guide == "none" or self.categories or pipeline.rules.kind != "words":
            return None
        return word_vectors([*map(pipeline.display, self.corpus.vocabulary)])
