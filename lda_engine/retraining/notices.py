"""What a retraining did that its caller may not have meant."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lda_engine.documents import Document
from lda_engine.errors import Notice, listed
from lda_engine.evaluation.measures import likeliest_topics
from lda_engine.evaluation.similarity import word_ids_in
from lda_engine.evaluation.top_words import TOP_WORDS, top_indices
from lda_engine.fitting.run import TrainingRun
from lda_engine.model.model import Model
from lda_engine.options import TrainOptions

_RISE = 3  # times as frequent as before
_MOST_REPEATS = 5  # counted in one document, so that no table or listing makes a word rise
_SURPRISE, _SOME_SURPRISE = 10, 3
"""Log-likelihood ratios of a rise: for a subject's first word, which chance must hardly ever give among
thousands, and for the words that come with it."""
_FIRST_WORDS = 10  # tried in turn
_SUBJECT_WORDS = 3  # fewer may be a name or a date
_SUBJECT_SHARE = 0.02  # of the documents, or less if that is half a topic's worth


def with_notices(model: Model, parent: Model, run: TrainingRun, asked: TrainOptions) -> Model:
    """`model` is aligned to `parent`, and was trained by `run` with the options `asked`."""
    notices = tuple(_options_reset(model, parent, asked))
    if asked.mode == "refit" and model.n_topics == parent.n_topics and parent.info.source == "trained":
        notices += tuple(_new_subject(model, parent, run))
    return replace(model, info=model.info.model_copy(update={"warnings": (*model.info.warnings, *notices)}))


def _options_reset(model: Model, parent: Model, asked: TrainOptions) -> Iterator[Notice]:
    before, now = _lists(parent), _lists(model)
    lost = [
        f"{listed([repr(entry) for entry in sorted(missing)])} from `{name}`"
        for name in before
        if (missing := before[name] - now[name])
    ]
    if lost and asked.mode != "fresh":
        yield Notice(
            "options_reset",
            f"These entries of the version before were dropped: {'; '.join(lost)}. "
            "To keep them, give the whole list.",
        )


def _lists(model: Model) -> dict[str, set[str]]:
    options, text = model.info.options or TrainOptions(), model.parameters.pipeline.options
    return {
        "seed_topics": set(options.seed_topics or ()),
        "text.stop_words": set(text.stop_words),
        "text.keep_words": set(text.keep_words),
    }


def _new_subject(model: Model, parent: Model, run: TrainingRun) -> Iterator[Notice]:
    """Words that were rare before and now occur together, in documents that no new topic has taken."""
    assert model.changes is not None
    if not model.changes.kept:
        return
    sample, parameters = run.sample, model.parameters
    present = sample._replace(data=np.ones_like(sample.data)).to_sparse(run.n_words)
    n_documents = np.bincount(sample.indices, minlength=run.n_words)
    surprise = _surprise(run, parent, n_documents)
    known = {word for topic in parent.parameters.leading_words for word in topic}
    new_ids = [topic.topic_id for topic in model.changes.new]
    for first in top_indices(surprise, _FIRST_WORDS):
        if surprise[first] < _SURPRISE:
            return
        has_first = present[:, [first]].toarray().ravel()
        together = has_first @ present >= min(_RISE * has_first.mean(), 0.9) * n_documents
        words = np.flatnonzero(together & (surprise >= _SOME_SURPRISE))
        rows = np.flatnonzero(present[:, words] @ surprise[words] >= _SURPRISE)
        share, shown = len(rows) / sample.n_documents, words[top_indices(surprise[words], TOP_WORDS)]
        if (
            len(words) >= _SUBJECT_WORDS
            and share >= min(_SUBJECT_SHARE, 0.5 / model.n_topics)
            # A subject that has only grown has its topic.
            and np.mean([parameters.vocabulary[word] in known for word in shown]) < 0.5
            and np.isin(likeliest_topics(parameters.e_step, sample.take(rows), run.n_threads), new_ids).mean()
            < 1 / 3
        ):
            yield Notice(
                "new_subject",
                f"About {share:.0%} of the documents are on a new subject that has no topic of its own: "
                f"{listed([parameters.word(word) for word in shown])}. "
                f'To give it one, refit with `"n_topics": {model.n_topics + 1}`.',
            )
            return


def _surprise(run: TrainingRun, parent: Model, n_documents: NDArray[np.intp]) -> NDArray[np.float64]:
    """(V,) the evidence that each word is more frequent than in the corpus before."""
    source, corpus, sample = parent.parameters, run.corpus, run.sample
    frequency = source.term_frequency
    # Both ways, since either version may count several of the other's words as one.
    forward = word_ids_in(source.vocabulary, source.pipeline, corpus.vocabulary, corpus.pipeline)
    backward = word_ids_in(corpus.vocabulary, corpus.pipeline, source.vocabulary, source.pipeline)
    before = np.maximum(
        np.bincount(forward[forward >= 0], frequency[forward >= 0], run.n_words),
        np.append(frequency, max(frequency.min(), 1))[backward],
    )
    now = np.bincount(sample.indices, np.minimum(sample.data, _MOST_REPEATS), run.n_words)
    ratio = sample.data.sum(dtype=np.float64) / frequency.sum()
    risen = np.flatnonzero(now > _RISE * ratio * before)

    # A word that the parent dropped, as a stop word or as too common, is not new.
    unknown = risen[backward[risen] < 0]
    texts = [Document(text=corpus.pipeline.display(corpus.vocabulary[word])) for word in unknown]
    common = np.array([corpus.vocabulary[word] in source.pipeline.too_common for word in unknown], np.bool_)
    risen = np.setdiff1d(risen, unknown[common | (source.encoder.encode(texts).n_tokens != 1)])

    new = n_documents[risen]
    old = new * before[risen] / now[risen]
    expected = (new + old) / (1 + ratio)
    surprise = np.zeros(run.n_words)
    surprise[risen] = new * np.log(new / (ratio * expected)) + old * np.log(np.maximum(old, 1e-12) / expected)
    return surprise
