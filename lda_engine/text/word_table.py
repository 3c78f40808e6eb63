"""Words packed into bytes, and a hash table of them that is searched without the GIL.

It takes a fifth of a dict's memory, which counts when a corpus has millions of distinct words.
"""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lda_engine.kernels.compiler import inline, kernel

END_OF_WORD = 0xFF
"""A byte that UTF-8 never uses."""
_END_AS_TEXT = "\udcff"

Packed = NDArray[np.uint8]
"""Words in UTF-8, each followed by END_OF_WORD."""

_Array = TypeVar("_Array", bound=NDArray[Any])


def pack(words: Iterable[str]) -> Packed:
    text = _END_AS_TEXT.join([*words, ""])
    # Writable, because numba compiles a kernel again for a read-only array.
    return np.frombuffer(bytearray(text, "utf-8", "surrogateescape"), np.uint8)


def unpack(words: Packed) -> list[str]:
    return str(words.data, "utf-8", "surrogateescape").split(_END_AS_TEXT)[:-1]


def grown(array: _Array, size: int) -> _Array:
    """The array or, if it is shorter than `size`, a copy with zeros added."""
    if len(array) >= size:
        return array
    larger: Any = np.zeros(max(size, len(array) * 3 // 2), array.dtype)
    larger[: len(array)] = array
    return larger  # type: ignore[no-any-return]


class WordTable:
    """Numbers words from 0 in the order in which they are added. Threads may share one that no longer grows."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self._size = 0
        self._bytes = np.zeros(0, np.uint8)
        self._starts = np.zeros(1, np.int64)
        self._slots = np.full(2, -1, np.int32)
        self.add(pack(words))

    def __len__(self) -> int:
        return self._size

    def words(self, start: int, stop: int) -> list[str]:
        return unpack(self._bytes[self._starts[start] : self._starts[stop]])

    def take(self, numbers: NDArray[np.integer]) -> list[str]:
        return [self.words(number, number + 1)[0] for number in numbers.tolist()]

    def find(self, words: Packed, ends: NDArray[np.int64]) -> tuple[NDArray[np.int32], Packed]:
        """Each word's number, and the words that have none; the nth of those gets `len(self) + n`.

        `ends`, the ends of documents, is changed from bytes to words.
        """
        numbers = np.empty(len(words), np.int32)
        missing = np.empty(len(words), np.uint8)
        n_words, n_bytes = _find(
            words, ends, self._slots, self._starts, self._bytes, self._size, numbers, missing
        )
        return numbers[:n_words], missing[:n_bytes]

    def add(self, words: Packed, ends: NDArray[np.int64] | None = None) -> NDArray[np.int32]:
        """Like `find`, but every word gets a number for good."""
        ends = np.array([len(words)], np.int64) if ends is None else ends
        numbers, missing = self.find(words, ends)
        is_new = numbers >= self._size
        most = self._size + int(np.count_nonzero(is_new))
        used = int(self._starts[self._size])
        self._bytes = grown(self._bytes, used + len(missing))
        self._starts = grown(self._starts, most + 1)
        if 2 * most > len(self._slots):
            self._slots = np.full(2 << most.bit_length(), -1, np.int32)
            self._insert(self._bytes[:used], 0, self._size)
        numbers[is_new] = self._insert(missing, self._size, most - self._size)
        return numbers

    def _insert(self, words: Packed, size: int, n_words: int) -> NDArray[np.int32]:
        numbers = np.empty(n_words, np.int32)
        self._size = _insert(words, self._slots, self._starts, self._bytes, size, numbers)
        return numbers


@inline
def _probe(
    words: Packed, start: np.uint64, slots: NDArray[np.int32], starts: NDArray[np.int64], stored: Packed
) -> tuple[np.uint64, np.uint64]:
    """The slot that holds or awaits the word at `start`, and the start of the next word."""
    one, mask = np.uint64(1), np.uint64(len(slots) - 1)
    stop, digest = start, np.uint64(0)
    while words[stop] != END_OF_WORD:
        digest = (digest + np.uint64(words[stop])) * np.uint64(0x9E3779B97F4A7C15)
        stop += one
    stop += one
    slot = digest >> np.uint64(32) & mask
    while slots[slot] >= 0:
        at, other = start, np.uint64(starts[np.uint64(slots[slot])])
        while at < stop and words[at] == stored[other]:
            at += one
            other += one
        if at == stop:
            break
        slot = slot + one & mask
    return slot, stop


@kernel
def _find(
    words: Packed,
    ends: NDArray[np.int64],
    slots: NDArray[np.int32],
    starts: NDArray[np.int64],
    stored: Packed,
    next_number: int,
    numbers: NDArray[np.int32],
    missing: Packed,
) -> tuple[int, int]:
    start = np.uint64(0)
    n_words = n_bytes = 0
    for document in range(len(ends)):
        while start < np.uint64(ends[document]):
            slot, stop = _probe(words, start, slots, starts, stored)
            numbers[n_words] = slots[slot]
            if slots[slot] < 0:
                numbers[n_words] = next_number
                next_number += 1
                for at in range(start, stop):
                    missing[n_bytes] = words[at]
                    n_bytes += 1
            n_words += 1
            start = stop
        ends[document] = n_words
    return n_words, n_bytes


@kernel
def _insert(
    words: Packed,
    slots: NDArray[np.int32],
    starts: NDArray[np.int64],
    stored: Packed,
    size: int,
    numbers: NDArray[np.int32],
) -> int:
    start = np.uint64(0)
    for word in range(len(numbers)):
        slot, stop = _probe(words, start, slots, starts, stored)
        if slots[slot] < 0:
            slots[slot] = size
            end = starts[size]
            for at in range(start, stop):
                stored[end] = words[at]
                end += 1
            size += 1
            starts[size] = end
        numbers[word] = slots[slot]
        start = stop
    return size
