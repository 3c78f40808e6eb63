"""Blanks out the passages that a corpus showed to be boilerplate. They are known by their hashes alone.

A text is cut into clauses at punctuation and line ends. Each stretch of four words within a clause has a key,
and so has a shorter clause. Saved models depend on every step here: a change needs a new pipeline version.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.kernels.compiler import inline, kernel
from lda_engine.text.breaking import normalise
from lda_engine.text.scanning import code_points

WORD = 4
"""The size of a word. In scripts without spaces each character counts as a word, of a smaller size."""
STRETCH = 4 * WORD
"""The size that a key covers."""
MOST_KEYS = 100_000
_LONG_RUN = 8 * WORD  # is no chance match, wherever it begins and ends
_LONG_LAST_RUN = 6 * WORD  # the same, at the end of a line
_LONGEST = 50_000  # characters; a far longer text is read in pieces, which bounds the memory
_SLOT = 6 * WORD  # the most that a name, a date or a place takes
_SLOT_REACH = 8  # words from a passage

# The columns of `Words.table`. KEY covers the words up to REACH, and OFFSET is the size of all words before.
HASH, KEY, REACH, START, STOP, OFFSET, BREAK, STATE = range(8)
# What stands before a word. NAME is a capital or a digit, where a template may have a slot.
_NOTHING, _NAME, CLAUSE, LINE = range(4)
# A word's STATE. A SLOT is free text too, but short and beside a passage.
FREE, SLOT, ERASED, _MATCHED = range(4)

_MARK, _SPACE, _STOP, _NEWLINE, _INVISIBLE, _LOWER, _UPPER, _DIGIT, _IDEOGRAPH, _UNSPACED = range(10)
_UNSPACED_SCRIPTS = (range(0x0E00, 0x0F00), range(0x1000, 0x10A0), range(0x1780, 0x1800))
_NUMBER = 1  # the hash of any word with a digit
_MIXER = 0x2545F4914F6CDD1D
KEY_BITS = 2**48 - 1  # JSON's readers keep so many exactly
_BAR, _BLANK = b"| "


class Words(NamedTuple):
    """The words of some texts."""

    table: NDArray[np.int64]
    """A row for each word, and one more."""
    ends: NDArray[np.int64]
    """The row at which each text ends."""
    wholes: NDArray[np.int64]
    """A key for all of each text's words."""

    def mark(self, keys: Iterable[int]) -> None:
        """Sets each word's STATE."""
        _mark_all(self.table, self.ends, _key_set(keys))


def split(texts: Sequence[str]) -> Words:
    characters, ends = code_points(texts)
    table, wholes = np.empty((len(characters) + 1, STATE + 1), np.int64), np.empty(len(texts), np.int64)
    n_words = _split_all(characters, _character_table(), ends, table, wholes)
    return Words(table[: n_words + 1], ends, wholes)


class Eraser:
    """Thread-safe. `keys` are those of passages, of words that fill their slots, and of whole non-answers."""

    def __init__(self, keys: Iterable[int], spared: Sequence[str] = ()) -> None:
        self._keys = _key_set(keys)
        self._spared = _key_set(split(spared).table[:-1, HASH].tolist() if spared else ())

    def erase(self, texts: Sequence[str]) -> list[str]:
        """What is left keeps its position. A text that is all boilerplate stays, unless a non-answer."""
        characters, ends = code_points(texts)
        self.erase_in_place(characters, ends)
        joined = str(characters.data, "utf-32-le")
        return [joined[start:end] for start, end in pairwise([0, *ends.tolist()])]

    def erase_in_place(self, characters: NDArray[np.uint32], ends: NDArray[np.int64]) -> None:
        if len(characters) > _LONGEST and np.diff(ends, prepend=0).max() > _LONGEST:
            starts = [0, *ends[:-1].tolist()]
            cuts = (
                range(start + _LONGEST, end - _LONGEST // 2, _LONGEST)
                for start, end in zip(starts, ends.tolist(), strict=True)
            )
            ends = np.union1d(ends, np.fromiter(chain(*cuts), np.int64))
        table = np.empty((min(len(characters), 2 * _LONGEST) + 1, STATE + 1), np.int64)
        _erase_all(characters, _character_table(), ends, table, self._keys, self._spared)


@cache
def _character_table() -> NDArray[np.int32]:
    """By code point: its lower case, shifted by a byte, and its class. The last stands for all above."""
    table = np.full(0x10000, _STOP, np.int32)
    table[0x3400:0xA000] = np.arange(0x3400, 0xA000) << 8 | _IDEOGRAPH
    table[0xAC00:0xD7A4] = np.arange(0xAC00, 0xD7A4) << 8 | _LOWER
    for code in (*range(0x3400), *range(0xA000, 0xAC00), *range(0xF900, 0xFFFF)):
        table[code] = ord(chr(code).lower()[0]) << 8 | _class_of(chr(code))
    table[ord("ı")] = table[ord("i")]  # Turkish text comes with either for "I"
    return table


def _class_of(character: str) -> int:
    code, category = ord(character), unicodedata.category(character)
    if character in "'’" or (category in ("Cf", "Mn") and not normalise(character)):
        return _INVISIBLE
    if category[0] in "LM" or character == "_":
        if 0x3040 <= code < 0x3100:
            return _IDEOGRAPH
        if any(code in script for script in _UNSPACED_SCRIPTS):
            return _UNSPACED
        return _UPPER if category == "Lu" else _LOWER
    if category == "Nd":
        return _DIGIT
    if character.isspace():
        return _NEWLINE if character in "\n\r\v\f\x85\u2028\u2029" else _SPACE
    return _MARK if character.isascii() or character in "‐‑" else _STOP


def _key_set(keys: Iterable[int]) -> NDArray[np.int64]:
    """A hash table, so empty that a search mostly ends at its first place."""
    distinct = set(keys)
    places = [0] * (8 << len(distinct).bit_length())
    for key in distinct:
        at = key % len(places)
        while places[at]:
            at = (at + 1) % len(places)
        places[at] = key
    return np.array(places, np.int64)


@inline
def _holds(keys: NDArray[np.int64], key: int) -> bool:
    at = key & len(keys) - 1
    while keys[at] and keys[at] != key:
        at = at + 1 & len(keys) - 1
    return bool(keys[at])


@inline
def _mix(digest: int, value: int) -> int:
    mixed = np.uint64(digest ^ value) * np.uint64(_MIXER)
    return int(np.int64(mixed ^ mixed >> np.uint64(32)))


@kernel
def _split_all(
    characters: NDArray[np.uint32],
    classes: NDArray[np.int32],
    ends: NDArray[np.int64],
    table: NDArray[np.int64],
    wholes: NDArray[np.int64],
) -> int:
    """`ends` goes in as characters and comes out as words."""
    start = n_words = table[0, OFFSET] = 0
    for text, end in enumerate(ends):
        n_words, wholes[text] = _split(characters[start:end], classes, table, n_words)
        start, ends[text] = end, n_words
    return n_words


@kernel
def _mark_all(table: NDArray[np.int64], ends: NDArray[np.int64], keys: NDArray[np.int64]) -> None:
    first = 0
    for end in ends:
        _mark(table, first, end, keys)
        first = end


@kernel
def _erase_all(
    characters: NDArray[np.uint32],
    classes: NDArray[np.int32],
    ends: NDArray[np.int64],
    table: NDArray[np.int64],
    keys: NDArray[np.int64],
    spared: NDArray[np.int64],
) -> None:
    start = 0
    for end in ends:
        text, table[0, OFFSET] = characters[start:end], 0
        start, first = end, int(np.int64(0))
        n_words, whole = _split(text, classes, table, first)
        is_non_answer = _holds(keys, whole)
        if not is_non_answer and not (_mark(table, first, n_words, keys) and _says_more(table, n_words)):
            continue
        for word in table[:n_words]:
            goes = (
                is_non_answer or word[STATE] == ERASED or (word[STATE] == SLOT and _holds(keys, word[HASH]))
            )
            if goes and not _holds(spared, word[HASH]):
                text[word[START]] = _BAR
                for at in range(word[START] + 1, word[STOP]):
                    text[np.uint64(at)] = _BLANK


@inline
def _says_more(table: NDArray[np.int64], n_words: int) -> bool:
    found = False
    for word in table[:n_words]:
        found |= word[STATE] == FREE and word[HASH] != _NUMBER
    return found


@inline
def _entry(text: NDArray[np.uint32], classes: NDArray[np.int32], at: int) -> int:
    return int(np.int64(classes[min(np.uint64(text[np.uint64(at)]), np.uint64(0xFFFF))]))


@inline
def _split(
    text: NDArray[np.uint32], classes: NDArray[np.int32], table: NDArray[np.int64], first: int
) -> tuple[int, int]:
    """Writes the text's words from row `first`. Returns the row after them, and the key of the whole."""
    at, n, offset, before, n_marks, n_spaces, whole = 0, first, table[first, OFFSET], LINE, 0, 0, 1
    while at < len(text):
        entry, start = _entry(text, classes, at), at
        kind = entry & 0xFF
        at += 1
        if kind < _LOWER:
            n_marks += kind == _MARK
            n_spaces += kind == _SPACE
            before = max(before, LINE if kind == _NEWLINE else CLAUSE if kind == _STOP else _NOTHING)
            continue
        digest, has_digit = entry >> 8, kind == _DIGIT
        while at < len(text) and kind <= _DIGIT:
            entry = _entry(text, classes, at)
            if not _INVISIBLE <= entry & 0xFF <= _DIGIT:
                break
            if entry & 0xFF != _INVISIBLE:
                digest = (digest * 16411 + (entry >> 8)) & KEY_BITS
                has_digit |= entry & 0xFF == _DIGIT
            at += 1
        # One mark alone, as in "e-mail" and "U.S", ends no clause.
        if n_marks and n_marks + n_spaces > 1:
            before = max(before, CLAUSE)
        elif kind == _UPPER or has_digit or (kind > _DIGIT and n_spaces):
            before = max(before, _NAME)
        word = table[np.uint64(n)]
        word[HASH] = _NUMBER if has_digit else _mix(0, digest) & KEY_BITS
        word[START], word[STOP], word[OFFSET], word[BREAK] = start, at, offset, before
        offset += WORD if kind <= _DIGIT else WORD // 2 if kind == _IDEOGRAPH else 1
        whole = _mix(whole, word[HASH])
        n, before, n_marks, n_spaces = n + 1, _NOTHING, 0, 0
    table[n, OFFSET], table[n, BREAK] = offset, LINE
    _add_keys(table, first, n)
    return n, whole & KEY_BITS


@inline
def _add_keys(table: NDArray[np.int64], first: int, end: int) -> None:
    for at in range(first, end):
        key, reach, full = _mix(0, table[at, HASH]), at + 1, table[at, OFFSET] + STRETCH
        while table[reach, OFFSET] < full and table[reach, BREAK] < CLAUSE:
            key = _mix(key, table[reach, HASH])
            reach += 1
        has_key = table[reach, OFFSET] >= full or table[at, BREAK] >= CLAUSE
        table[at, KEY], table[at, REACH] = key & KEY_BITS if has_key else 0, reach


@inline
def _run_end(table: NDArray[np.int64], start: int) -> int:
    """The end of the words of one clause that share their state."""
    stop = start + 1
    while table[stop, BREAK] < CLAUSE and table[stop, STATE] == table[start, STATE]:
        stop += 1
    return stop


@inline
def _mark(table: NDArray[np.int64], first: int, end: int, keys: NDArray[np.int64]) -> bool:
    """Returns whether any key was found."""
    reach = first
    for at in range(first, end):
        if _holds(keys, table[at, KEY]):
            reach = table[at, REACH]
        table[at, STATE] = _MATCHED if at < reach else FREE
    if reach > first:
        _mark_passages(table, first, end)
        _mark_slots(table, first, end)
    return reach > first


@inline
def _mark_passages(table: NDArray[np.int64], start: int, end: int) -> None:
    """A few words that flow into their sentence are the writer's own, even if a disclaimer has them too."""
    while start < end:
        stop = _run_end(table, start)
        if table[start, STATE] == _MATCHED:
            opens = table[start, BREAK] != _NOTHING or table[start - 1, BREAK] == _NAME
            long = _LONG_LAST_RUN if table[stop, BREAK] == LINE else _LONG_RUN
            is_long = table[stop, OFFSET] - table[start, OFFSET] >= long
            goes_on = table[stop, BREAK] == CLAUSE and table[stop, STATE] == _MATCHED
            state = ERASED if is_long or goes_on or (opens and table[stop, BREAK] != _NOTHING) else FREE
            for at in range(start, stop):
                table[at, STATE] = state
        start = stop


@inline
def _mark_slots(table: NDArray[np.int64], first: int, end: int) -> None:
    """The longest free run is what the writer had to say, however short it is."""
    longest, most, start = first, 0, first
    while start < end:
        stop = _run_end(table, start)
        if table[start, STATE] == FREE and table[stop, OFFSET] - table[start, OFFSET] > most:
            longest, most = start, table[stop, OFFSET] - table[start, OFFSET]
        start = stop
    start = first
    while start < end:
        stop = _run_end(table, start)
        if (
            table[start, STATE] == FREE
            and start != longest
            and table[stop, OFFSET] - table[start, OFFSET] <= _SLOT
        ):
            is_near = False
            for at in range(max(first, start - _SLOT_REACH), min(end, stop + _SLOT_REACH)):
                is_near |= table[at, STATE] == ERASED
            for at in range(start, stop):
                table[at, STATE] = SLOT if is_near else FREE
        start = stop
