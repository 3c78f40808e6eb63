"""What several routes share."""

from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field

from service.api import examples
from service.storage.references import DEFAULT_MODEL, REFERENCE_PATTERN

REFERENCE_HELP = "A model's name for its live version, or `name@3` for a fixed one."

# The pattern is for readers and generated clients: storage checks it, with a clearer message.
ModelQuery = Annotated[
    str,
    Query(
        description=REFERENCE_HELP,
        json_schema_extra={"pattern": REFERENCE_PATTERN},
        openapi_examples={examples.MODEL: {"value": examples.MODEL}, DEFAULT_MODEL: {"value": DEFAULT_MODEL}},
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


class Problem(BaseModel):
    """An error, after RFC 9457."""

    type: str = Field(description="Always `about:blank`; tell errors apart by `code`.")
    title: str = Field(description="The name of the HTTP status.")
    status: int = Field(description="The HTTP status.")
    code: str = Field(description="A stable name for the kind of error.")
    detail: str = Field(description="The cause and the cure.")
    request_id: str = Field(description="Finds this request in the service's log.")


class Health(BaseModel):
    """A probe's answer."""

    status: str = Field(description="Always `ok`; a probe that fails answers with a problem.")
