"""The bodies of /models."""

from pydantic import BaseModel, Field

from lda_engine import Changes, ModelInfo
from service.api.schemas.common import Body, FromVersion, Listing
from service.storage.versions import ModelRecord, VersionRecord


class ModelList(Listing):
    """A page of models."""

    models: list[ModelRecord] = Field(description="By name.")


class ModelDetail(ModelRecord, VersionRecord, ModelInfo):
    """One version: its options, quality and training history, with the name's other versions."""

    alpha: list[float] = Field(description="The document-topic prior, one value a topic.")
    eta: float | None = Field(description="The topic-word prior; null for a model made from arrays.")


class LiveRequest(Body):
    """The version that the bare name is to refer to."""

    version: int = Field(ge=1, le=999_999_999, strict=True, description="An existing version.", examples=[1])


class ChangeReport(Changes, FromVersion):
    """Each topic's fate. Every topic is in `kept`, `new` or `gone`; `split` and `merged` explain some."""

    parent_version: int | None = Field(
        description="The version that this one followed. If null, it followed none and the lists are empty."
    )


class TopicPoint(BaseModel):
    """A topic's place on the map."""

    topic_id: int = Field(description="The topic's index in gamma.")
    x: float = Field(description="The first coordinate.")
    y: float = Field(description="The second coordinate.")


class TopicMap(FromVersion):
    """The topics on a plane, where similar ones are close."""

    points: list[TopicPoint] = Field(description="By topic id.")
