"""Turning words into clues, and adding up what the clues say about each category.

A clue is a word, a pair of neighbours or a piece of a word, known by a 64-bit hash whose lowest two bits
tell which. Model files hold these hashes, so the way they are made cannot change.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lda_engine.kernels.compiler import inline, kernel
from lda_engine.kernels.simd import LANES, fma, load, pointer, splat, store
from lda_engine.kernels.table import Table

WORD, PAIR, PIECE = 0, 1, 2
KIND = 3
"""The mask for the three above."""

_END_OF_WORD = 0xFF
_FIRST_IDEOGRAPH, _LAST_IDEOGRAPH = 0xE3, 0xED  # leading bytes: Chinese, Japanese and Korean
_NINE, _LONG_NUMBER = ord("9"), 6
_PIECE_CHARACTERS = 4
_SHORTEST_STEM, _LONGEST_ENDING = 4, 3  # bytes
_START, _PRIME, _MIX = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3), np.uint64(0x9E3779B97F4A7C15)
_DAMPED = np.append(0, 1 + np.log(np.arange(1, 256))).astype(np.float32)


class Index(NamedTuple):
    """Sorted keys, and where each run of keys with the same highest bits begins."""

    keys: NDArray[np.uint64]
    starts: NDArray[np.int32]
    shift: np.uint64
    rarity: NDArray[np.float32]
    """For each key. A word with 0 is read as if it were not there."""

    @classmethod
    def of(cls, keys: NDArray[np.uint64], rarity: ArrayLike = 1) -> "Index":
        bits = len(keys).bit_length() + 1
        shift = np.uint64(64 - bits)
        starts = np.searchsorted(keys >> shift, np.arange(2**bits + 1, dtype=np.uint64))
        return cls(np.array(keys), starts.astype(np.int32), shift, np.full(len(keys), rarity, "f4"))

    def clues(
        self, words: NDArray[np.uint8], ends: NDArray[np.int64], *, spell_out: bool, keep_numbers: bool
    ) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
        """The clues of packed words, and where each document's end."""
        clues, clue_ends = np.empty(len(words) + len(ends), np.uint64), np.empty(len(ends), np.int64)
        _find_clues(words, ends, *self, spell_out, keep_numbers, clues, clue_ends)
        return clues[: clue_ends[-1] if len(ends) else 0], clue_ends

    def rows(self, clues: NDArray[np.uint64]) -> NDArray[np.int32]:
        """Each clue's place among the keys, or -1."""
        rows = np.empty(len(clues), np.int32)
        _find_rows(clues, self.keys, self.starts, self.shift, rows)
        return rows


@inline
def _row(key: np.uint64, keys: NDArray[np.uint64], starts: NDArray[np.int32], shift: np.uint64) -> int:
    run = key >> shift
    for row in range(starts[run], starts[run + np.uint64(1)]):
        if keys[np.uint64(row)] == key:
            return row
    return -1


@inline
def _digest(words: NDArray[np.uint8], start: int, stop: int) -> np.uint64:
    """FNV-1a."""
    digest = _START
    for at in range(start, stop):
        digest = (digest ^ np.uint64(words[np.uint64(at)])) * _PRIME
    return digest


@inline
def _key(digest: np.uint64, kind: int) -> np.uint64:
    mixed = (digest ^ digest >> np.uint64(31)) * _MIX
    return mixed & ~np.uint64(KIND) | np.uint64(kind)


@inline
def _pair(first: np.uint64, second: np.uint64) -> np.uint64:
    return _key(first * _MIX + second, PAIR)


@inline
def _add_pieces(words: NDArray[np.uint8], start: int, stop: int, clues: NDArray[np.uint64], size: int) -> int:
    """Every run of four characters, where the word's beginning and its end each count as one."""
    for first in range(start - 1, stop):
        if first >= start and words[first] & 0xC0 == 0x80:
            continue
        at, left = max(first, start), _PIECE_CHARACTERS - (first < start)
        while left and at <= stop:
            at, left = at + 1, left - 1
            while at < stop and words[at] & 0xC0 == 0x80:
                at += 1
        if not left:
            clues[size] = _key(_digest(words, max(first, start), at) + np.uint64(first < start), PIECE)
            size += 1
    return size


@kernel
def _find_clues(
    words: NDArray[np.uint8],
    ends: NDArray[np.int64],
    keys: NDArray[np.uint64],
    starts: NDArray[np.int32],
    shift: np.uint64,
    rarity: NDArray[np.float32],
    spell_out: bool,
    keep_numbers: bool,
    clues: NDArray[np.uint64],
    clue_ends: NDArray[np.int64],
) -> None:
    """Each ideograph counts as a word too, and pairs are made of those.

    With `spell_out`, a word that is not in the index gives way to one that is and lacks only its ending,
    or else adds its pieces. Without `keep_numbers`, a number is known only by its length.
    """
    start = size = 0
    for document in range(len(ends)):
        before = _START
        while start < ends[document]:
            stop, digest, is_masked = start, _START, not keep_numbers
            while words[np.uint64(stop)] != _END_OF_WORD:
                byte = words[np.uint64(stop)]
                digest = (digest ^ np.uint64(byte)) * _PRIME
                is_masked &= byte <= _NINE
                stop += 1
            if is_masked:
                digest = np.uint64(min(stop - start, _LONG_NUMBER))
            word = _key(digest, WORD)
            row = _row(word, keys, starts, shift)
            if row >= 0 and rarity[row] == 0 and stop > start:
                digest = before
            elif stop == start:
                digest = _START
                if before != _START:
                    clues[size] = _pair(before, _START)
                    size += 1
            elif _FIRST_IDEOGRAPH <= words[start] <= _LAST_IDEOGRAPH:
                if stop - start > 3:
                    clues[size] = word
                    size += 1
                for at in range(start, stop, 3):
                    digest = _digest(words, at, min(at + 3, stop))
                    clues[size], clues[size + 1] = _key(digest, WORD), _pair(before, digest)
                    before, size = digest, size + 2
            else:
                if spell_out and row < 0 and not is_masked:
                    for cut in range(stop - 1, max(start + _SHORTEST_STEM, stop - _LONGEST_ENDING) - 1, -1):
                        stem = _key(_digest(words, start, cut), WORD)
                        if _row(stem, keys, starts, shift) >= 0:
                            word = stem
                            break
                    else:
                        size = _add_pieces(words, start, stop, clues, size)
                clues[size], clues[size + 1] = word, _pair(before, digest)
                size += 2
            before, start = digest, stop + 1
        if before != _START:
            clues[size] = _pair(before, _START)
            size += 1
        clue_ends[document] = size


@kernel
def _find_rows(
    clues: NDArray[np.uint64],
    keys: NDArray[np.uint64],
    starts: NDArray[np.int32],
    shift: np.uint64,
    rows: NDArray[np.int32],
) -> None:
    for at in range(len(clues)):
        rows[at] = _row(clues[at], keys, starts, shift)


@kernel
def add_up_clues(
    clues: NDArray[np.uint64],
    ends: NDArray[np.int64],
    keys: NDArray[np.uint64],
    starts: NDArray[np.int32],
    shift: np.uint64,
    rarity: NDArray[np.float32],
    weights: Table,
    repeats: NDArray[np.uint8],
    scores: Table,
    has_word: NDArray[np.bool_],
) -> None:
    """With t = 1 + log(each clue's count): scores[d] = t @ weights / norm(t * rarity).

    `repeats` and `scores` come in as zeros. `clues` is overwritten.
    """
    height, table, start = weights.shape[1], pointer(weights, 0), 0
    for document in range(len(ends)):
        stop = start
        for at in range(start, ends[document]):
            row = _row(clues[at], keys, starts, shift)
            if row >= 0:
                has_word[document] |= clues[at] & np.uint64(KIND) == WORD
                clues[stop] = row
                stop += repeats[row] == 0
                repeats[row] = min(repeats[row], 254) + 1
        square = np.float32(1e-12)
        for at in range(start, stop):
            square += (_DAMPED[repeats[clues[at]]] * rarity[clues[at]]) ** 2
        for k in range(0, height, LANES):
            sums = splat(0.0)
            for at in range(start, stop):
                found = np.int64(clues[at])
                sums = fma(splat(_DAMPED[repeats[found]]), load(table, found * height + k), sums)
            store(pointer(scores, document * height), k, sums * (1 / math.sqrt(square)))
        for at in range(start, stop):
            repeats[clues[at]] = 0
        start = ends[document]
