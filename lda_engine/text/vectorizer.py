"""The tokens of a scikit-learn CountVectorizer, for models that were trained with one."""

import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, Literal, Self
from unicodedata import combining

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from lda_engine.errors import InvalidModelError
from lda_engine.text.token_pattern import TokenPattern, may_backtrack
from lda_engine.text.word_table import Packed, pack

# A model file sets the range, and the memory for n-grams grows with the square of the longest.
_LONGEST_NGRAM = 10


class VectorizerRules(BaseModel):
    """The CountVectorizer parameters that bear on tokens, under their own names."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["count_vectorizer"] = "count_vectorizer"
    analyzer: Literal["word", "char", "char_wb"]
    token_pattern: str | None
    lowercase: bool
    strip_accents: Literal["ascii", "unicode"] | None
    stop_words: tuple[str, ...]
    ngram_range: tuple[int, int]
    binary: bool

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if not 1 <= self.ngram_range[0] <= self.ngram_range[1] <= _LONGEST_NGRAM:
            raise ValueError(f"ngram_range must lie between 1 and {_LONGEST_NGRAM}")
        if self.analyzer == "word":
            if self.token_pattern is None:
                raise ValueError("token_pattern must be a regular expression")
            TokenPattern(self.token_pattern)
        return self

    @property
    def may_backtrack(self) -> bool:
        return self.analyzer == "word" and may_backtrack(self.token_pattern or "")

    @classmethod
    def of(cls, vectorizer: Any) -> Self:
        from sklearn.feature_extraction.text import CountVectorizer

        advice = "Give its tokens or counts to a model made by Model.from_arrays instead."
        if type(vectorizer) is not CountVectorizer:
            name = type(vectorizer).__name__
            raise InvalidModelError(f"Only a plain CountVectorizer can be converted, not a {name}. {advice}")
        for name in ("analyzer", "preprocessor", "tokenizer", "strip_accents"):
            if callable(getattr(vectorizer, name)):
                raise InvalidModelError(
                    f"The vectorizer's {name} is a custom callable, and a model file holds no code. {advice}"
                )
        settings = {name: getattr(vectorizer, name) for name in cls.model_fields if name != "kind"}
        try:
            return cls(**settings | {"stop_words": sorted(vectorizer.get_stop_words() or ())})
        except ValidationError as error:
            raise InvalidModelError(
                f"The vectorizer cannot be converted: {error.errors()[0]['msg']}."
            ) from None


class VectorizerAnalyzer:
    """The counterpart of `WordAnalyzer`, in which a word is its own term."""

    kept: frozenset[str] = frozenset()
    listed_words: frozenset[str] = frozenset()

    def __init__(self, rules: VectorizerRules) -> None:
        from sklearn.feature_extraction.text import CountVectorizer

        self._rules = rules
        self.token_parts: dict[str, list[str]] = {}
        self._pattern = TokenPattern(rules.token_pattern or "") if rules.analyzer == "word" else None
        tokenizer = self._pattern.tokens if self._pattern else None
        vectorizer = CountVectorizer(**rules.model_dump(exclude={"kind"}), tokenizer=tokenizer)
        with warnings.catch_warnings():
            # Its remarks on the settings were made when the model was trained.
            warnings.simplefilter("ignore", UserWarning)
            self._analyze: Callable[[str], list[str]] = vectorizer.build_analyzer()
        self._preprocess: Callable[[str], str] = vectorizer.build_preprocessor()

    def words(self, texts: Sequence[str]) -> tuple[Packed, NDArray[np.int64]]:
        paced = self._pattern.paced(texts) if self._pattern else texts
        tokens = (self._analyze(text.replace("\0", "\ufffd")) for text in paced)
        pieces = [pack(dict.fromkeys(words) if self._rules.binary else words) for words in tokens]
        return np.concatenate(pieces), np.array([*accumulate(map(len, pieces))], np.int64)

    def locate(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Single words only, as n-grams overlap."""
        if self._pattern:
            text = text.replace("\0", "\ufffd")
            # Words are found after preprocessing, which drops and expands characters: "don’t" may be "dont".
            prepared = self._preprocess(text)
            sizes = {character: len(self._preprocess(character)) for character in set(text)}
            ends = [*accumulate(map(sizes.__getitem__, text))]
            for start, end in self._pattern.spans(prepared):
                stop = bisect_left(ends, end) + 1
                while stop < len(text) and combining(text[stop]) and not sizes[text[stop]]:
                    stop += 1
                yield prepared[start:end], bisect_right(ends, start), stop

    def term(self, word: str) -> str | None:
        return word or None

    def terms(self, words: Iterable[str]) -> list[str | None]:
        return [*map(self.term, words)]

    def bare(self, word: str) -> str:
        return word
