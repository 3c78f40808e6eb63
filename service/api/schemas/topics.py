"""The bodies of /topics."""

from typing import Literal

from pydantic import Field

from lda_engine import Label, Topic, WordTopic
from service.api.schemas.common import Body, FromVersion


class ListedTopic(Topic):
    """One topic and its top words."""

    match: WordTopic | None = Field(
        None,
        exclude_if=lambda match: match is None,
        description="With `word`: that word's standing in this topic.",
    )


class TopicList(FromVersion):
    """A version's topics."""

    topics: list[ListedTopic] = Field(description="By id; with `word`, by that word's weight.")


class TopicDetail(Topic, FromVersion):
    """One topic of one version."""


class LabelRequest(Body):
    """A user's name for a topic."""

    label: Label | Literal[""] | None = Field(
        description="Follows the topic's key through retraining. Null or empty removes the name.",
        examples=["Baking"],
    )
