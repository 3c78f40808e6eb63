"""A sample of the training documents, and where each version sends them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lda_engine.documents import Document, DrawnDocuments, in_batches
from lda_engine.model.model import Model
from lda_engine.model.scoring import score

_SAMPLE_DOCUMENTS = 5_000  # gives a share to within a point or so
_SAMPLE_SIZE = 4_000_000  # characters or words: long documents make a smaller sample
_BATCH_DOCUMENTS = 500  # bounds gamma
_UNDERSTOOD = 0.5
"""A version's answer says something of a document if it knows this share of the words that the other does."""


@dataclass(frozen=True, kw_only=True)
class Answers:
    """What one version makes of some documents."""

    topic_id: NDArray[np.intp]
    """-1 where it knows none of the words."""
    category: list[str | None]
    chance: NDArray[np.float64]
    """The category's probability."""
    n_known: NDArray[np.int64]
    n_tokens: int
    word_counts: NDArray[np.float64]
    """(V,) over all the documents."""
    topic_tokens: NDArray[np.float64]
    topic_documents: NDArray[np.float64]
    """(K,) a document with a category counts for that category's likeliest topic."""

    @classmethod
    def of(cls, model: Model, documents: Sequence[Document], n_threads: int | None) -> "Answers":
        parameters, naming = model.parameters, model.naming
        numbers = {name: number for number, name in enumerate(naming.categories)}
        ids, categories, chances, n_known, n_tokens = [], list[str | None](), [], [], 0
        words, (tokens, answered) = np.zeros(len(model.vocabulary)), np.zeros((2, model.n_topics))
        for batch in in_batches(documents, _BATCH_DOCUMENTS, _SAMPLE_SIZE):
            encoded = parameters.encoder.encode(batch)
            found = score(parameters, naming, encoded, n_threads=n_threads)
            ids += found.topic_id.tolist()
            categories += (names := found.category or [None] * len(batch))
            chances += [
                *(found.probability if found.category_probability is None else found.category_probability)
            ]
            n_known += encoded.n_known.tolist()
            n_tokens += int(encoded.n_tokens.sum())
            words += np.bincount(encoded.counts.indices, encoded.counts.data, len(words))
            tokens += np.maximum(found.gamma - parameters.alpha, 0).sum(axis=0)
            answer = np.array([-1 if name is None else numbers[name] for name in names])[:, None]
            topics = (found.gamma * ((answer < 0) | (answer == naming.answer_of_topic))).argmax(axis=1)
            answered += np.bincount(topics[found.topic_id >= 0], minlength=len(answered))
        return cls(
            topic_id=np.array(ids, np.intp),
            category=categories,
            chance=np.array(chances),
            n_known=np.array(n_known, np.int64),
            n_tokens=n_tokens,
            word_counts=words,
            topic_tokens=tokens,
            topic_documents=answered,
        )


class DocumentSample(DrawnDocuments):
    """A random sample of documents as they were given, for each version to read in its own way."""

    def __init__(self) -> None:
        super().__init__(_SAMPLE_DOCUMENTS, _SAMPLE_SIZE)
        self._answers: dict[Model, Answers] = {}

    def answers(self, model: Model, n_threads: int | None) -> Answers:
        """Once all the documents have passed."""
        if model not in self._answers:
            self._answers[model] = Answers.of(model, self.documents, n_threads)
        return self._answers[model]


@dataclass(frozen=True)
class Routes:
    """Where two versions send the same documents."""

    before: Answers
    after: Answers

    def flows(self, shape: tuple[int, ...]) -> NDArray[np.intp]:
        """(earlier, new) the documents that go from one topic to the other, of those that both understand."""
        knew, knows = self.before.n_known, self.after.n_known
        understood = np.minimum(knew, knows) > _UNDERSTOOD * np.maximum(knew, knows)
        flows = np.zeros(shape, np.intp)
        np.add.at(flows, (self.before.topic_id[understood], self.after.topic_id[understood]), 1)
        return flows
