"""The three forms of a document. The engine validates them; these types describe them."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, SkipValidation

from service.api.schemas.common import Body


class DocumentObject(Body):
    """A document with exactly one of `text`, `tokens` and `counts`."""

    id: str | int | None = Field(
        None, description="Returned with the result. An integer is read as its digits."
    )
    text: str | None = Field(None, description="Raw text, for the model's text pipeline.")
    tokens: list[str] | None = Field(None, description="Words, taken as they are.")
    counts: dict[str, NonNegativeInt] | None = Field(None, description="Each word's count, taken as it is.")


AnyDocument = Annotated[str | list[str] | DocumentObject, SkipValidation]
DOCUMENTS_HELP = "Each is a text, a list of tokens, or an object with an optional `id`."
