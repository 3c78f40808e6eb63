"""What storage tells its callers about models and corpora."""

from datetime import datetime
from typing import Generic, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from lda_engine import Notice

Promote = Literal["if_stable", "always", "never"]
Item = TypeVar("Item")


class Page(NamedTuple, Generic[Item]):
    items: list[Item]
    total: int


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True)


class VersionRecord(Record):
    """One immutable version of a model."""

    name: str = Field(description="The model's name.")
    version: int = Field(description="Counts from 1 and is never reused.")
    live: bool = Field(description="Whether the bare name refers to this version.")
    parent_version: int | None = Field(description="The version whose topics this one was matched to.")
    source: Literal["trained", "uploaded"] = Field(description="How the version came to be.")
    job_id: str | None = Field(description="The job that trained it, if a job did.")
    n_topics: int = Field(description="The number of topics, K.")
    n_words: int = Field(description="The size of the vocabulary, V.")
    size_bytes: int = Field(description="The size of the stored model file.")
    created_at: datetime = Field(description="When it was published.")


class ModelRecord(Record):
    """A name and its versions."""

    name: str = Field(description="The model's name.")
    live_version: int | None = Field(description="What the bare name refers to; null until one is promoted.")
    versions: list[VersionRecord] = Field(description="Every version, newest first.")


class Publication(Record):
    """The outcome of adding a version."""

    model: str = Field(description="The model's name.")
    version: int = Field(description="The new version.")
    promoted: bool = Field(description="Whether it became the live version.")
    warnings: list[Notice] = Field(description="Why it was held back, if it was.")


class CorpusRecord(Record):
    """Documents stored for training."""

    id: str = Field(description="Give this as `corpus_id` to /train.")
    filename: str | None = Field(description="The name of the uploaded file.")
    n_documents: int = Field(description="How many documents were read.")
    size_bytes: int = Field(description="The size as stored, compressed.")
    created_at: datetime = Field(description="When it was uploaded.")
