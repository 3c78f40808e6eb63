"""Words packed into bytes, and a hash table of them that is searched without the GIL.

It takes a fifth of a dict's memory, which counts when a corpus has millions of distinct words.
"""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy.typing import NDArray

from lda_engine.kernels.compiler import inline, kernel

END_OF_WORD = 0xFF
"""A byte that UTF-8 never uses."""
_END_AS_TEXT = "\udcff"
# Within the analyzer's limit on a word's length, so that its rule for long words cannot apply.
_LONGEST_PLAIN = 32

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
    """Numbers words from 0 as they are added. Threads may share a table that no longer grows."""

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
        stops = self._starts[numbers + 1]
        sizes = stops - self._starts[numbers]
        return unpack(self._bytes[np.repeat(stops - sizes.cumsum(), sizes) + np.arange(sizes.sum())])

    def find(
        self, words: Packed, ends: NDArray[np.int64], *, letters: int = -1, digits: int = -1
    ) -> tuple[NDArray[np.int32], Packed]:
        """Each word's number, and the words that have none; the nth of those gets `len(self) + n`.

        `ends`, the ends of documents, is changed from bytes to words. A missing word gets the number
        `letters`, if given, when it is 2 to 32 letters from a to z, and `digits` when it is a short number
        such as 1,200.5. It is then not returned.
        """
        numbers = np.empty(len(words), np.int32)
        missing = np.empty(len(words), np.uint8)
        n_words, n_bytes = _find(
            words, ends, self._slots, self._starts, self._bytes, self._size, letters, digits, numbers, missing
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


_A, _Z, _COMMA, _NINE = b"az,9"


@intrinsic  # type: ignore[untyped-decorator]
def _load_unaligned(typing_context: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer_type = context.get_value_type(types.uint64).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), pointer_type), align=1)

    return types.uint64(array, at), generate


@inline
def _piece(words: Packed, at: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Up to eight bytes of a word as a little-endian number, and their count if the word's end is one."""
    eight = np.uint64(0)
    if at + np.uint64(8) <= np.uint64(len(words)):
        eight = _load_unaligned(words, at)
    else:
        for byte in range(len(words) - 1, np.int64(at) - 1, -1):
            eight = eight << np.uint64(8) | np.uint64(words[byte])
    # The lowest bit set here is the top bit of the first byte that is 0xFF.
    ends = (~eight - np.uint64(0x0101010101010101)) & eight & np.uint64(0x8080808080808080)
    size = np.uint64(trailing_zeros(ends) + np.uint64(1)) >> np.uint64(3) if ends else np.uint64(0)
    return eight & (ends ^ ends - np.uint64(1)), size


@inline
def _probe(
    words: Packed, start: np.uint64, slots: NDArray[np.int32], starts: NDArray[np.int64], stored: Packed
) -> tuple[np.uint64, np.uint64]:
    """The slot that holds or awaits the word at `start`, and the start of the next word."""
    # Eight bytes at a time: a loop over single bytes mispredicts the end of every word.
    step, mask = np.uint64(8), np.uint64(len(slots) - 1)
    stop, digest, size = start, np.uint64(0), np.uint64(0)
    while not size:
        piece, size = _piece(words, stop)
        digest = (digest ^ piece ^ piece >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
        stop += size if size else step
    slot = digest >> np.uint64(32) & mask
    while slots[slot] >= 0:
        at, other = start, np.uint64(starts[np.uint64(slots[slot])])
        while at < stop and _piece(words, at)[0] == _piece(stored, other)[0]:
            at += step
            other += step
        if at >= stop:
            break
        slot = slot + np.uint64(1) & mask
    return slot, stop


@kernel
def _find(
    words: Packed,
    ends: NDArray[np.int64],
    slots: NDArray[np.int32],
    starts: NDArray[np.int64],
    stored: Packed,
    next_number: int,
    letters: int,
    digits: int,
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
                size = np.int64(stop - start)
                n_letters = n_digits = 0
                for at in range(size):
                    byte = words[start + np.uint64(at)]
                    missing[np.uint64(n_bytes + at)] = byte
                    n_letters += (byte >= _A) & (byte <= _Z)
                    n_digits += (byte >= _COMMA) & (byte <= _NINE)
                if letters >= 0 and 2 <= n_letters == size - 1 <= _LONGEST_PLAIN:
                    numbers[n_words] = letters
                elif digits >= 0 and 1 <= n_digits == size - 1 <= _LONGEST_PLAIN:
                    numbers[n_words] = digits
                else:
                    numbers[n_words] = next_number
                    next_number += 1
                    n_bytes += int(size)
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
