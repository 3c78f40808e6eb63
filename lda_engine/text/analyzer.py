"""Applies a pipeline's rules: from text to words, and from a word to the term that is counted."""

import re
import threading
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer

from lda_engine.text.breaking import Compounds, break_words, fold, locate_words, normalise
from lda_engine.text.markup import blank_markup
from lda_engine.text.options import TextOptions
from lda_engine.text.rules import WordRules
from lda_engine.text.scanning import scan
from lda_engine.text.word_table import Packed, pack

_LONGEST_WORD = 64
# From here on a single character can be a word: Chinese, Japanese, Korean.
_FIRST_IDEOGRAPH = "\u2e80"
_SHORT_HIRAGANA = re.compile("[\u3041-\u309f]{1,2}")
_HOST_NAME = re.compile(r"www\..+|.+\.(?:com|org|edu|gov|co\.\w\w)|.+\..+\.(?:net|io)")
# Beyond this many, looking for each compound costs more than the general path.
_FEW_COMPOUNDS = 64


class WordAnalyzer:
    """Thread-safe. A word is as in the text, in lower case; its term is folded and perhaps stemmed."""

    def __init__(self, rules: WordRules, options: TextOptions, vocabulary: Sequence[str] = ()) -> None:
        self._rules, self._options = rules, options
        self._lower = rules.kind == "words"
        self._stemmers = threading.local()
        self._given: dict[str, str] = {}
        self._given_folded: dict[str, str] = {}
        if rules.kind == "tokens":
            for word in reversed(vocabulary):
                self._given[normalise(word)] = self._given_folded[self._key(word)] = word
        self.kept = frozenset(filter(None, map(self._key, options.keep_words)))
        extra = frozenset(map(self._key, options.stop_words))
        self._stop_words = extra.union(rules.stop_list)
        self.listed_words = frozenset({*self._stop_words, *self.kept, *self._given, *self._given_folded})
        """The words that have a rule of their own."""
        self._stop_stems = frozenset(map(self._stem, extra))
        self._compounds = Compounds([*self.kept, *extra, *self._given_folded])

    def words(self, texts: Sequence[str]) -> tuple[Packed, NDArray[np.int64]]:
        """The words and gaps of all texts, and the byte at which each text's end."""
        texts = [*map(self._prepare, texts)]
        words, ends, general = scan(texts, lower=self._lower)
        if self._compounds.words:
            general = sorted(
                {*general, *(at for at, text in enumerate(texts) if self._may_hold_compound(text))}
            )
        if general:
            pieces = np.split(words, ends[:-1])
            for at in general:
                found = break_words(normalise(texts[at]), self._compounds)
                pieces[at] = pack([word.lower() if self._lower else word for word, _ in found])
            words, ends = np.concatenate(pieces), np.array([*accumulate(map(len, pieces))], np.int64)
        return words, ends

    def locate(self, text: str) -> Iterator[tuple[str, int, int]]:
        """The words and gaps of one text, each with its start and end."""
        for word, start, end in locate_words(self._prepare(text), self._compounds):
            yield word.lower() if self._lower else word, start, end

    def term(self, word: str) -> str | None:
        """None for a gap, and for a word that is dropped."""
        if not word:
            return None
        term = fold(word)
        given = self._given.get(word) or self._given.get(term)
        if given or term in self.kept:
            return given or term
        if term in self._stop_words:
            return None
        if term in self._given_folded:
            return self._given_folded[term]
        if len(term) > _LONGEST_WORD or ("." in term and _HOST_NAME.fullmatch(term)):
            return None
        if (bare := self.bare(word)) != word:
            return self.term(bare)
        if not (term.isalpha() or any(map(str.isalpha, term))):
            return term if self._options.keep_numbers else None
        if len(term) == 1 and term < _FIRST_IDEOGRAPH:
            return None
        if self._rules.drop_short_hiragana and _SHORT_HIRAGANA.fullmatch(term):
            return None
        stem = self._stem(term)
        return None if stem in self._stop_stems else stem

    def bare(self, word: str) -> str:
        """The word without elision, possessive or the underscores of _emphasis_."""
        if "'" in word:
            head, _, rest = word.partition("'")
            word = rest if head.lower() in self._rules.elisions else word
            if "*" in self._rules.clitics:
                word = word.partition("'")[0]
            rest, _, tail = word.rpartition("'")
            word = rest if rest and tail.lower() in self._rules.clitics else word
        return word.strip("_")

    def _prepare(self, text: str) -> str:
        return self._localise(blank_markup(text))

    def _localise(self, text: str) -> str:
        if self._lower and self._options.language == "tr":
            return text.replace("I", "ı")  # the capital of the dotless i
        return text

    def _key(self, word: str) -> str:
        return fold(normalise(self._localise(word))).strip()

    def _stem(self, term: str) -> str:
        if self._rules.stemmer is None:
            return term
        if not hasattr(self._stemmers, "stemmer"):
            self._stemmers.stemmer = Stemmer(self._rules.stemmer, 0)
        return self._stemmers.stemmer.stemWord(term) or term

    def _may_hold_compound(self, text: str) -> bool:
        compounds = self._compounds.words
        return len(compounds) > _FEW_COMPOUNDS or any(map(fold(normalise(text)).__contains__, compounds))
