"""The parameters and parts of bodies that several groups of routes share."""

from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, SkipValidation

from service.api import examples
from service.storage.references import REFERENCE_PATTERN

ID_PATTERN = r"^[A-Za-z0-9_-]{1,64}$"
PROMOTE_HELP = (
    "Whether the new version goes live. `if_stable` holds it back if it may serve callers worse than the "
    "live one, and `held_back` then says why."
)
MIN_CONFIDENCE_HELP = "An answer whose `confidence` is below this has the status `uncertain`."
REFERENCE_HELP = "A model's name for its live version, or `name@3` for a fixed one."

# The pattern is for readers and generated clients: storage checks it, with a clearer message.
ModelQuery = Annotated[
    str,
    Query(
        description=REFERENCE_HELP,
        json_schema_extra={"pattern": REFERENCE_PATTERN, "example": examples.MODEL},
    ),
]
Limit = Annotated[int, Query(ge=1, le=1_000, description="The most items to return.")]
Offset = Annotated[int, Query(ge=0, le=2**31 - 1, description="How many items to skip.")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class FromVersion(BaseModel):
    model: str = Field(description="The model's name.")
    version: int = Field(description="The one version that this whole answer comes from.")


class Listing(BaseModel):
    total: int = Field(description="How many there are, whatever `limit` and `offset`.")


class DocumentObject(Body):
    """A document with exactly one of `text`, `tokens` and `counts`."""

    id: str | int | None = Field(
        None, description="Returned with the result. An integer is read as its digits."
    )
    text: str | None = Field(None, description="Raw text, for the model's text pipeline.")
    tokens: list[str] | None = Field(None, description="Words, taken as they are.")
    counts: dict[str, NonNegativeInt] | None = Field(None, description="Each word's count, taken as it is.")
    category: str | list[str] | None = Field(
        None, description="What it is known to be about: one name, or several. Blank means not known."
    )
    fields: dict[str, str | float | bool | None] | None = Field(
        None, description="Facts to group by, such as a date or a product. They never affect a model."
    )


# The engine validates documents; this type only describes them.
AnyDocument = Annotated[str | list[str] | DocumentObject, SkipValidation]
DOCUMENTS_HELP = "Each is a text, a list of tokens, or an object with an optional `id`."
