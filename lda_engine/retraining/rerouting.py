"""Where two versions send the same documents."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush

import numpy as np
from numpy.typing import NDArray

from lda_engine.documents import Document, in_batches
from lda_engine.model.model import Model
from lda_engine.model.scoring import score

_SAMPLE_DOCUMENTS = (100, 5_000)  # the most gives a share to within a point or so
_SAMPLE_SIZE = 4_000_000  # characters or words: long documents make a smaller sample
_BATCH_DOCUMENTS = 500  # bounds gamma
_UNDERSTOOD = 0.5
"""A version's answer says something of a document if it knows this share of the words that the other does."""


class DocumentSample:
    """A random sample of documents as they were given, for each version to read in its own way."""

    def __init__(self) -> None:
        self._drawn: list[tuple[float, int, Document]] = []

    def take(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Passes the documents on, and keeps those that draw the highest lots."""
        (fewest, most), drawn = _SAMPLE_DOCUMENTS, self._drawn
        rng, bar, size = random.Random(0), 0.0, 0
        for number, document in enumerate(documents):
            if (lot := rng.random()) > bar:
                heappush(drawn, (lot, number, document))
                size += _size(document)
                while len(drawn) > (fewest if size > _SAMPLE_SIZE else most):
                    bar, _, dropped = heappop(drawn)
                    size -= _size(dropped)
            yield document

    @property
    def documents(self) -> list[Document]:
        return [document for _, _, document in self._drawn]


def _size(document: Document) -> int:
    return len(document.text or document.tokens or document.counts or ())


@dataclass(frozen=True)
class Routes:
    """Each document's topic id in two versions, or -1 where a version knows none of its words."""

    before: NDArray[np.intp]
    after: NDArray[np.intp]
    understood: NDArray[np.bool_]

    @classmethod
    def of(
        cls, documents: Sequence[Document], parent: Model, model: Model, n_threads: int | None
    ) -> "Routes":
        before, knew = _route(documents, parent, n_threads)
        after, knows = _route(documents, model, n_threads)
        return cls(before, after, np.minimum(knew, knows) > _UNDERSTOOD * np.maximum(knew, knows))

    def flows(self, shape: tuple[int, ...]) -> NDArray[np.intp]:
        """(earlier, new) the documents that go from one topic to the other, of those that both understand."""
        flows = np.zeros(shape, np.intp)
        np.add.at(flows, (self.before[self.understood], self.after[self.understood]), 1)
        return flows

    def rerouted(self, earlier_keys: Sequence[str], keys: Sequence[str]) -> float:
        return float(np.mean(np.array([*earlier_keys, ""])[self.before] != np.array([*keys, ""])[self.after]))


def _route(
    documents: Sequence[Document], model: Model, n_threads: int | None
) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """The topic ids, and the known tokens behind each."""
    ids, n_known = [], []
    for batch in in_batches(documents, _BATCH_DOCUMENTS, _SAMPLE_SIZE):
        encoded = model.parameters.encoder.encode(batch)
        ids.append(score(model.parameters, model.naming, encoded, n_threads=n_threads).topic_id)
        n_known.append(encoded.n_known)
    return np.concatenate(ids), np.concatenate(n_known)
