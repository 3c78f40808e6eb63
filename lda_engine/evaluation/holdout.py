"""Setting documents aside, and drawing a sample, one shard at a time."""

from collections.abc import Sequence
from typing import overload

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts, Shards


class _ChosenRows(Sequence[Counts]):
    """Some documents of each shard, read when they are asked for."""

    def __init__(self, shards: Shards, masks: list[NDArray[np.bool_]]) -> None:
        self._shards = shards
        self._masks = [(index, mask) for index, mask in enumerate(masks) if mask.any()]

    def __len__(self) -> int:
        return len(self._masks)

    @overload
    def __getitem__(self, index: int) -> Counts: ...
    @overload
    def __getitem__(self, index: slice) -> Shards: ...
    def __getitem__(self, index: int | slice) -> Counts | Shards:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        shard, mask = self._masks[index]
        return self._shards[shard].take(np.flatnonzero(mask))


def split(shards: Shards, share: float, seed: int) -> tuple[Shards, Shards]:
    """The documents to train on, and a random `share` of them (at least one) held out.

    One document with words always stays, so a corpus of one holds nothing out.
    """
    if not share:
        return shards, []
    has_words = [np.diff(shard.indptr) > 0 for shard in shards]
    usable = np.flatnonzero(np.concatenate(has_words))
    ends = np.cumsum([len(flags) for flags in has_words])
    n_held = min(max(round(share * ends[-1]), 1), len(usable) - 1)
    held = np.zeros(ends[-1], bool)
    held[np.random.default_rng(seed).choice(usable, n_held, replace=False)] = True
    masks = np.split(held, ends[:-1])
    return _ChosenRows(shards, [~mask for mask in masks]), _ChosenRows(shards, masks)


def sample(shards: Shards, max_entries: int, seed: int) -> Counts:
    """Random documents with words, in memory: all of them, or about `max_entries` (document, word) pairs."""
    share = max_entries / sum(len(shard.indices) for shard in shards)
    rng = np.random.default_rng(seed)
    parts = []
    for shard in shards:
        rows = np.flatnonzero(np.diff(shard.indptr))
        if share < 1:
            rows = np.sort(rng.choice(rows, int(np.ceil(share * len(rows))), replace=False))
        parts.append(shard.take(rows))
    return Counts.concatenate(parts)
