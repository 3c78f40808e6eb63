"""What a worker and its trainer say to each other: a task in a file, then one JSON object a line."""

import sys
import traceback
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from lda_engine import LDAError, Limits, Notice, Progress
from service.errors import UnavailableError
from service.storage.blobs import Blob
from service.storage.model_file import ModelSummary, TopicNames

CAN_FORK = sys.platform == "linux"  # macOS's system libraries do not survive a fork
HEARTBEAT_SECONDS = 0.5  # far below any sensible LDA_TRAINER_SILENCE_SECONDS
LESS_MEMORY = "Give the worker more memory, or lower `n_topics` or `text.max_features`."


class Parent(BaseModel):
    reference: str
    blob: Blob
    names: TopicNames


class TrainerTask(BaseModel):
    forked: bool = CAN_FORK
    """Else the process trains this one task itself."""
    options: dict[str, Any]
    documents: Blob
    keep_documents: bool
    parent: Parent | None
    store_url: str
    shard_folder: str
    dask_scheduler: str | None
    n_threads: int | None
    embedding_model: str | None
    limits: Limits
    scratch: Path

    @property
    def model_path(self) -> Path:
        return self.scratch / "model.safetensors"

    @property
    def kept_path(self) -> Path:
        return self.scratch / "kept.parquet"


class Trained(BaseModel):
    """The model is at `TrainerTask.model_path`, and any documents to keep at `kept_path`."""

    summary: ModelSummary
    warnings: list[Notice]


class Failed(BaseModel):
    error: Notice
    may_pass: bool = False
    """Whether another attempt could succeed."""
    trace: str | None = None
    """Where an unexpected exception came from, for the worker's log."""


class TrainerMessage(BaseModel):
    """A line from the trainer. An empty one is a heartbeat."""

    pid: int | None = None
    """A forked trainer's first line."""
    progress: Progress | None = None
    trained: Trained | None = None
    failed: Failed | None = None
    exit_status: int | None = None
    """The last line, which the warm process writes for it."""


def failure_from_exception(error: Exception) -> Failed:
    if isinstance(error, LDAError):
        return Failed(error=Notice(error.code, error.detail), may_pass=isinstance(error, UnavailableError))
    if isinstance(error, MemoryError):
        return Failed(error=Notice("out_of_memory", f"The trainer ran out of memory. {LESS_MEMORY}"))
    kind = type(error).__name__
    return Failed(
        error=Notice(
            "internal_error", f"Training stopped on an unexpected {kind}. The worker's log says where."
        ),
        # Without the exception's message, which may quote a document.
        trace="".join(traceback.format_tb(error.__traceback__)) + kind,
    )
