"""Groups documents for the kernels."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.documents import Document
from lda_engine.text.counting import ONCE

# What a document weighs beside its content, so that a batch of empty ones is bounded too.
_OVERHEAD = 64
_CHARACTERS_PER_TOKEN = 6


class GivenWords(NamedTuple):
    """Documents that came as tokens or counts."""

    words: list[str]
    weights: NDArray[np.float32]
    ends: NDArray[np.int64]


def batches(documents: Iterable[Document], size: int) -> Iterator[list[str] | GivenWords]:
    """Consecutive documents of about `size` characters: either their texts, or their words."""
    texts: list[str] = []
    others: list[Document] = []
    filled = 0
    for document in documents:
        is_text = document.text is not None
        if filled >= size or (others if is_text else texts):
            yield texts or _given_words(others)
            texts, others, filled = [], [], 0
        if document.text is not None:
            texts.append(document.text)
            filled += _OVERHEAD + len(document.text)
        else:
            others.append(document)
            filled += _OVERHEAD + _CHARACTERS_PER_TOKEN * len(document.tokens or document.counts or ())
    if filled:
        yield texts or _given_words(others)


def _given_words(documents: Sequence[Document]) -> GivenWords:
    words = [document.tokens or document.counts or () for document in documents]
    weights = ONCE
    if any(document.counts for document in documents):
        counts = (each.counts.values() if each.counts else [1] * len(each.tokens or ()) for each in documents)
        weights = np.fromiter(chain.from_iterable(counts), np.float32)
    return GivenWords(
        [*chain.from_iterable(words)], weights, np.array([*accumulate(map(len, words))], np.int64)
    )
