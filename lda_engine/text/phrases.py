"""Joins neighbouring words into the phrases that a pipeline has learned."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from lda_engine.kernels.compiler import kernel

DROPPED = -1
"""The id of what is no token: a stop word, a gap, the second half of a phrase."""

Phrase = tuple[str, str]


def pair_keys(first: NDArray[np.integer], second: NDArray[np.integer]) -> NDArray[np.int64]:
    """One number for each pair of ids; `divmod(key, 2**32)` gives them back."""
    return first.astype(np.int64) << 32 | second


class PhraseJoiner:
    def __init__(self, phrases: Sequence[Phrase], id_of: Callable[[str], int]) -> None:
        """`phrases` come strongest first. `id_of` numbers both their words and the phrases themselves."""
        ids = np.array([[*map(id_of, (*phrase, " ".join(phrase)))] for phrase in phrases], np.int32)
        ids = ids.reshape(-1, 3)
        keys = pair_keys(ids[:, 0], ids[:, 1])
        self._ranks = np.argsort(keys)
        self._keys = keys[self._ranks]
        self._phrase_ids = ids[:, 2].copy()

    def join(self, ids: NDArray[np.int32]) -> None:
        """In place: a phrase's id replaces its first word, and DROPPED its second."""
        if len(self._keys):
            _join(ids, self._keys, self._ranks, self._phrase_ids)


@kernel
def _join(
    ids: NDArray[np.int32], keys: NDArray[np.int64], ranks: NDArray[np.int64], phrase_ids: NDArray[np.int32]
) -> None:
    none = len(keys)
    waiting = none  # the rank of the pair that ends at the current word
    for at in range(len(ids)):
        rank = none
        if at + 1 < len(ids) and ids[at] >= 0 and ids[at + 1] >= 0:
            key = np.int64(ids[at]) << 32 | ids[at + 1]
            found = np.searchsorted(keys, key)
            if found < none and keys[found] == key:
                rank = ranks[found]
        # Of two pairs that share a word, the stronger is joined.
        if waiting < none and waiting <= rank:
            ids[at - 1], ids[at] = phrase_ids[waiting], DROPPED
            rank = none
        waiting = rank
