"""Finds the pairs of words that occur together far more often than chance would have it."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from lda_engine.text.phrases import pair_keys

# Normalised pointwise mutual information (Bouma, 2009): 0 for independent words, 1 for inseparable ones.
_LEAST_NPMI = 0.5
# Phrases are saved in the model, and compete with words for the default vocabulary of 50,000.
_MOST_PHRASES = 20_000
# 32 MB of keys and counts.
_MOST_PAIRS = 2_000_000


class PairCounter:
    """Counts keys in bounded memory: beyond `capacity` distinct ones, the rarest are forgotten."""

    def __init__(self, capacity: int = _MOST_PAIRS) -> None:
        self._capacity = capacity
        self._keys = self._counts = np.zeros(0, np.int64)
        self._waiting: list[NDArray[np.int64]] = []
        self._n_waiting = 0

    def add(self, keys: NDArray[np.int64]) -> None:
        self._waiting.append(keys)
        self._n_waiting += len(keys)
        if self._n_waiting >= self._capacity // 2:
            self.totals()

    def totals(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The keys in ascending order, and their counts."""
        new = np.concatenate([self._keys[:0], *self._waiting])
        keys, counts = np.unique(np.concatenate([self._keys, new]), return_counts=True)
        counts[np.searchsorted(keys, self._keys)] += self._counts - 1
        if len(keys) > self._capacity:
            stays = counts > np.partition(counts, -self._capacity - 1)[-self._capacity - 1]
            keys, counts = keys[stays], counts[stays]
        self._keys, self._counts, self._waiting, self._n_waiting = keys, counts, [], 0
        return keys, counts


def find_collocations(
    streams: Iterable[NDArray[np.int32]], frequency: NDArray[np.float64], among: NDArray[np.bool_] | bool
) -> NDArray[np.int64]:
    """Pairs of term ids, shape (n, 2), the strongest first, of the terms that `among` marks.

    In `streams`, DROPPED parts the runs of words.
    """
    n_tokens = frequency.sum()
    least_count = 3 if n_tokens < 2_000 else max(5, n_tokens / 500_000)
    # The added last value answers for DROPPED.
    is_frequent = np.append((frequency >= least_count) & among, False)
    counter = PairCounter()
    for ids in streams:
        first, second = ids[:-1], ids[1:]
        possible = is_frequent[first] & is_frequent[second] & (first != second)
        counter.add(pair_keys(first[possible], second[possible]))

    keys, counts = counter.totals()
    pairs = np.column_stack(np.divmod(keys, 2**32))
    npmi = np.log(counts * n_tokens / frequency[pairs].prod(axis=1)) / np.log(n_tokens / counts)
    chosen = np.flatnonzero((counts >= least_count) & (npmi >= _LEAST_NPMI))
    return pairs[chosen[np.argsort(-(counts * npmi)[chosen], kind="stable")[:_MOST_PHRASES]]]
