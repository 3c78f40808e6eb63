"""From a corpus and its topics to their profiles."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus import Corpus
from lda_engine.corpus.subsets import Subset
from lda_engine.counts import Counts, Shards
from lda_engine.evaluation.measures import pieces
from lda_engine.evaluation.top_words import top_indices
from lda_engine.families import specificity
from lda_engine.fitting.run import TrainingRun
from lda_engine.fitting.topic_id.meaning import main_directions, unit_rows
from lda_engine.kernels.table import by_word
from lda_engine.model.labels import distinct_labels
from lda_engine.model.model import Model
from lda_engine.model.parameters import Parameters
from lda_engine.model.profiles import MEANING_SIZE, Phrases, Profile
from lda_engine.profiling.phrases import LEAST_DOCUMENTS, Wording
from lda_engine.profiling.sides import sides_of
from lda_engine.progress import Progress, ProgressCallback
from lda_engine.text.languages import function_words
from lda_engine.vectors import word_vectors

_EXCERPT = 600  # characters: a text's beginning names its subject, and its end is signatures
_TEXTS, _TEXTS_A_TOPIC = 5000, (60, 500)
_PROSE, _HARDLY_PROSE = 0.2, 0.3
"""Where the first share of a corpus's words are function words, junk has under the second of that rate."""
_MOST_JUNK = 0.2  # of the documents; more are a second language of the corpus
_MEANT_WORDS = 5000  # the rest are too light to move a topic's vector
_DOUBT = 7  # tokens


def topics_of(
    shards: Shards, parameters: Parameters, n_threads: int | None, progress: ProgressCallback
) -> NDArray[np.intp]:
    """Each document's topic, or -1 if it has none of the model's words."""
    found = []
    for piece in pieces(shards):
        progress(Progress(stage="evaluating"))
        known = piece.where(piece.indices < len(parameters.vocabulary))
        gamma, _ = parameters.e_step(known, n_threads=n_threads)
        found.append(np.where(np.diff(known.indptr) > 0, gamma.argmax(axis=1), -1))
    return np.concatenate(found)


def profiles_of(
    corpus: Corpus, topic_ids: NDArray[np.intp], parameters: Parameters, standing: dict[int, Profile]
) -> list[Profile]:
    """The topics in `standing` keep those profiles, and so their labels."""
    n_topics = len(parameters.alpha)
    sizes = np.bincount(topic_ids + 1, minlength=n_topics + 1)[1:].astype(np.float64)
    rows = _some_of_each(topic_ids, int(np.clip(_TEXTS // n_topics, *_TEXTS_A_TOPIC)))
    if not len(rows):
        return [standing.get(k) or Profile(n_documents=0) for k in range(n_topics)]
    drawn = np.isin(np.arange(len(topic_ids)), rows)
    phrases, is_junk = [Phrases() for _ in sizes], np.zeros(n_topics, np.bool_)
    if parameters.pipeline.rules.kind == "words" and corpus.raw.n_texts == corpus.n_documents:
        texts = [text for batch in corpus.raw.take(rows, _EXCERPT) for text in cast(list[str], batch)]
        topic_of_text = dict(zip(texts, topic_ids[rows].tolist(), strict=True))  # copies count once
        wording, of_text = Wording.of([*topic_of_text], parameters), np.array([*topic_of_text.values()])
        phrases = wording.phrases(of_text, sizes)
        is_junk = _junk(wording, of_text, sizes, parameters.pipeline.languages)
    taken = [profile.label for profile in standing.values() if profile.label]
    labels = distinct_labels([{} if k in standing else phrases[k] for k in range(n_topics)], taken)
    sides = sides_of(Counts.concatenate(Subset((corpus.shards, drawn))), topic_ids[rows], parameters)
    return [
        standing.get(k)
        or Profile(
            n_documents=sizes[k], label=labels[k], phrases=phrases[k], sides=sides[k], is_junk=is_junk[k]
        )
        for k in range(n_topics)
    ]


def profiled(run: TrainingRun, parameters: Parameters, updated: Model | None) -> Parameters:
    """With its profiles. `updated` is the model that the run's documents were added to, if any."""
    corpus = run.corpus
    topic_ids = topics_of(corpus.shards, parameters, run.n_threads, run.progress)
    topic_ids[~run.chosen] = -1
    topic_ids[corpus.n_documents - corpus.n_private :] = -1
    standing = _updated_profiles(updated, topic_ids, run.options.decay or 1) if updated else {}
    profiles = profiles_of(corpus, topic_ids, parameters, standing)
    is_english = corpus.pipeline.rules.kind == "words" and corpus.pipeline.languages[:1] == ("en",)
    if run.for_topic_id and run.options.guide != "none" and is_english:
        profiles = with_meanings(profiles, parameters)
    return replace(parameters, profiles=tuple(profiles))


def _updated_profiles(model: Model, topic_ids: NDArray[np.intp], decay: float) -> dict[int, Profile]:
    """Only their counts change: an update's few documents say little of topics that have had many."""
    before, added = model.parameters, np.bincount(topic_ids + 1, minlength=model.n_topics + 1)[1:]
    guessed = model.info.corpus.n_documents if model.info.corpus else added.sum()
    total = sum(profile.n_documents for profile in before.profiles) or guessed
    sizes = decay * total * before.document_shares + added[: model.n_topics]
    profiles = before.profiles or [Profile(n_documents=0)] * model.n_topics
    return {k: profiles[k].model_copy(update={"n_documents": size}) for k, size in enumerate(sizes.tolist())}


def with_meanings(profiles: Sequence[Profile], parameters: Parameters) -> list[Profile]:
    """With each topic's mean word vector, along the directions in which the topics differ most."""
    counts = parameters.word_counts(1.0)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-12)
    words = top_indices(shares.max(axis=0), _MEANT_WORDS)
    vectors, shares = word_vectors([*map(parameters.word, words)]), shares[:, words]
    vectors -= shares.sum(axis=0) @ vectors / max(shares.sum(), 1e-12)
    means = unit_rows(shares * np.sqrt(specificity(by_word(counts[:, words]), _DOUBT)) @ vectors)
    places = (means @ main_directions(means, min(MEANING_SIZE, len(means)))).astype(np.float64).round(3)
    return [
        profile.model_copy(update={"meaning": tuple(place)})
        for profile, place in zip(profiles, places.tolist(), strict=True)
    ]


def _some_of_each(topic_ids: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """Ascending rows: so many random documents of each topic, or all that it has."""
    order = np.random.default_rng(0).permutation(np.flatnonzero(topic_ids >= 0))
    order = order[np.argsort(topic_ids[order], kind="stable")]
    ranks = np.arange(len(order)) - np.searchsorted(topic_ids[order], topic_ids[order])
    return np.sort(order[ranks < most])


def _junk(
    wording: Wording, topic_ids: NDArray[np.intp], sizes: NDArray[np.float64], languages: Sequence[str]
) -> NDArray[np.bool_]:
    """Other languages, logs and tables all lack the function words of the corpus's main language."""
    of_word, listed = topic_ids[wording.documents], function_words(languages[0] if languages else "en")
    function, total = (
        np.bincount(of_word, np.array([*map(test, wording.words)])[wording.ids], len(sizes))
        for test in (listed.__contains__, bool)
    )
    usual = function.sum() / max(total.sum(), 1)
    lacking = (sizes >= LEAST_DOCUMENTS) & (function < _HARDLY_PROSE * usual * total)
    is_junk: NDArray[np.bool_] = lacking & (usual >= _PROSE and sizes @ lacking <= _MOST_JUNK * sizes.sum())
    return is_junk
