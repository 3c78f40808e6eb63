"""The `text` options of a training job."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

from lda_engine.errors import InvalidOptionsError
from lda_engine.text.languages import LANGUAGES, language_code

_Word = Annotated[str, StringConstraints(max_length=200, pattern=r"^[^\x00]*$")]
_Count = Annotated[int, Field(ge=1, le=2**53, strict=True)]
_Share = Annotated[float, Field(gt=0, le=1, strict=True)]

FREQUENCY_FILTERS = ("min_df", "max_df", "max_features")


class TextOptions(BaseModel):
    """How text becomes words. Tokens and counts are subject only to frequency filters that you set."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    language: str = Field(
        "en", description=f"Chooses the stop list and the stemmer. One of {', '.join(LANGUAGES)}."
    )
    min_df: _Count | _Share | None = Field(
        None,
        description="Keep words that are in at least this many documents or, below 1, this share of them. "
        "1 and 1.0 both mean one document. "
        "Default: 1 for under 100 documents, 2 for under 10,000, else 5.",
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
        (), max_length=100_000, description="Words to drop, beside those of the stop list."
    )
    keep_words: tuple[_Word, ...] = Field(
        (),
        max_length=100_000,
        description='Words to keep whole, such as "it" or "c++", whatever any other option says.',
    )
    stop_list: Literal["default", "sklearn", "none"] = Field(
        "default",
        description="`default`: the language's function words. `sklearn`: scikit-learn's English list.",
    )

    @field_validator("language")
    @classmethod
    def _known_language(cls, value: str) -> str:
        return language_code(value)

    @model_validator(mode="after")
    def _stemmer_exists(self) -> Self:
        language = LANGUAGES[self.language]
        if self.stem and not language.has_stemmer:
            raise InvalidOptionsError(f"There is no stemmer for {language.name}. Set text.stem to false.")
        return self

    def merged(self, changes: Self) -> Self:
        """These options, with whatever `changes` sets in their place."""
        return type(self)(**self.model_dump(exclude_unset=True) | changes.model_dump(exclude_unset=True))
