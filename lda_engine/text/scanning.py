"""Word breaking without the GIL, for text in Latin, Greek or Cyrillic letters.

It gives the words of `breaking`, from a table of the characters whose treatment needs no context.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, chain

import numpy as np
from numpy.typing import NDArray

from lda_engine.kernels.compiler import inline, kernel
from lda_engine.text.breaking import JOINERS, normalise
from lda_engine.text.word_table import END_OF_WORD, Packed

# Unicode's word-break classes, as far as needed. DOT includes the apostrophe, COMMA the semicolon.
# SIGN is the end of "C#" and "C++".
_PUNCTUATION, _JOINER, _UNDERSCORE, _DIGIT, _LETTER, _DOT, _COMMA, _SIGN, _INVISIBLE, _OTHER_SCRIPT = range(
    10
)
_HASH, _PLUS, _FULL_STOP, _N = b"#+.n"
_MARKS = {**dict.fromkeys(JOINERS, _JOINER), ".": _DOT, "'": _DOT, ",": _COMMA, ";": _COMMA, "_": _UNDERSCORE}
_BLOCKS = (
    range(0x0000, 0x0250),  # Latin
    range(0x0370, 0x0530),  # Greek, Cyrillic
    range(0x1E00, 0x1F00),  # Vietnamese
    range(0x2000, 0x20C0),  # punctuation, currencies
    range(0x2122, 0x2123),
    range(0x2190, 0x2300),  # arrows, operators
    range(0x2500, 0x27C0),  # boxes, bullets, dingbats
    range(0xFE00, 0xFE10),
    range(0xFEFF, 0xFF00),
    range(0xFFFD, 0xFFFE),
    range(0x1F300, 0x1FB00),  # emoji
)
# Sigma's lower case depends on its place in the word; the rest join letters or digits in ICU.
_NEED_CONTEXT = "Σ·‧‿⁀⁄⁔"


def code_points(texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The characters of all texts, and where each text ends."""
    characters = np.frombuffer(bytearray("".join(texts), "utf-32"), np.uint32, offset=4)
    return characters, np.array([*accumulate(map(len, texts))], np.int64)


def scan(
    characters: NDArray[np.uint32], ends: NDArray[np.int64], *, lower: bool, names: bool
) -> tuple[Packed, NDArray[np.int64], list[int]]:
    """Returns all words and gaps, the byte at which each text's end, and which texts were left out."""
    # A character gives at most three bytes, a word's end and a gap.
    words = np.empty(5 * len(characters), np.uint8)
    size, complete = _scan(characters, _character_table(lower), names, ends, words)
    if complete:
        return words[:size], ends, []
    return words[:size], np.where(ends < 0, ~ends, ends), np.flatnonzero(ends < 0).tolist()


@cache
def _character_table(lower: bool) -> NDArray[np.uint32]:
    """By code point: its replacement, shifted by a byte, and its class. The last stands for all above."""
    table = np.full(_BLOCKS[-1].stop + 1, _OTHER_SCRIPT, np.uint32)
    for code in chain(*_BLOCKS):
        normal = normalise(chr(code))
        if not normal:
            table[code] = _INVISIBLE
        elif len(normal) == 1 and normal not in _NEED_CONTEXT:
            kind = _class_of(normal)
            replacement = ord(normal.lower() if lower else normal) if kind > _JOINER else 0
            table[code] = replacement << 8 | kind
    return table


def _class_of(character: str) -> int:
    category = unicodedata.category(character)
    if character in _MARKS:
        return _MARKS[character]
    if character in "#+":
        return _SIGN
    if category in ("Lu", "Ll", "Lo"):
        return _LETTER
    if category == "Nd":
        return _DIGIT
    return _PUNCTUATION if category[0] in "PSZ" or category == "Cc" else _OTHER_SCRIPT


@inline
def _next_visible(
    characters: NDArray[np.uint32], table: NDArray[np.uint32], at: np.uint64, stop: np.uint64
) -> tuple[int, np.uint64]:
    """The table's entry for the next character that shows, and the position after that."""
    while at < stop:
        entry = int(np.int64(table[min(np.uint64(characters[at]), np.uint64(len(table) - 1))]))
        at += np.uint64(1)
        if entry & 0xFF != _INVISIBLE:
            return entry, at
    return _PUNCTUATION, at


@kernel
def _scan(
    characters: NDArray[np.uint32],
    table: NDArray[np.uint32],
    names: bool,
    ends: NDArray[np.int64],
    out: Packed,
) -> tuple[int, bool]:
    """`ends` goes in as characters and comes out as bytes, inverted for a text with another script."""
    # Unsigned indices spare each access numba's test for a negative one.
    one, last_code = np.uint64(1), np.uint64(len(table) - 1)
    start = size = np.uint64(0)
    complete = True
    for text in range(len(ends)):
        stop, size_before = np.uint64(ends[text]), size
        previous = _PUNCTUATION
        at = start
        while at < stop:
            entry = int(np.int64(table[min(np.uint64(characters[at]), last_code)]))
            at += one
            kind, code = entry & 0xFF, entry >> 8
            if kind >= _DOT:
                if kind == _INVISIBLE:
                    continue
                if kind == _OTHER_SCRIPT:
                    previous = _OTHER_SCRIPT
                    break
                following, ahead = _next_visible(characters, table, at, stop)
                if kind == _SIGN:
                    kind = _PUNCTUATION
                    is_letter = (
                        names
                        and previous == _LETTER
                        and (size == one or out[size - one - one] == END_OF_WORD)
                    )
                    if is_letter and (code == _HASH or following >> 8 == _PLUS):
                        out[size] = out[size + one] = code
                        size, at = (size + one, at) if code == _HASH else (size + one + one, ahead)
                        kind = _JOINER
                elif names and previous <= _JOINER and code == _FULL_STOP:
                    # Perhaps ".NET". The analyzer decides, since looking further here slows every text.
                    kind = _LETTER if following >> 8 | 0x20 == _N else _PUNCTUATION
                else:
                    joins = previous == _DIGIT or (previous == _LETTER and kind == _DOT)
                    kind = previous if joins and following & 0xFF == previous else _PUNCTUATION
            elif code >= 0x80:
                if code >= 0x800:
                    out[size] = 0xE0 | code >> 12
                    size += one
                    out[size] = 0x80 | code >> 6 & 0x3F
                else:
                    out[size] = 0xC0 | code >> 6
                size += one
                code = 0x80 | code & 0x3F
            # Arithmetic, as a branch would be mispredicted at every word. Each step down from a word to
            # a joiner to punctuation writes one END_OF_WORD: the first ends the word, the second is the gap.
            in_word = 1 if kind >= _UNDERSCORE else 0
            out[size] = code | END_OF_WORD * (1 - in_word)
            out[size + one] = END_OF_WORD
            size += np.uint64(max(in_word, min(previous, _UNDERSCORE) - kind))
            previous = max(kind * in_word, min(previous, kind))
        start = stop
        if previous == _OTHER_SCRIPT:
            size, complete = size_before, False
            ends[text] = ~np.int64(size)
            continue
        for _ in range(min(previous, _UNDERSCORE)):
            out[size] = END_OF_WORD
            size += one
        ends[text] = size
    return int(size), complete
