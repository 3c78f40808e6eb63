"""What a model makes of documents whether or not they have a category, as `evaluate` passes them on."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from lda_engine.documents import Document, DrawnDocuments, in_batches
from lda_engine.errors import EmptyVocabularyError, Notice
from lda_engine.limits import Limits
from lda_engine.model.accuracy import BATCH, Comparison, Evaluation, Infer, Move, NewSubject
from lda_engine.model.contents import Contents
from lda_engine.model.naming import Naming
from lda_engine.model.renaming import Renames
from lda_engine.model.scoring import score
from lda_engine.spelling import category_key

Finding = Literal["new_subjects", "worth_labelling"]

SEARCHED = 10_000, 8_000_000  # documents and characters; the time grows with the square of the first
_MOST_MOVES = 100
_MOST_LABELS = 200  # an hour's work, after which a retrained model chooses better


class Comparing:
    """Two models' answers to the same documents."""

    def __init__(self, own: Infer, other: Infer, own_names: Renames, other_names: Renames) -> None:
        self._own, self._other = own, other
        # Either of the two may be the one that has a category's newer name.
        self._key = cache(lambda name: name and category_key(other_names(own_names(name))))
        self._moves: Counter[tuple[str | None, str | None]] = Counter()
        self._n_documents = self._n_judged = self._n_right = 0

    def take(self, documents: Iterable[Document]) -> Iterator[Document]:
        for batch in in_batches(documents, *BATCH):
            before, after = self._other(batch), self._own(batch)
            if before.category and after.category:
                names = zip(before.category, after.category, strict=True)
                self._moves.update(pair for pair in names if self._key(pair[0]) != self._key(pair[1]))
            else:
                self._moves.update(
                    (before.label[at], after.label[at])
                    for at, key in enumerate(before.topic_key)
                    if key != after.topic_key[at]
                )
            for document, answer in zip(batch, before.category or (), strict=False):
                self._n_judged += bool(document.categories)
                self._n_right += self._key(answer) in map(self._key, document.categories)
            self._n_documents += len(batch)
            yield from batch

    def result(self) -> Comparison:
        moves = sorted(self._moves.items(), key=lambda move: (-move[1], str(move[0])))[:_MOST_MOVES]
        return Comparison(
            agreement=1 - self._moves.total() / self._n_documents,
            accuracy=self._n_right / self._n_judged if self._n_judged else None,
            moves=[Move(before=before, after=after, count=count) for (before, after), count in moves],
        )


def with_findings(
    evaluation: Evaluation,
    model: Contents,
    naming: Naming,
    drawn: DrawnDocuments,
    include: Collection[Finding],
    scratch: Path | None,
    limits: Limits,
) -> Evaluation:
    # SciPy takes a while to import, and a model that only serves needs none of it.
    from lda_engine.traffic.labelling import worth_labelling
    from lda_engine.traffic.space import Space
    from lda_engine.traffic.subjects import new_subjects

    parameters, baseline = model.parameters, model.info.baseline
    positions, documents = zip(*drawn.numbered(), strict=True)
    found: dict[str, Any] = {name: [] for name in include}
    if "worth_labelling" in include:
        found["worth_labelling_texts"] = []
    if len(documents) < (total := evaluation.n_documents + evaluation.n_skipped):
        detail = (
            f"A random {len(documents):,} of the {total:,} documents were searched, and only those are "
            "counted and listed. Send fewer at a time to have all of them searched."
        )
        found["warnings"] = [*evaluation.warnings, Notice("sampled", detail)]
    try:
        space = Space.of(documents, parameters.pipeline, parameters.vocabulary, scratch, limits)
    except EmptyVocabularyError:
        return evaluation.model_copy(update=found)

    trust, leads = [], []
    for batch in in_batches(documents, *BATCH):
        encoded = parameters.encoder.encode(batch)
        answers, margins = score(parameters, naming, encoded), encoded.margins
        trust.append([answers.confidence, margins.scores.max(axis=1)] if margins else [answers.confidence])
        best = answers.top_categories(2) if len(naming.categories) > 1 else answers.top_topics(2)
        leads += [two[0]["probability"] - two[1]["probability"] if len(two) > 1 else 0 for two in best]
    if "new_subjects" in include:
        known = parameters.word_counts(1.0), parameters.term_frequency
        found["new_subjects"] = [
            NewSubject(
                words=group.words,
                n_documents=len(group.rows),
                positions=[positions[row] for row in group.rows],
                texts=[documents[row].as_text() for row in group.rows],
            )
            for group in new_subjects(space, *known, np.hstack(trust))
        ]
    if "worth_labelling" in include:
        eligible = np.array([not document.categories for document in documents])
        # Before it has had a label, a model is as sure of its mistakes as of its right answers.
        has_learned = baseline and any(topic.labelled for topic in baseline.topics.values())
        doubt = 1 - np.array(leads) if has_learned else np.ones(len(leads))
        rows = worth_labelling(space, doubt, eligible, _MOST_LABELS)
        found["worth_labelling"] = [positions[row] for row in rows]
        found["worth_labelling_texts"] = [documents[row].as_text() for row in rows]
    return evaluation.model_copy(update=found)
