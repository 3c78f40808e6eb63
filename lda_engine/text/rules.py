"""What a pipeline saves about the treatment of a single word."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, field_validator
from Stemmer import algorithms

from lda_engine.text.languages import LANGUAGES, function_words, sklearn_stop_words
from lda_engine.text.options import TextOptions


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
    stemmer: str | None

    @field_validator("stemmer")
    @classmethod
    def _installed(cls, name: str | None) -> str | None:
        if name is not None and name not in algorithms():
            raise ValueError("PyStemmer has no such stemmer")
        return name

    @classmethod
    def resolve(cls, options: TextOptions, kind: Literal["words", "tokens"]) -> Self:
        language = LANGUAGES[options.language]
        stop_list: frozenset[str] = frozenset()
        if options.stop_list != "none":
            stop_list = (
                sklearn_stop_words() if options.stop_list == "sklearn" else function_words(options.language)
            )
        return cls(
            kind=kind,
            stop_list=tuple(sorted(stop_list)),
            drop_short_hiragana=options.language == "ja" and options.stop_list == "default",
            elisions=tuple(language.elisions.split()),
            clitics=tuple(language.clitics.split()),
            stemmer=language.name.lower() if options.stem and kind == "words" else None,
        )
