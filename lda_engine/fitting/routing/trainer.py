"""Read a sample, guess the categories that it lacks, fit the weights, and check them on unseen documents."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus import Corpus
from lda_engine.counts import Counts
from lda_engine.fitting.routing import settings
from lda_engine.fitting.routing.calibration import calibrated, calibrated_one_by_one
from lda_engine.fitting.routing.examples import Examples, reading_of, words_of_all
from lda_engine.fitting.routing.guessing import guess, has_label
from lda_engine.fitting.routing.linear import fit_weights
from lda_engine.fitting.run import TrainingRun
from lda_engine.fitting.topic_id.categories import Categories
from lda_engine.fitting.topic_id.options import NO_CATEGORY
from lda_engine.progress import Progress
from lda_engine.router import Router
from lda_engine.text.encoder import words_of
from lda_engine.threads import run_tasks

_JOINT = re.compile(r"(?<=\w)[_./-]+(?=\w)|(?<=[a-z]{2})(?=[A-Z][a-z])")  # as in card_lost or CardLost


class Memory(NamedTuple):
    """What an update knows of the earlier documents, which are gone."""

    router: Router | None
    """With a column for each of the new model's categories."""
    examples: list[tuple[str, int]]
    """Texts that are made up from the earlier topics' words, each with its category."""


class Lessons(NamedTuple):
    """A category's labelled documents, those that were checked, and those of them that came out right."""

    labelled: float = 0
    checked: float = 0
    right: float = 0


class Taught(NamedTuple):
    router: Router
    categories: Categories
    """With a guess for each document that has none."""
    accuracy: float | None
    """The share of labelled documents that get their category from a router that has not seen them."""
    lessons: dict[str, Lessons]


@dataclass(frozen=True, kw_only=True)
class _Lesson:
    examples: Examples
    truth: NDArray[np.bool_]
    """Examples x categories."""
    encoded: NDArray[np.float32] | None
    head_start: NDArray[np.float32] | None

    def answers(self, hidden: NDArray[np.intp], n_threads: int | None) -> NDArray[np.float32]:
        """The scores of some labelled examples, when their labels are not known."""
        truth = self.truth.copy()
        truth[hidden] = False
        if not self.truth.any(axis=1).all():
            return guess(self.examples, truth, self.encoded, n_threads)[hidden]
        trust = has_label(truth).astype(np.float32)
        return self.margins(hidden, fit_weights(self.examples, truth, trust, self.head_start))

    def margins(self, rows: NDArray[np.intp], weights: NDArray[np.float32]) -> NDArray[np.float32]:
        margins = self.examples.margins(rows, weights)
        return margins if self.head_start is None else margins + self.head_start[rows]


def teach(
    run: TrainingRun, categories: Categories, usable: NDArray[np.bool_], memory: Memory | None
) -> Taught:
    """From the `usable` documents, and the categories' names and descriptions."""
    rng, earlier = np.random.default_rng(run.options.seed), memory and memory.router

    def keep_alive() -> None:
        run.progress(Progress(stage="training"))

    rows = _draw(run.corpus, categories.labels, usable, rng, guessing=memory is None)
    lesson = _read(run, categories, rows, memory)
    labelled = has_label(lesson.truth)
    # Corrections are the hard cases, and no fair sample to be judged on.
    is_fair = labelled[: len(rows)] & (rows < run.corpus.n_documents - run.corpus.n_private)
    folds = _folds(
        lesson.examples.sparse.rows(0, len(rows)), np.flatnonzero(is_fair), guessing=not labelled.all()
    )
    unseen = rng.permutation(np.flatnonzero(~labelled))[: min(settings.UNSEEN, (~labelled).sum() // 10)]

    def task(number: int) -> NDArray[np.float32]:
        """First the router's weights, then each fold's answers."""
        if number:
            return lesson.answers(folds[number - 1], 1)
        truth, trust = lesson.truth, labelled.astype(np.float32)
        if not labelled.all():
            shares = guess(lesson.examples, truth, lesson.encoded, 1)
            truth = np.where(
                labelled[:, None], truth, shares.argmax(axis=1)[:, None] == np.arange(shares.shape[1])
            )
            trust[~labelled] = settings.GUESS_COST * shares.max(axis=1)[~labelled]
            trust[unseen] = 0
        return fit_weights(lesson.examples, truth, trust, lesson.head_start)

    keep_alive()
    weights, *answers = run_tasks(task, 1 + len(folds), run.n_threads)
    keep_alive()
    router, checked = lesson.examples.router(weights, earlier), np.concatenate([rows[:0], *folds])
    scores = np.concatenate([lesson.truth[:0], *answers], dtype=np.float32)
    is_right = lesson.truth[checked, scores.argmax(axis=1)]
    n_right = int(is_right.sum())
    if earlier is not None:  # an update's documents are often of one kind
        router = replace(router, sharpness=earlier.sharpness, exclusive=earlier.exclusive)
    elif not labelled.all():
        router = calibrated(router, lesson.margins(unseen, weights), n_right, len(checked))
    elif lesson.truth.sum(axis=1).mean() > settings.SEVERAL:
        router = calibrated_one_by_one(router, scores, lesson.truth[checked])
    else:
        router = calibrated(router, scores, n_right, len(checked))
    if memory is None:
        categories = replace(categories, of_document=_sort_all(run.corpus, categories, router, keep_alive))
    tallies = zip(
        np.bincount(categories.labels.indices, minlength=len(categories.names)).tolist(),
        lesson.truth[checked].sum(axis=0).tolist(),
        lesson.truth[checked[is_right]].sum(axis=0).tolist(),
        strict=True,
    )
    lessons = dict(zip(categories.names, map(Lessons._make, tallies), strict=True))
    return Taught(router, categories, n_right / len(checked) if len(checked) else None, lessons)


def _draw(
    corpus: Corpus, labels: Counts, usable: NDArray[np.bool_], rng: np.random.Generator, *, guessing: bool
) -> NDArray[np.intp]:
    """As many documents as fit: some of every category, then the other labelled ones, then the rest."""
    tokens = np.concatenate([shard.lengths() for shard in corpus.shards])
    order = rng.permutation(np.flatnonzero(usable))
    is_labelled = np.diff(labels.indptr)[order] > 0
    labelled, others = (
        order[is_labelled],
        order[~is_labelled & (tokens[order] > 0)][: settings.MOST_UNLABELLED],
    )
    first = labels.indices[labels.indptr[labelled]]
    by_category = np.argsort(first, kind="stable")
    rank = np.empty_like(by_category)
    rank[by_category] = np.arange(len(first)) - np.searchsorted(first[by_category], first[by_category])
    order = labelled[np.argsort(np.minimum(rank, settings.FIRST_OF_A_CATEGORY), kind="stable")]
    if guessing and len(others) > settings.LEAST_UNLABELLED * len(labelled):
        order = np.append(order, others)
    order = order[: settings.MOST_DOCUMENTS]
    return np.sort(
        order[np.cumsum(np.minimum(tokens[order], settings.LONGEST_TEXT / 10)) <= settings.MOST_TOKENS]
    )


def _read(run: TrainingRun, categories: Categories, rows: NDArray[np.intp], memory: Memory | None) -> _Lesson:
    """The documents, and after them one example for each category's name, and any that are remembered."""
    corpus, n_categories = run.corpus, len(categories.names)
    described = [
        _JOINT.sub(" ", f"{name}. {categories.descriptions.get(name, '')}") for name in categories.names
    ]
    added = [*zip(described, range(n_categories), strict=True), *(memory.examples if memory else ())]
    texts = [text for text, _ in added]
    analyzer = corpus.pipeline.analyzer(corpus.vocabulary)
    words, ends = words_of_all(analyzer, chain(corpus.raw.take(rows, settings.LONGEST_TEXT), [texts]))
    reading = reading_of(corpus.pipeline, corpus.vocabulary, guided=run.options.guide != "none")

    truth = np.zeros((len(ends), n_categories), np.bool_)
    truth[: len(rows)] = categories.labels.take(rows).to_sparse(n_categories).toarray() > 0
    truth[np.arange(len(rows), len(ends)), [category for _, category in added]] = True
    encoded = None
    if run.embedded is not None:
        encoded = np.concatenate((run.embedded.of(rows), run.embedded.also(texts)))
    earlier = memory and memory.router
    head_start = earlier.margins(words, ends).scores if earlier else None
    if head_start is not None:
        # Made-up texts start right on the margin, so that they resist change and teach nothing of their own.
        made_up = slice(len(rows) + n_categories, None)
        head_start[made_up] = np.where(truth[made_up], 1, -1)
    return _Lesson(
        examples=Examples.of(words, ends, reading, n_categories, earlier),
        truth=truth,
        encoded=encoded,
        head_start=head_start,
    )


def _folds(documents: Counts, labelled: NDArray[np.intp], *, guessing: bool) -> list[NDArray[np.intp]]:
    """Parts of the labelled documents, to be hidden in turn. Copies stay together, or they would flatter."""
    codes = np.random.default_rng(0).integers(
        2**64, size=documents.indices.max(initial=0) + 1, dtype=np.uint64
    )
    running = np.cumulative_sum(codes[documents.indices], include_initial=True)
    n_folds = max(settings.FOLDS, len(labelled) // settings.ENOUGH_CHECKED)
    numbers = np.unique(np.diff(running[documents.indptr])[labelled], return_inverse=True)[1] % n_folds
    folds = [labelled[numbers == number] for number in range(n_folds)]
    wanted = settings.ENOUGH_IF_GUESSING if guessing else settings.ENOUGH_CHECKED
    return [fold for at, fold in enumerate(folds) if len(fold) and sum(map(len, folds[:at])) < wanted]


def _sort_all(
    corpus: Corpus, categories: Categories, router: Router, keep_alive: Callable[[], None]
) -> NDArray[np.int32]:
    """Each document's category, or the router's guess."""
    analyzer, of_document = corpus.pipeline.analyzer(corpus.vocabulary), categories.of_document.copy()
    rows = np.flatnonzero(of_document == NO_CATEGORY)

    def guesses() -> Iterator[NDArray[np.intp]]:
        for batch in corpus.raw.take(rows, settings.LONGEST_TEXT):
            keep_alive()
            yield router.margins(*words_of(analyzer, batch)).scores.argmax(axis=1)

    of_document[rows] = np.concatenate([rows[:0], *guesses()])
    return of_document
