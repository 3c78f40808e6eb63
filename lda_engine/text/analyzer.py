"""From text to its words, without the markup, and from a word to the term that is counted."""

import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from Stemmer import Stemmer, algorithms

from lda_engine.text.boilerplate import Eraser
from lda_engine.text.breaking import Compounds, break_words, fold, locate_words, normalise
from lda_engine.text.grammar import Japanese, korean_noun
from lda_engine.text.languages import (
    LANGUAGES,
    NEGATIONS,
    language_code,
    stemmers,
    stop_list,
    usual_stop_words,
)
from lda_engine.text.markup import blank, blank_markup, decode_escapes
from lda_engine.text.options import TextOptions
from lda_engine.text.scanning import code_points, scan
from lda_engine.text.word_table import Packed, pack

# Anything longer is encoded data or the like, not a word.
_LONGEST_WORD = 64
# From here on a single character can be a word: Chinese, Japanese, Korean.
_FIRST_IDEOGRAPH = "\u2e80"
_SHORT_HIRAGANA = re.compile("[\u3041-\u309f]{1,2}")
_DOT_NET = re.compile(r"\.net(?![^\W\d])")
_HOST_NAME = re.compile(r"www\..+|.+\.(?:com|org|edu|gov|co\.\w\w)|.+\..+\.(?:net|io)")
# What redaction leaves of a name, date or number: "xxxx", "xx.xx.2019", "xxxx1234".
_MASK = re.compile(r"[\d.,_]*+xx[x\d.,_]*+")
_HANDLE = re.compile(r"@(?<![A-Za-z0-9_]@)[A-Za-z0-9_]++(?:[.-][A-Za-z0-9_]++)*+")
# Koranic and rarer vowel marks; normalisation drops the common ones.
_ARABIC_MARKS = dict.fromkeys([*range(0x610, 0x61B), *range(0x653, 0x660), 0x670, *range(0x6D6, 0x6EE)])
_ONE_ALEF = str.maketrans("أإآٱى", "ااااي")
_KEPT_SHARE = 0.3  # of a stop list; a tenth are stems of other words, and many are too rare to be present
_LONGEST_PHRASE = 10  # words; it bounds the search from each word of a text
# Beyond this many, looking for each compound costs more than the general path.
_FEW_COMPOUNDS = 64


def _installed(stemmer: str) -> str:
    if stemmer not in algorithms():
        raise ValueError("PyStemmer has no such stemmer")
    return stemmer


_Stemmer = Annotated[str, AfterValidator(_installed)]


class WordRules(BaseModel):
    """The options' meaning on the day of training, so that a later change of a list changes no model."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["words", "tokens"]
    """`tokens`: the vocabulary was given, not made from text, and text is matched to it as it is spelled."""
    stop_list: tuple[str, ...]
    drop_short_hiragana: bool
    """Japanese endings and particles come out of ICU in pieces too varied to list."""
    elisions: tuple[str, ...]
    clitics: tuple[str, ...]
    stemmer: _Stemmer | None

    # A pipeline that was saved without one of these rules reads text by its default. From version 2:
    more_stemmers: tuple[_Stemmer, ...] = Field((), max_length=len(LANGUAGES))
    """For `words`, a mixed corpus's: a word does not show its language, so it passes through all of them.
    For `tokens`, alternatives: the longest stem that the vocabulary has is taken."""
    drop_handles_and_masks: bool = False
    """Such as "@name" and "XXXX"."""
    fold_arabic: bool = False
    grammars: tuple[Literal["ja", "ko"], ...] = ()
    """The languages whose particles and endings are cut off."""
    join_tokens: bool = False
    """Whether "New York" is the given token "new_york"."""

    # From version 3:
    languages: tuple[Annotated[str, AfterValidator(language_code)], ...] = Field(
        (), max_length=len(LANGUAGES)
    )
    """Those of the options or, for `auto`, of the corpus."""
    decode_escapes: bool = False
    short_names: bool = False
    """Whether "R", "C#", "C++" and ".NET" are words."""
    negations: tuple[str, ...] = ()
    """The words that count as "not"."""
    function_words: tuple[str, ...] = ()
    """The terms that were taken off the stop list, because they matter in this corpus."""
    join_chinese: bool = False
    """Whether two Chinese pieces that are joined make one word, with no space."""

    @classmethod
    def resolve(
        cls, options: TextOptions, kind: Literal["words", "tokens"], found: Sequence[str] = ()
    ) -> Self:
        """`found` has the corpus's languages. If it showed none, English is assumed."""
        codes, from_text = options.languages or tuple(found) or ("en",), kind == "words"
        names = stemmers(codes) if options.stem and from_text else ()
        return cls(
            kind=kind,
            stop_list=tuple(sorted(stop_list(options.stop_list, codes))),
            drop_short_hiragana="ja" in codes and options.stop_list in ("auto", "default"),
            elisions=tuple(" ".join(LANGUAGES[code].elisions for code in codes).split()),
            clitics=tuple(" ".join(LANGUAGES[code].clitics for code in codes).split()),
            stemmer=names[0] if names else None,
            more_stemmers=names[1:],
            drop_handles_and_masks=from_text,
            fold_arabic=from_text,
            grammars=tuple(code for code in ("ja", "ko") if from_text and code in codes),
            join_tokens=not from_text,
            languages=codes,
            decode_escapes=from_text,
            short_names=from_text,
            negations=NEGATIONS if from_text and "en" in codes else (),
            join_chinese=from_text and "zh" in codes,
        )

    def for_stems(self, stemmer: str, language: str | None, vocabulary: Iterable[str]) -> Self:
        """For a given vocabulary of stems, without the stop words that its maker seems to have kept."""
        # NLTK's and gensim's "Porter" each took some of the changes that became Snowball's "english".
        names = ("porter", "english") if stemmer == "porter" else (stemmer,)
        stemmers, stems = _Stemmers(names), set(vocabulary)
        present = {word for word in self.stop_list if not stems.isdisjoint(stemmers.each(word))}
        # Stop words go or stay by the list. If few of a list are present, they are stems of other words.
        usual = usual_stop_words(language or "en")
        lists = usual, set(self.stop_list) - usual
        kept = {
            word for one in lists if len(present & one) > _KEPT_SHARE * len(one) for word in present & one
        }
        stop_words = tuple(word for word in self.stop_list if word not in kept)
        return self.model_copy(
            update={"stemmer": names[0], "more_stemmers": names[1:], "stop_list": stop_words}
        )


class _Stemmers(threading.local):
    """A stemmer keeps state, so each thread gets its own."""

    def __init__(self, names: Sequence[str]) -> None:
        self._stemmers = [Stemmer(name, 0) for name in names]

    def stem(self, word: str) -> str:
        """By one after the other."""
        for stemmer in self._stemmers:
            word = stemmer.stemWord(word) or word
        return word

    def each(self, word: str) -> list[str]:
        """The longest first."""
        return sorted((stemmer.stemWord(word) for stemmer in self._stemmers), key=len, reverse=True)


class WordAnalyzer:
    """Thread-safe. A word is as in the text, in lower case; its term is folded and perhaps stemmed."""

    def __init__(
        self,
        rules: WordRules,
        options: TextOptions,
        vocabulary: Sequence[str] = (),
        boilerplate: Sequence[int] = (),
    ) -> None:
        self._rules, self._options = rules, options
        self._lower = rules.kind == "words"
        self._stemmers = _Stemmers((rules.stemmer, *rules.more_stemmers) if rules.stemmer else ())
        languages = rules.languages or options.languages
        self._inflectors = _Stemmers(stemmers(languages))
        self._dotless_i = self._lower and languages[:1] == ("tr",)
        self._given: dict[str, str] = {}
        self._given_folded: dict[str, str] = {}
        if rules.kind == "tokens":
            for word in reversed(vocabulary):
                self._given[normalise(word)] = self._given_folded[self._key(word)] = word
        self.kept = frozenset(filter(None, map(self._key, options.keep_words)))
        self._japanese = Japanese(self.kept) if "ja" in rules.grammars else None
        extra = frozenset(map(self._key, options.stop_words))
        self._stop_words = extra.union(rules.stop_list)
        self._negations = frozenset(rules.negations) - self.kept
        masks = ("x" * length for length in range(2, _LONGEST_WORD))
        self.listed_words = frozenset(
            {*self._stop_words, *self.kept, *self._negations, *self._given, *self._given_folded, *masks}
        )
        """The words that have a rule of their own."""
        self._stop_stems = frozenset(map(self._stem, extra))
        self._given_stems = dict(self._given_folded) if rules.stemmer else {}
        self.token_parts: dict[str, list[str]] = {}
        """The terms that each given token such as "new_york" stands for, when they follow each other."""
        for token in vocabulary if rules.join_tokens else ():
            if "_" in token:
                self._note_parts(token)
        self._eraser = Eraser(boilerplate, options.keep_words) if boilerplate else None
        self._compounds = Compounds([*self.kept, *extra, *self._given_folded])

    def words(self, texts: Sequence[str]) -> tuple[Packed, NDArray[np.int64]]:
        """The words and gaps of all texts, and the byte at which each text's end."""
        texts = [*map(self._prepare if self._dotless_i else self.without_markup, texts)]
        characters, ends = code_points(texts)
        if self._eraser:
            self._eraser.erase_in_place(characters, ends)
        words, ends, general = scan(characters, ends, lower=self._lower, names=self._rules.short_names)
        if self._compounds.words:
            general = sorted(
                {*general, *(at for at, text in enumerate(texts) if self._may_hold_compound(text))}
            )
        if general:
            sizes, pieces, done = np.diff(ends, prepend=0), list[Packed](), 0
            for at, text in zip(
                general, self._without_boilerplate([texts[at] for at in general]), strict=True
            ):
                found = self._split(normalise(text))
                packed = pack([word.lower() if self._lower else word for word, _ in found])
                pieces += words[done : ends[at] - sizes[at]], packed
                sizes[at], done = len(packed), ends[at]
            words, ends = np.concatenate([*pieces, words[done:]]), sizes.cumsum()
        return words, ends

    def locate(self, text: str) -> Iterator[tuple[str, int, int]]:
        """The words and gaps of one text, each with its start and end."""
        for word, start, end in locate_words(
            self._without_boilerplate([self._prepare(text)])[0], self._split
        ):
            yield word.lower() if self._lower else word, start, end

    def term(self, word: str) -> str | None:
        """None for a gap, and for a word that is dropped."""
        if not word:
            return None
        term = fold(word)
        if self._given_stems and term not in self.kept and "'" not in term:
            # Before the word itself: "on" is also the stem of "one", and "experiment" of "experimental".
            if term in self._stop_words:
                return None
            for stem in self._stemmers.each(term):
                if stem in self._given_stems:
                    return self._given_stems[stem]
        given = self._given.get(word) or self._given.get(term)
        if given or term in self.kept:
            return given or term
        if term in self._stop_words:
            return None
        if term in self._given_folded:
            return self._given_folded[term]
        if len(term) > _LONGEST_WORD or ("." in term and _HOST_NAME.fullmatch(term)):
            return None
        if self._rules.drop_handles_and_masks and _MASK.fullmatch(term):
            return None
        if (bare := self.bare(word)) != word:
            return self.term(bare)
        if not (term.isalpha() or any(map(str.isalpha, term))):
            return term if self._options.keep_numbers else None
        if len(term) == 1 and term < _FIRST_IDEOGRAPH and not self._rules.short_names:
            return None
        if self._rules.drop_short_hiragana and _SHORT_HIRAGANA.fullmatch(term):
            return None
        stem = self._stem(term)
        return None if stem in self._stop_stems else stem

    def terms(self, words: Iterable[str]) -> list[str | None]:
        """`term` of each of the words that `words` gave. Most are plain letters, to which no rule applies."""
        if self._rules.stemmer or not self._lower:
            return [*map(self.term, words)]
        listed = self.listed_words
        return [
            word
            if word.isascii() and word.isalpha() and 1 < len(word) < _LONGEST_WORD and word not in listed
            else self.term(word)
            for word in words
        ]

    def bare(self, word: str) -> str:
        """The word without elision, possessive, particle or the underscores of _emphasis_."""
        if word in self._negations:
            return "not"
        if word.isascii() and word.isalpha():
            return word
        if self._rules.short_names and word.startswith(".n") and not _DOT_NET.match(word):
            word = word[1:]
        if self._rules.fold_arabic and not word.isascii():
            word = word.translate(_ARABIC_MARKS)
        if "ko" in self._rules.grammars and word not in self.kept:
            word = korean_noun(word)
        if "'" in word:
            head, _, rest = word.partition("'")
            word = rest if head.lower() in self._rules.elisions else word
            if "*" in self._rules.clitics:
                word = word.partition("'")[0]
            rest, _, tail = word.rpartition("'")
            word = rest if rest and tail.lower() in self._rules.clitics else word
        return word.strip("_")

    def family(self, term: str) -> str:
        """What a term has in common with its other inflections."""
        if self._rules.stemmer or not self._lower or term in self.kept:
            return term
        return " ".join(map(self._inflectors.stem, term.split(" ")))

    def without_markup(self, text: str) -> str:
        text = blank_markup(decode_escapes(text) if self._rules.decode_escapes else text)
        if "@" in text and self._rules.drop_handles_and_masks:
            text = _HANDLE.sub(lambda at: at[0] if self._is_kept(at[0]) else blank(at), text)
        return text

    def own_wording(self, texts: list[str]) -> list[str]:
        """For a reader of whole sentences: the texts without their boilerplate, if the model knows any."""
        if not self._eraser:
            return texts
        erased = self._eraser.erase([*map(self.without_markup, texts)])
        return [
            " ".join(word for word in text.replace("|", " ").split() if any(map(str.isalnum, word)))
            for text in erased
        ]

    def _split(self, text: str) -> Iterator[tuple[str, int]]:
        words = break_words(text, self._compounds, names=self._rules.short_names)
        return self._japanese.mend(text, words) if self._japanese else words

    def _note_parts(self, token: str) -> None:
        parts = self._key(token).split("_")
        if not all(parts) or len(parts) > _LONGEST_PHRASE:
            return
        # A stem must not be stemmed again. What the text drops, as of "bank_of_america", is no part.
        terms = [self._given_folded.get(part, part) for part in parts if self.term(part)]
        if len(terms) > 1:
            self.token_parts[token] = terms
            if self._given_stems:
                self._given_stems.update((fold(term), term) for term in terms)
        elif terms:  # "vitamin_c" and "covid_19" must be found before anything is dropped
            for joiner in " -":
                self._given_folded.setdefault(joiner.join(parts), token)

    def _prepare(self, text: str) -> str:
        return self._localise(self.without_markup(text))

    def _without_boilerplate(self, texts: list[str]) -> list[str]:
        return self._eraser.erase(texts) if self._eraser else texts

    def _is_kept(self, handle: str) -> bool:
        return not self.kept.isdisjoint((self._key(handle), self._key(handle[1:])))

    def _localise(self, text: str) -> str:
        return text.replace("I", "ı") if self._dotless_i else text

    def _key(self, word: str) -> str:
        return fold(normalise(self._localise(word))).strip()

    def _stem(self, term: str) -> str:
        # After the stop list, which must tell أمام (before) from إمام (imam).
        if self._rules.fold_arabic and not term.isascii():
            term = term.translate(_ONE_ALEF)
        return self._stemmers.stem(term) if self._rules.stemmer else term

    def _may_hold_compound(self, text: str) -> bool:
        compounds = self._compounds.words
        return len(compounds) > _FEW_COMPOUNDS or any(map(fold(normalise(text)).__contains__, compounds))
