"""Recent documents as points, near each other if they share words or mean the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus import build_corpus
from lda_engine.counts import Counts
from lda_engine.documents import Document
from lda_engine.fitting.topic_id.meaning import unit_rows
from lda_engine.limits import Limits
from lda_engine.text import TextOptions, TextPipeline
from lda_engine.vectors import word_vectors

_NEIGHBOURS = 30
_BLOCK = 256  # documents whose likeness to all the others is held at once


@dataclass(frozen=True, kw_only=True, eq=False)
class Space:
    ids: NDArray[np.intp]
    """The words that the documents use, by the model's numbers. Those past its vocabulary are new to it."""
    shown: list[str]
    counts: Counts
    words: Any
    """Sparse, documents x words: tf-idf, with rows of unit length."""
    meanings: NDArray[np.float32]
    """Each document's sum of word vectors, at unit length; no columns if too few words have one."""

    @classmethod
    def of(
        cls,
        documents: Sequence[Document],
        pipeline: TextPipeline,
        vocabulary: Sequence[str],
        scratch: Path | None,
        limits: Limits,
    ) -> Self:
        """As a model with this pipeline and vocabulary reads them."""
        with TemporaryDirectory(prefix="lda-", dir=scratch) as folder:
            extend = pipeline, vocabulary
            corpus = build_corpus(
                documents, TextOptions(), scratch=Path(folder), extend=extend, limits=limits
            )
            counts = Counts.concatenate(corpus.shards)
        ids, columns, frequency = np.unique(counts.indices, return_inverse=True, return_counts=True)
        counts = counts._replace(indices=columns.astype(np.int32))
        shown = [corpus.pipeline.display(corpus.vocabulary[word]) for word in ids.tolist()]
        vectors = word_vectors(shown) if pipeline.rules.kind == "words" else np.zeros((len(ids), 0), "f4")
        has_vector = vectors.any(axis=1)
        if (covered := frequency @ has_vector) > frequency.sum() / 2:
            vectors[has_vector] -= frequency @ vectors / covered
        else:
            vectors = vectors[:, :0]

        damped = counts._replace(data=1 + np.log(np.maximum(counts.data, 1)))
        weights = damped.data * np.log((len(documents) + 2) / (frequency + 1), dtype=np.float32)[columns]
        lengths = np.sqrt(counts._replace(data=weights**2).lengths(), dtype=np.float32)
        words = counts._replace(data=weights / np.repeat(lengths, np.diff(counts.indptr)))
        return cls(
            ids=ids.astype(np.intp),
            shown=shown,
            counts=counts,
            words=words.to_sparse(len(ids)),
            meanings=unit_rows(damped.to_sparse(len(ids)) @ vectors),
        )

    @cached_property
    def neighbours(self) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """Each document's nearest others, the nearest first, and their cosines."""
        n_documents, by_word, found, cosines = len(self.meanings), self.words.T.tocsr(), [], []
        n_each = min(_NEIGHBOURS, n_documents - 1)
        for start in range(0, n_documents, _BLOCK):
            block = slice(start, start + _BLOCK)
            likeness = (self.words[block] @ by_word).toarray() + self.meanings[block] @ self.meanings.T
            np.fill_diagonal(likeness[:, start:], -np.inf)
            nearest = np.argpartition(-likeness, n_each, axis=1)[:, :n_each]
            order = np.argsort(-np.take_along_axis(likeness, nearest, axis=1), axis=1)
            found.append(np.take_along_axis(nearest, order, axis=1))
            cosines.append(np.take_along_axis(likeness, found[-1], axis=1) / (2 if self.meanings.size else 1))
        return np.concatenate(found), np.concatenate(cosines)
