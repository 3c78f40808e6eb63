"""Normalisation, and word breaking by ICU: the general path, which `scanning` must agree with."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, pairwise

from icu4py.breakers import CharacterBreaker, WordBreaker
from icu4py.locale import Locale

GAP = ""
"""The word that closes each run of words: it stands for punctuation, which no phrase may span."""

JOINERS = " \t\n\v\f\r-"
"""What may stand between two words of a run."""

_ROOT = Locale("")
_INVISIBLE = [
    0x00AD,  # soft hyphen
    0x0640,  # Arabic letter stretcher
    *range(0x064B, 0x0653),  # Arabic vowel marks, which writers may leave out
    *range(0x200D, 0x2010),  # zero-width joiner and direction marks
    *range(0x202A, 0x202F),
    *range(0x2060, 0x206A),
    *range(0xFE00, 0xFE10),  # variation selectors
    0xFEFF,
    *range(0x1F3FB, 0x1F400),  # skin tones
]
_REPLACEMENTS = {
    **dict.fromkeys(map(chr, _INVISIBLE), ""),
    **dict.fromkeys("‘’ʼ´", "'"),
    **dict.fromkeys("‐‑", "-"),
    # NFKC would spell the first three out and so glue them to a word.
    **dict.fromkeys("™℠…\ufffd", "|"),
    "\u200b": " ",
    "İ": "I",  # its lower case is two characters
}
_REPLACED = re.compile(f"[{''.join(_REPLACEMENTS)}]")
# Normalising a run of combining marks takes quadratic time, so a run longer than any language's is cut.
_PILE_OF_MARKS = re.compile(r"(?:[^\x00-\u02ff\w\s]|[\uff9e\uff9f]){32}")
# Every beginning of a compound is stored, which takes the square of its length.
_LONGEST_COMPOUND = 200
# Only one letter takes a sign, since "order#123" is about an order. A Chinese word may touch ".NET".
_NAME = re.compile(r"[A-Za-z](?:#|\+\+)|(?<![^\W\u2e80-\uffff])\.[Nn]")


def normalise(text: str) -> str:
    """NFKC, with one kind of apostrophe and no invisible characters."""
    if text.isascii():
        return text
    text = _REPLACED.sub(lambda match: _REPLACEMENTS[match[0]], text)
    text = _PILE_OF_MARKS.sub(r"\g<0>|", text)
    # ICU's Thai and Lao dictionaries need the vowel AM, which NFKC takes apart.
    return (
        unicodedata.normalize("NFKC", text)
        .replace("\u0e4d\u0e32", "\u0e33")
        .replace("\u0ecd\u0eb2", "\u0eb3")
    )


def fold(word: str) -> str:
    """One spelling for all cases of a word: "Straße" and "STRASSE" give "strasse"."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word.casefold())


def is_word(segment: str) -> bool:
    return segment[0].isalnum() or segment[0] == "_" or segment.startswith((".n", ".N"))


def _segments(text: str) -> list[str]:
    if ":" not in text:
        return list(WordBreaker(text, _ROOT))
    # ICU would keep "Error:timeout" whole.
    ends = accumulate(map(len, WordBreaker(text.replace(":", "|"), _ROOT)), initial=0)
    return [text[start:end] for start, end in pairwise(ends)]


def _join_names(text: str, segments: list[str]) -> list[str]:
    """The segments, with "C#" and "C++" made one, and a word that may be ".NET" joined to its dot."""
    if not (names := list(_NAME.finditer(text))):
        return segments
    bounds = set(accumulate(map(len, segments), initial=0))
    for name in names:
        if name.start() in bounds and name.start() + 1 in bounds:
            bounds.difference_update(range(name.start() + 1, name.end()))
    return [text[start:end] for start, end in pairwise(sorted(bounds))]


class Compounds:
    """Words to find whole, although ICU would cut or skip them: "c++", "covid-19", "new york"."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self.words: set[str] = set()
        self._beginnings: set[str] = set()
        for word in words:
            if (word.isascii() and word.isalnum()) or len(word) > _LONGEST_COMPOUND:
                continue
            parts = _segments(word)
            if len(parts) > 1 or (word.strip() and not is_word(word)):
                self.words.add(word)
                self._beginnings.update(word[:end] for end in range(1, len(word) + 1))

    def join(self, segments: list[str]) -> Iterator[str]:
        """The segments, with the longest compound at each place made one."""
        start = 0
        while start < len(segments):
            stop, folded = start + 1, ""
            for end in range(start, len(segments)):
                folded += fold(segments[end])
                if folded not in self._beginnings:
                    break
                if folded in self.words:
                    stop = end + 1
            yield "".join(segments[start:stop])
            start = stop


def break_words(text: str, compounds: Compounds, *, names: bool) -> Iterator[tuple[str, int]]:
    """The words and gaps of normalised text, each with the position of its end."""
    segments = _join_names(text, _segments(text)) if names else _segments(text)
    end, in_run = 0, False
    for segment in compounds.join(segments) if compounds.words else segments:
        end += len(segment)
        if segment == " ":
            continue
        if is_word(segment) or (compounds.words and fold(segment) in compounds.words):
            yield segment, end
            in_run = True
        elif in_run and segment.strip(JOINERS):
            yield GAP, end
            in_run = False
    if in_run:
        yield GAP, end


def locate_words(
    text: str, split: Callable[[str], Iterable[tuple[str, int]]]
) -> Iterator[tuple[str, int, int]]:
    """What `split` finds in the text once it is normalised, with each start and end in the raw text."""
    if text.isascii():
        yield from ((word, end - len(word), end) for word, end in split(text))
        return
    pieces, starts, ends, position = [], [], [], 0
    for character in CharacterBreaker(text, _ROOT):
        piece = normalise(character)
        pieces.append(piece)
        starts += [position] * len(piece)
        position += len(character)
        ends += [position] * len(piece)
        if ends and not piece:
            ends[-1] = position
    for word, end in split("".join(pieces)):
        yield word, starts[end - len(word)] if word else ends[end - 1], ends[end - 1]
