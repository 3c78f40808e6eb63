"""What a worker and its trainer say to each other, one JSON object a line."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from lda_engine import Limits, Notice, Progress
from service.storage.blobs import Blob
from service.storage.model_file import ModelSummary

HEARTBEAT_SECONDS = 0.5


class Parent(BaseModel):
    reference: str
    blob: Blob
    labels: dict[str, str]


class Task(BaseModel):
    """The only line that the worker sends. The trainer ends when its input closes."""

    options: dict[str, Any]
    documents: Blob
    parent: Parent | None
    store_url: str
    shard_folder: str
    dask_scheduler: str | None
    n_threads: int | None
    limits: Limits
    scratch: Path

    @property
    def model_path(self) -> Path:
        return self.scratch / "model.safetensors"


class Trained(BaseModel):
    """The model is at `Task.model_path`."""

    summary: ModelSummary
    warnings: list[Notice]


class Failed(BaseModel):
    error: Notice
    may_pass: bool = False
    """Whether another attempt could succeed."""
    trace: str | None = None
    """Where an unexpected exception came from, for the worker's log."""


class Message(BaseModel):
    """A line from the trainer. An empty one is a heartbeat."""

    progress: Progress | None = None
    trained: Trained | None = None
    failed: Failed | None = None
