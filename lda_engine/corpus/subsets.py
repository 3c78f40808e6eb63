"""Choosing documents from shards: those held out, those that are not a flood of copies, and samples."""

from collections.abc import Sequence
from typing import overload

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus.builder import Corpus
from lda_engine.counts import Counts, Shards
from lda_engine.errors import Notice

Mask = NDArray[np.bool_]

_FLOOD = 10  # times the copies of a typical document; short texts repeat less by chance
_COPIES_SHARE = 0.001  # of the documents: so few copies form no topic, and a common query keeps some weight
_NOTABLE_SHARE = 0.02  # of the documents; leaving out fewer changes no topic


class Subset(Sequence[Counts]):
    """Some rows of some shards, read when they are asked for."""

    def __init__(self, *sources: tuple[Shards, Mask]) -> None:
        """Each source has a flag for every row of its shards."""
        self._parts: list[tuple[Shards, int, Mask]] = []
        for shards, chosen in sources:
            masks = np.split(chosen, np.cumsum([shard.n_documents for shard in shards], dtype=np.intp))
            self._parts += [(shards, index, mask) for index, mask in enumerate(masks) if mask.any()]

    def __len__(self) -> int:
        return len(self._parts)

    @overload
    def __getitem__(self, index: int) -> Counts: ...
    @overload
    def __getitem__(self, index: slice) -> Shards: ...
    def __getitem__(self, index: int | slice) -> Counts | Shards:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        shards, number, mask = self._parts[index]
        return shards[number] if mask.all() else shards[number].take(np.flatnonzero(mask))


def choose_documents(
    corpus: Corpus, share: float, keys: NDArray[np.number]
) -> tuple[Mask, Mask, list[Notice]]:
    """The documents to train on, the `share` that is held out by its `keys`, and any warning of a flood."""
    surplus, notices = _surplus_copies(corpus.shards, len(corpus.vocabulary))
    usable = has_words(corpus.shards) & ~surplus
    held = hold_out(usable, share, keys)
    return usable & ~held, held, notices


def has_words(shards: Shards) -> Mask:
    return np.concatenate([np.diff(shard.indptr) > 0 for shard in shards])


def hold_out(usable: Mask, share: float, keys: NDArray[np.number]) -> Mask:
    """A `share` of the documents, and at least one: those of the `usable` that have the lowest keys.

    One usable document always stays, so a corpus of one holds nothing out.
    """
    held, rows = np.zeros_like(usable), np.flatnonzero(usable)
    if share:
        n_held = min(max(round(share * len(usable)), 1), len(rows) - 1)
        held[rows[np.argsort(keys[rows], kind="stable")[:n_held]]] = True
    return held


def _surplus_copies(shards: Shards, n_words: int) -> tuple[Mask, list[Notice]]:
    """The copies to leave out of any document that floods the corpus. Copies have the same words as often."""
    codes = np.random.default_rng(0).integers(2**64, size=n_words, dtype=np.uint64)
    parts = []
    for shard in shards:
        running = np.cumulative_sum(codes[shard.indices] * shard.data.astype(np.uint64), include_initial=True)
        parts.append(np.diff(running[shard.indptr]))
    hashes = np.concatenate(parts)
    order = np.flatnonzero(hashes)
    order = order[np.argsort(hashes[order], kind="stable")]
    _, firsts, copies = np.unique(hashes[order], return_index=True, return_counts=True)
    allowed = int(max(typical := np.quantile(copies, 0.5, method="lower"), _COPIES_SHARE * len(copies)))
    kept = np.where(copies > _FLOOD * typical, allowed, copies)
    surplus = np.zeros(len(hashes), np.bool_)
    surplus[order] = np.arange(len(order)) >= np.repeat(firsts + kept, copies)
    if surplus.sum() < _NOTABLE_SHARE * len(hashes):
        return surplus, []
    detail = (
        f"{surplus.sum():,} of {len(hashes):,} documents only repeat the words of others, and were left out "
        f"of training. The commonest is documents[{order[firsts[copies.argmax()]]}], which is there "
        f"{copies.max():,} times. Check whether they are automatic messages, or were exported twice."
    )
    return surplus, [Notice("duplicate_documents", detail)]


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
