"""What storage answers with. It needs no database library, which a server of files never loads."""

from dataclasses import dataclass
from datetime import datetime
from typing import Generic, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from lda_engine import Model, Notice

Item = TypeVar("Item")


class Page(NamedTuple, Generic[Item]):
    items: list[Item]
    total: int


class RowModel(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True)


class VersionRecord(RowModel):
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
    documents_kept: bool = Field(description="Whether it has documents, from `keep_documents`.")
    held_back: list[Notice] = Field(
        default_factory=list, description="Why `if_stable` held it back. Empty once it has been live."
    )
    created_at: datetime = Field(description="When it was published.")


class ModelRecord(RowModel):
    """A name and its versions."""

    name: str = Field(description="The model's name.")
    live_version: int | None = Field(description="What the bare name refers to; null until one is promoted.")
    versions: list[VersionRecord] = Field(description="Every version, newest first.")


class Publication(RowModel):
    """The outcome of adding a version."""

    model: str = Field(description="The model's name.")
    version: int = Field(description="The new version.")
    promoted: bool = Field(description="Whether it became the live version.")
    held_back: list[Notice] = Field(description="Why `if_stable` held it back, if it did.")
    warnings: list[Notice] = Field(description="What going live would lose, whatever `promote` was.")


@dataclass(frozen=True, slots=True)
class LoadedModel:
    """One version, warmed, with its topics' names. It never changes, so one request sees one version."""

    record: VersionRecord
    model: Model

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def version(self) -> int:
        return self.record.version

    @property
    def live(self) -> bool:
        return self.record.live

    @property
    def parent_version(self) -> int | None:
        return self.record.parent_version
