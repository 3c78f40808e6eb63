"""Everything that a model must remember to read text as its training did."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, TypeAdapter, ValidationError

from lda_engine.errors import InvalidModelError, InvalidOptionsError
from lda_engine.text.analyzer import WordAnalyzer, WordRules
from lda_engine.text.boilerplate import KEY_BITS, MOST_KEYS
from lda_engine.text.languages import LANGUAGES, stemmer_and_language
from lda_engine.text.options import FREQUENCY_FILTERS, TextOptions
from lda_engine.text.phrases import Phrase, is_chinese
from lda_engine.text.vectorizer import VectorizerAnalyzer, VectorizerRules

PIPELINE_VERSION = 3
"""Raise it with any change to a saved pipeline's tokens, and keep the old behaviour for the old number."""

Analyzer = WordAnalyzer | VectorizerAnalyzer
_Key = Annotated[int, Field(ge=0, le=KEY_BITS)]


@dataclass(frozen=True, kw_only=True)
class TextPipeline:
    options: TextOptions
    """As they were asked for: a frequency filter that was left to the corpus's size is None."""
    rules: Annotated[WordRules | VectorizerRules, Field(discriminator="kind")] = field(repr=False)
    phrases: tuple[Phrase, ...] = field(default=(), repr=False)
    """Pairs of terms, the strongest first."""
    display_words: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The most frequent spelling of each term that is not its own."""
    too_common: tuple[str, ...] = field(default=(), repr=False)
    """The terms that `max_df` removed, which an update must not bring back."""
    boilerplate: Annotated[tuple[_Key, ...], Field(max_length=MOST_KEYS)] = field(default=(), repr=False)
    """The hashes of the passages that are passed over."""

    @classmethod
    def for_text(cls, options: TextOptions | None = None, found: Sequence[str] = ()) -> Self:
        """`found` has the corpus's languages, for `auto`."""
        options = options or TextOptions()
        return cls(options=options, rules=WordRules.resolve(options, "words", found))

    @classmethod
    def for_tokens(cls, options: TextOptions | None = None) -> Self:
        """For a vocabulary that was given: text finds a word as it is spelled, or else in another case."""
        options = options or TextOptions()
        return cls(options=options, rules=WordRules.resolve(options, "tokens"))

    @classmethod
    def for_import(cls, vocabulary: Iterable[str], stemmer: str | None) -> Self:
        """For tokens that another tool made, in a language that only the stemmer can tell."""
        name, code = (None, None) if stemmer is None else stemmer_and_language(stemmer)
        # With `stem` among the options, a refit stems too.
        options = TextOptions(language=code, stem=True) if code else TextOptions()
        rules = WordRules.resolve(options, "tokens")
        if not code:
            elisions = {part for language in LANGUAGES.values() for part in language.elisions.split()}
            rules = rules.model_copy(update={"elisions": tuple(sorted(elisions))})
        return cls(options=options, rules=rules.for_stems(name, code, vocabulary) if name else rules)

    @classmethod
    def from_count_vectorizer(cls, vectorizer: Any) -> Self:
        return cls(options=TextOptions(), rules=VectorizerRules.of(vectorizer))

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "TextPipeline":
        if not isinstance(saved, Mapping) or saved.get("version") not in range(1, PIPELINE_VERSION + 1):
            raise InvalidModelError(
                f"The model's text pipeline is not of version 1 to {PIPELINE_VERSION}. Upgrade lda-service."
            )
        try:
            pipeline = _SCHEMA.validate_python(dict(saved))
        except ValidationError as error:
            fault = error.errors()[0]
            raise InvalidModelError(
                f"The model's text pipeline is damaged at {fault['loc']}: {fault['msg']}. "
                "Save the model again."
            ) from None
        if saved["version"] < 3 and pipeline.options.stop_list == "default":  # then, nobody had to ask for it
            return replace(pipeline, options=pipeline.options.model_copy(update={"stop_list": "auto"}))
        return pipeline

    def to_dict(self) -> dict[str, Any]:
        return {"version": PIPELINE_VERSION, **_SCHEMA.dump_python(self, mode="json")}

    def __reduce__(self) -> tuple[Any, ...]:
        # The cached analyzer holds thread-local stemmers, which cannot be copied.
        return self.from_dict, (self.to_dict(),)

    def analyzer(self, vocabulary: Sequence[str] = ()) -> Analyzer:
        if isinstance(self.rules, VectorizerRules):
            return VectorizerAnalyzer(self.rules)
        return WordAnalyzer(self.rules, self.options, vocabulary, self.boilerplate)

    @property
    def languages(self) -> tuple[str, ...]:
        """Those that the options name or, for `auto`, that the corpus showed."""
        return self.options.languages or (self.rules.languages if isinstance(self.rules, WordRules) else ())

    @property
    def joins_chinese(self) -> bool:
        return isinstance(self.rules, WordRules) and self.rules.join_chinese

    @property
    def phrase_terms(self) -> dict[Phrase, str]:
        """The term that each phrase counts as."""
        return {
            phrase: ("" if self.joins_chinese and all(map(is_chinese, phrase)) else " ").join(phrase)
            for phrase in self.phrases
        }

    def without_stop_list(self) -> Self:
        return replace(self, rules=self.rules.model_copy(update={"stop_list": ()}))

    def counting(self, terms: Collection[str]) -> Self:
        """With the stop words that stand for these terms taken off the list."""
        assert isinstance(self.rules, WordRules)
        term = self.without_stop_list().analyzer().term
        listed = tuple(word for word in self.rules.stop_list if term(word) not in terms)
        changes = {"stop_list": listed, "function_words": tuple(sorted(terms))}
        return replace(self, rules=self.rules.model_copy(update=changes))

    @property
    def function_words(self) -> tuple[str, ...]:
        return self.rules.function_words if isinstance(self.rules, WordRules) else ()

    def display(self, term: str) -> str:
        """The word to show for a term: "companies" for the stem "compani"."""
        return self.display_words.get(term, term)

    def families(self, vocabulary: Sequence[str]) -> NDArray[np.int32]:
        """A number for each term, from 0, that it shares with its inflections."""
        analyzer, numbers = self.analyzer(), dict[str, int]()
        names = map(analyzer.family, vocabulary) if isinstance(analyzer, WordAnalyzer) else vocabulary
        return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int32)

    def check_unchanged(self, options: TextOptions) -> None:
        """Refuse options that would turn text into other words than this pipeline does."""
        for name in sorted(options.model_fields_set.difference(FREQUENCY_FILTERS)):
            old, new = getattr(self.options, name), getattr(options, name)
            if name == "stop_list" and {old, new} == {"auto", "default"}:
                continue
            if name == "language":
                old, new = self.languages, options.languages or self.languages
            if set(old) != set(new) if isinstance(old, tuple) else old != new:
                raise InvalidOptionsError(
                    f"An update keeps the model's text pipeline, but `text.{name}` differs from the model's. "
                    'Leave it out, or use `"mode": "refit"`.',
                    code="pipeline_changed",
                )


_SCHEMA = TypeAdapter(TextPipeline)
