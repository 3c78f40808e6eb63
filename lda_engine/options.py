"""What a caller can ask of training."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from lda_engine.documents import MAX_LABEL_LENGTH
from lda_engine.text import TextOptions

MAX_DESCRIPTION_LENGTH = 10_000


def _check_label(label: str) -> str:
    if "\0" in label or not label.strip():
        raise ValueError("a label needs a visible character, and cannot hold NUL")
    return label


Label = Annotated[
    str, StringConstraints(min_length=1, max_length=MAX_LABEL_LENGTH), AfterValidator(_check_label)
]
Prior = Annotated[float, Field(ge=1e-6, le=1e6, strict=True)]
TopicCount = Annotated[int, Field(ge=1, le=1_000_000, strict=True)]
SeedWords = Annotated[list[Label], Field(min_length=1, max_length=1_000, fail_fast=True)]
Twins = Annotated[list[Label], Field(min_length=2, max_length=100_000, fail_fast=True)]
CategoryNames = Annotated[list[Label], Field(max_length=100_000, fail_fast=True)]
CategoryDescriptions = dict[
    Label, Annotated[str, StringConstraints(max_length=MAX_DESCRIPTION_LENGTH, pattern=r"^[^\x00]*$")]
]


class TrainOptions(BaseModel):
    """How to train. `refit` and `update` take the options left out from the model that they follow."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    n_topics: TopicCount | Literal["auto"] = Field(
        "auto", description="The number of topics, or `auto` to choose it. A retraining keeps the number."
    )
    candidates: Annotated[list[TopicCount], Field(min_length=1, max_length=50)] | None = Field(
        None, description="The numbers of topics for `auto` to try. Omitted, it searches."
    )
    categories: CategoryNames | CategoryDescriptions | None = Field(
        None,
        description="The categories to route to: their names, or a description for each name. They need no "
        "labelled document, and add to those that documents have.",
    )
    algorithm: Literal["vem", "gibbs", "online"] = Field(
        "vem",
        description="How to fit for likelihood. `vem` is a Gibbs warm-up finished by variational EM; "
        "`gibbs` is collapsed Gibbs sampling; `online` is stepwise EM on mini-batches.",
    )
    fit_for: Literal["topic_id", "likelihood"] | None = Field(
        None,
        description="`topic_id`: make the likeliest topic as right as can be. `likelihood`: the best "
        "held-out perplexity. Omitted: `topic_id` for text; `likelihood` for tokens, counts and `gibbs`.",
    )
    guide: Literal["auto", "none", "embeddings"] = Field(
        "auto",
        description="What tells training for the topic id that different words mean the same. `auto`: "
        "built-in word vectors, as far as they help. `embeddings`: a sentence encoder as well, which needs "
        "the extra `embeddings`. The model serves without either.",
    )
    seed: int = Field(
        0, ge=0, le=2**32 - 1, strict=True, description="The same seed and documents give the same model."
    )
    max_iter: int | None = Field(
        None,
        ge=1,
        le=1_000_000,
        strict=True,
        description="The most iterations. Omitted, the algorithm's own.",
    )
    tol: float | None = Field(
        None,
        ge=0,
        strict=True,
        description="The change at which training stops. Omitted, the algorithm's own.",
    )
    alpha: Prior | Annotated[list[Prior], Field(fail_fast=True)] | None = Field(
        None,
        description="The document-topic prior: one number for all, or one a topic. Omitted, it is chosen.",
    )
    alpha_sum: Prior | None = Field(None, description="Fixes alpha by its total over the topics instead.")
    eta: Prior | None = Field(None, description="The topic-word prior. Omitted, it is chosen from the data.")
    eta_sum: Prior | None = Field(None, description="Fixes eta by its total over the vocabulary instead.")
    holdout: float = Field(
        0.0, ge=0, lt=1, strict=True, description="The share of documents set aside for held-out perplexity."
    )
    mode: Literal["fresh", "refit", "update"] | None = Field(
        None,
        description="`fresh` starts at random; `refit` trains on this corpus from the live topics; "
        "`update` adds these documents to what the live version knows. "
        "Omitted: `refit` if there is a live version, else `fresh`.",
    )
    decay: float | None = Field(
        None,
        gt=0,
        le=1,
        strict=True,
        description="For `update`: the factor on earlier word counts; 1 forgets nothing. "
        "Omitted, it is 1 minus half the new documents' share of all tokens.",
    )
    seed_topics: dict[Label, SeedWords] | None = Field(
        None, description="Label to guiding words. Each entry guides and names one topic; the rest are free."
    )
    merge: Annotated[list[Twins], Field(max_length=100_000, fail_fast=True)] | None = Field(
        None,
        description="Lists of topic keys. Each list becomes one topic, which takes the first key. The other "
        "topics stay as they are, and no documents are needed.",
    )
    split: dict[Label, Annotated[int, Field(ge=2, le=100, strict=True)]] | None = Field(
        None,
        description="From a topic key to a number of parts, of which the largest keeps the key. The other "
        "topics stay as they are. It needs documents, given or kept.",
    )
    text: TextOptions = Field(default_factory=TextOptions, description="How text becomes words.")

    @model_validator(mode="after")
    def _check_priors_are_given_once(self) -> Self:
        for prior in ("alpha", "eta"):
            if getattr(self, prior) is not None and getattr(self, f"{prior}_sum") is not None:
                raise ValueError(f"give `{prior}` or `{prior}_sum`, not both")
        return self
