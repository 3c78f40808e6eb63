"""How well a model's categories agree with those that documents are known to have."""

import pickle
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from pydantic import Field

from lda_engine.documents import Document, in_batches
from lda_engine.errors import Notice, listed
from lda_engine.limits import Limits
from lda_engine.model.descriptions import FrozenRecord
from lda_engine.model.results import Inference
from lda_engine.spelling import category_key, one_spelling

_THRESHOLDS = np.arange(20) / 20  # finer steps would show the sample's noise
_FOLDS = 10  # each is scored by nine tenths of the documents, so the figure is hardly too low
_MOST_CONFUSIONS = 1_000  # the pairs grow with the square of the categories
BATCH = 1_024, 2**20  # documents or characters: its gamma or its text is then some megabytes

Infer = Callable[[Sequence[Document]], Inference]

_Votes = defaultdict[int, Counter[tuple[str, ...]]]
"""By topic id, how many of its documents have each set of categories."""


class CategoryScore(FrozenRecord):
    """How well one category is found."""

    category: str = Field(description="The category's name.")
    precision: float | None = Field(description="The share of its answers that are right; null with none.")
    recall: float | None = Field(description="The share of its documents that get it; null with none.")
    support: int = Field(description="How many documents have it.")


class Confusion(FrozenRecord):
    """Documents of one category that got the same wrong answer."""

    category: str = Field(description="The category that they have.")
    predicted: str | None = Field(description="The category that they got; null for none.")
    count: int = Field(description="How many documents.")


class Threshold(FrozenRecord):
    """What a caller gets by sending one `min_confidence`."""

    min_confidence: float = Field(description="The value to send.")
    coverage: float = Field(description="The share of documents that get a category and are not `uncertain`.")
    accuracy: float = Field(description="The share of those that are right.")


class SuggestedCategory(FrozenRecord):
    """The category that a topic would stand for."""

    topic_id: int = Field(description="The topic's index in gamma.")
    topic_key: str = Field(description="The topic's key.")
    category: str | None = Field(description="The commonest among its documents; null if it has none.")
    n_documents: int = Field(description="The documents whose likeliest topic this is.")
    share: float | None = Field(description="The share of them that have that category.")


class Move(FrozenRecord):
    """Documents to which two models give different answers."""

    before: str | None = Field(description="The compared model's answer; null for none.")
    after: str | None = Field(description="The evaluated model's.")
    count: int = Field(description="How many documents.")


class Comparison(FrozenRecord):
    """Another model's answers: categories if both have some, and else topics, by key, shown by label."""

    agreement: float = Field(description="The share of all documents that get the same answer from both.")
    accuracy: float | None = Field(
        description="The other model's; null if it or the documents have no category."
    )
    moves: list[Move] = Field(description="The commonest differences first.")


class NewSubject(FrozenRecord):
    """Documents on one subject, which the model's training documents lacked."""

    words: list[str] = Field(description="Those that most set it apart.")
    n_documents: int = Field(description="How many documents are on it.")
    positions: list[int] = Field(
        description="Their places in the input, from 0. The most typical come first."
    )
    texts: list[str] = Field(description="Their texts, in that order.")


class Evaluation(FrozenRecord):
    """A model's answers against the categories that the documents have. Only `include` adds texts."""

    n_documents: int = Field(description="The documents that have a category. The accuracy is of these.")
    n_skipped: int = Field(description="The documents that have none.")
    accuracy: float | None = Field(
        description="The share that get a category of theirs; null if none has one. Getting none is wrong."
    )
    categories: list[CategoryScore] = Field(description="Each that a document has or got, by name.")
    confusions: list[Confusion] = Field(description=f"The commonest first; at most {_MOST_CONFUSIONS:,}.")
    thresholds: list[Threshold] = Field(description="From 0 in steps of 0.05, while any document is covered.")
    suggested_categories: list[SuggestedCategory] | None = Field(
        description="For a model without categories: one for each topic. The figures assume them."
    )
    warnings: list[Notice] = Field(description="What to bear in mind, each with a stable `code`.")
    comparison: Comparison | None = Field(None, description="With `compare`.")
    new_subjects: list[NewSubject] | None = Field(None, description="If included. The clearest first.")
    worth_labelling: list[int] | None = Field(
        None,
        description="If included: the positions of documents with no category, the most instructive first.",
    )
    worth_labelling_texts: list[str] | None = Field(None, description="Their texts, in that order.")


class _Sample:
    """The documents that have a category, in batches, counted as they pass."""

    def __init__(self, documents: Iterable[Document], limits: Limits) -> None:
        self._documents, self._limits = documents, limits
        self.spellings: Counter[str] = Counter()
        self.n_documents = self.n_skipped = 0

    def __iter__(self) -> Iterator[list[Document]]:
        return in_batches(self._counted(), *BATCH)

    def _counted(self) -> Iterator[Document]:
        keys: set[str] = set()
        for document in self._documents:
            if not document.categories:
                self.n_skipped += 1
                continue
            self.n_documents += 1
            self.spellings.update(document.categories)
            keys.update(map(category_key, document.categories))
            self._limits.check(
                "max_topics", len(keys), "The number of categories, each of which needs a topic,"
            )
            yield document


def evaluate(
    infer_under: Callable[[Mapping[str, str]], Infer],
    topic_keys: Sequence[str],
    categories: Mapping[str, str],
    documents: Iterable[Document],
    limits: Limits,
    scratch: Path | None,
) -> Evaluation:
    """`infer_under` gives the model's `infer` as it would be with these categories."""
    sample, infer = _Sample(documents, limits), infer_under(categories)
    if categories:
        answered = ((batch, infer(batch)) for batch in sample)
        return _compare(answered, categories, sample, None)

    # The suggestions need every document, and the answers need the suggestions: two passes, through a file.
    votes: list[_Votes] = [defaultdict(Counter) for _ in range(_FOLDS)]
    with TemporaryFile(dir=scratch) as spool:
        n_parts = 0
        for fold, part in _in_folds(sample):
            pickle.dump((fold, part), spool)
            n_parts += 1
            for document, topic_id in zip(part, infer(part).topic_id.tolist(), strict=True):
                votes[fold][topic_id][document.categories] += 1
        names = one_spelling(sample.spellings)

        def suggest(among: list[_Votes]) -> list[SuggestedCategory]:
            return [
                _suggest(k, key, sum((each[k] for each in among), Counter()), names)
                for k, key in enumerate(topic_keys)
            ]

        # No document is scored under categories that it had a vote on.
        without = [infer_under(_adopted(suggest(votes[:fold] + votes[fold + 1 :]))) for fold in range(_FOLDS)]
        spool.seek(0)
        parts = (pickle.load(spool) for _ in range(n_parts))
        answered = ((part, without[fold](part)) for fold, part in parts)
        suggested = suggest(votes)
        return _compare(answered, _adopted(suggested), sample, suggested)


def _in_folds(batches: Iterable[list[Document]]) -> Iterator[tuple[int, list[Document]]]:
    """Dealt out evenly, and at random, since a file's categories may come in turns."""
    rng = np.random.default_rng(0)
    for batch in batches:
        order = rng.permutation(len(batch)).tolist()
        for start, fold in enumerate(rng.permutation(_FOLDS).tolist()[: len(batch)]):
            yield fold, [batch[at] for at in order[start::_FOLDS]]


def _adopted(suggested: list[SuggestedCategory]) -> dict[str, str]:
    return {one.topic_key: one.category for one in suggested if one.category}


def _suggest(
    topic_id: int, key: str, documents: Counter[tuple[str, ...]], names: Mapping[str, str]
) -> SuggestedCategory:
    votes: Counter[str | None] = Counter()
    for categories, count in documents.items():
        votes.update({names[name]: count for name in categories})
    # A tie goes by name, so that the documents' order does not matter.
    category, total = max(sorted(votes, key=str), key=votes.__getitem__, default=None), documents.total()
    return SuggestedCategory(
        topic_id=topic_id,
        topic_key=key,
        category=category,
        n_documents=total,
        share=_share(votes[category], total),
    )


def _compare(
    batches: Iterable[tuple[list[Document], Inference]],
    categories: Mapping[str, str],
    sample: _Sample,
    suggested: list[SuggestedCategory] | None,
) -> Evaluation:
    outcomes: Counter[tuple[str, str | None, bool]] = Counter()
    answered: Counter[str | None] = Counter()
    covered, right = np.zeros((2, len(_THRESHOLDS)), np.int64)
    for batch, inference in batches:
        answers = inference.category or [None] * len(batch)
        answered.update(answers)
        is_right = np.zeros(len(batch), np.bool_)
        for at, (document, got) in enumerate(zip(batch, answers, strict=True)):
            is_right[at] = got is not None and category_key(got) in map(category_key, document.categories)
            outcomes.update((has, got, is_right.item(at)) for has in document.categories)
        passes = np.less_equal.outer(_THRESHOLDS, inference.confidence)
        passes &= np.array(answers, object).astype(bool)
        covered += passes.sum(axis=1)
        right += (passes & is_right).sum(axis=1)

    names, total = one_spelling(sample.spellings, categories.values()), sample.n_documents
    support: Counter[str] = Counter()
    pairs: Counter[tuple[str, str | None]] = Counter()
    for (has, got, was_right), count in outcomes.items():
        support[names[has]] += count
        # To get another of its own categories is no confusion.
        if not was_right or names[has] == got:
            pairs[names[has], got] += count
    mistakes = sorted(
        (pair for pair in pairs if pair[0] != pair[1]), key=lambda pair: (-pairs[pair], str(pair))
    )
    return Evaluation(
        n_documents=total,
        n_skipped=sample.n_skipped,
        accuracy=_share(right[0], total),
        categories=[
            CategoryScore(
                category=name,
                precision=_share(pairs[name, name], answered[name]),
                recall=_share(pairs[name, name], support[name]),
                support=support[name],
            )
            for name in sorted({*support, *filter(None, answered)})
        ],
        confusions=[
            Confusion(category=has, predicted=got, count=pairs[has, got])
            for has, got in mistakes[:_MOST_CONFUSIONS]
        ],
        thresholds=[
            Threshold(min_confidence=threshold, coverage=n_covered / total, accuracy=n_right / n_covered)
            for threshold, n_covered, n_right in zip(_THRESHOLDS, covered, right, strict=True)
            if n_covered
        ],
        suggested_categories=suggested if total else None,
        warnings=list(_warnings(sorted(support.keys() - categories.values()), suggested=bool(suggested))),
    )


def _warnings(missing: list[str], *, suggested: bool) -> Iterator[Notice]:
    if missing:
        cure = (
            "Train with more topics, or on these documents."
            if suggested
            else "Check the spelling, or set them."
        )
        yield Notice(
            "categories_without_topic",
            "No topic has these categories, so their documents count as wrong: "
            f"{listed([*map(repr, missing)])}. {cure}",
        )


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
