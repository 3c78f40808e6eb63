"""The bodies of /infer, and the options of /infer/file."""

from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator

from lda_engine import Explanation, ReadOptions
from service.api.schemas.common import REFERENCE_HELP, Body, FromVersion, ModelQuery
from service.api.schemas.documents import DOCUMENTS_HELP, AnyDocument
from service.scoring.output import Extra, OutputFormat
from service.storage.references import DEFAULT_MODEL, REFERENCE_PATTERN


class InferRequest(Body):
    """Documents to find the topics of."""

    model: str = Field(
        DEFAULT_MODEL, description=REFERENCE_HELP, json_schema_extra={"pattern": REFERENCE_PATTERN}
    )
    documents: list[AnyDocument] = Field(description=DOCUMENTS_HELP)
    top_k: int | None = Field(
        None, ge=1, le=1_000_000, strict=True, description="Adds `top_topics`, with at most this many."
    )
    include: list[Literal["theta", "explain"]] = Field(
        default_factory=list, fail_fast=True, description="Extra fields for each result."
    )


class TopTopic(BaseModel):
    """One of a document's likeliest topics."""

    topic_id: int = Field(description="The topic's index in gamma.")
    probability: float = Field(description="The topic's share of the document (theta).")


class InferResult(BaseModel):
    """One document's topics. Check `status` first, and store or route on `topic_key`."""

    id: str | None = Field(description="The document's id, if it had one.")
    topic_id: int | None = Field(description="The likeliest topic's index in gamma; null with no known word.")
    topic_key: str | None = Field(description="That topic's key, which follows it through retraining.")
    label: str | None = Field(description="A user's name for that topic, else its top words.")
    probability: float | None = Field(description="That topic's share of the document.")
    gamma: list[float] = Field(description="The variational Dirichlet parameters, one a topic.")
    n_tokens: int = Field(description="Tokens after the text pipeline.")
    n_known: int = Field(description="Those of them in the vocabulary. Gamma sums to this plus alpha's sum.")
    status: Literal["ok", "no_known_words", "not_converged"] = Field(
        description="With `not_converged` the fields are filled, but less exact."
    )
    top_topics: list[TopTopic] | None = Field(
        None, description="With `top_k`: the likeliest topics, best first; empty with no known word."
    )
    theta: list[float] | None = Field(None, description="If included: gamma over its sum.")
    explain: Explanation | None = Field(None, description="If included: the words behind the top topics.")


class InferResponse(FromVersion):
    """The topics of each document."""

    results: list[InferResult] = Field(description="One for each document, in order.")


class ScoreOptions(ReadOptions):
    model: ModelQuery = DEFAULT_MODEL
    format: OutputFormat = Field("csv", description="The format of the answer.")
    include: list[Extra] = Field(default_factory=list, description="Extra columns.")

    @field_validator("include", mode="before")
    @classmethod
    def _split_commas(cls, values: Any) -> list[str]:
        return [name for value in values for name in value.split(",")]
