"""The `text` options of a training job."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

from lda_engine.errors import InvalidOptionsError
from lda_engine.text.languages import LANGUAGES, language_code, stemmers

_Word = Annotated[str, StringConstraints(max_length=200, pattern=r"^[^\x00]*$")]
_Count = Annotated[int, Field(ge=1, le=2**53, strict=True)]
_Share = Annotated[float, Field(gt=0, le=1, strict=True)]

FREQUENCY_FILTERS = ("min_df", "max_df", "max_features")

_FILE_NAME = re.compile(
    r".+\.(?:txt|csv|tsv|lst|list|stop)|(?:\.{1,2}|~|[a-z]:)[/\\].+|/.+/.+", re.IGNORECASE
)
# "#tag" and "c#" are words. Snowball's lists put their remarks after a bar.
_REMARK = re.compile(r"^#+(?: .*)?$|\|.*", re.MULTILINE)


def _read_word_list(path: Path) -> list[str]:
    """Entries are parted by lines, commas or tabs; in a file that has none of these, by spaces."""
    try:
        text = _REMARK.sub("", path.read_text(encoding="utf-8-sig")).strip()
    except UnicodeDecodeError:
        raise InvalidOptionsError(f"The word list {path} is not UTF-8 text. Save it as that.") from None
    entries = re.split(r"[\n,\t]", text)
    return [word for entry in (entries if entries[1:] else text.split()) if (word := entry.strip(" \"'"))]


class TextOptions(BaseModel):
    """How text becomes words. Tokens and counts are subject only to frequency filters that you set."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    language: str | tuple[str, ...] = Field(
        "auto",
        description="Chooses the stop list and the stemmer. `auto` finds the corpus's language or languages. "
        "Or name one, or several as a list or as `en,de`, "
        f"from {', '.join(LANGUAGES)}.",
    )
    min_df: _Count | _Share | None = Field(
        None,
        description="Keep words that are in at least this many documents or, below 1, this share of them. "
        "1 and 1.0 both mean one document. "
        "Default: 1 for under 100 documents, 5 from 10,000 documents and half a million words, else 2.",
    )
    max_df: _Count | _Share | None = Field(
        None,
        description="Keep words that are in at most this share of the documents or, above 1, this many. "
        "1 and 1.0 both mean all documents. "
        "Default: no bound for under 100 documents, else 0.95.",
    )
    max_features: _Count | None = Field(
        None, description="Keep at most this many words, the most frequent. Default: 50,000."
    )
    stem: bool = Field(
        False, description="Count the inflections of a word as one. Topics show its most frequent form."
    )
    phrases: bool = Field(
        False, description='Learn pairs such as "wall street" from the corpus and count each as one word.'
    )
    keep_numbers: bool = Field(
        False, description='Keep words with no letter, such as "404". Those like "e404" are always kept.'
    )
    stop_words: tuple[_Word, ...] = Field(
        (), max_length=100_000, fail_fast=True, description="Words to drop, beside those of the stop list."
    )
    keep_words: tuple[_Word, ...] = Field(
        (),
        max_length=100_000,
        fail_fast=True,
        description='Words to keep whole, such as "it" or "c++", whatever any other option says.',
    )
    stop_list: Literal["auto", "default", "sklearn", "none"] = Field(
        "auto",
        description="`default`: the language's function words. `auto`: the same, but those that the corpus "
        "shows to matter still count, and stay out of the top words. `sklearn`: scikit-learn's English list.",
    )

    @field_validator("language")
    @classmethod
    def _known_languages(cls, value: str | tuple[str, ...]) -> str | tuple[str, ...]:
        names = value if isinstance(value, str) else ",".join(value)
        if names.strip().lower() == "auto":
            return "auto"
        codes = tuple(dict.fromkeys(map(language_code, names.split(","))))
        return codes if len(codes) > 1 else codes[0]

    @property
    def languages(self) -> tuple[str, ...]:
        """Those that were named: none for `auto`."""
        if self.language == "auto":
            return ()
        return (self.language,) if isinstance(self.language, str) else self.language

    @field_validator("stop_words", "keep_words", mode="before")
    @classmethod
    def _read_files(cls, value: object) -> object:
        """JSON cannot hold a `Path`, so no request makes the server read a file."""
        return _read_word_list(value) if isinstance(value, Path) else value

    @model_validator(mode="after")
    def _stemmer_exists(self) -> Self:
        if self.stem and self.languages and not stemmers(self.languages):
            names = " or ".join(LANGUAGES[code].name for code in self.languages)
            raise InvalidOptionsError(f"There is no stemmer for {names}. Set `text.stem` to false.")
        return self

    @staticmethod
    def names_a_file(word: str) -> bool:
        """Whether an entry of a word list looks like the path of one."""
        return bool(_FILE_NAME.fullmatch(word))

    def in_languages(self, codes: tuple[str, ...]) -> Self:
        """With the languages that `auto` found, and `stem` only if one of them has a stemmer."""
        return self.merged(type(self)(language=codes or "auto", stem=self.stem and bool(stemmers(codes))))

    def merged(self, changes: Self) -> Self:
        """These options, with whatever `changes` sets in their place."""
        return type(self)(**self.model_dump(exclude_unset=True) | changes.model_dump(exclude_unset=True))
