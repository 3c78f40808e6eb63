"""A job, as its callers see it."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from lda_engine import Iteration, Notice
from service.storage.records import Record
from service.storage.tables import UNFINISHED

JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class JobProgress(Record):
    """How far a job has come."""

    stage: str = Field(
        description="`queued`, `starting`, `reading`, `selecting`, `training`, `evaluating`, `publishing` "
        "or `done`. A job that failed or was cancelled keeps the stage it had reached."
    )
    iteration: int = Field(default=0, description="Documents so far while reading, else the iteration.")
    max_iter: int | None = Field(default=None, description="The most iterations that training will run.")
    tol: float | None = Field(default=None, description="The threshold at which training stops early.")
    seconds_left: float | None = Field(default=None, description="An estimate, once there is one.")


class Job(Record):
    """A training job."""

    id: str = Field(description="The job's id.")
    status: JobStatus = Field(description="The last three are final.")
    model: str = Field(description="The name it trains under.")
    version: int | None = Field(description="The version it published, once it has succeeded.")
    promoted: bool = Field(description="Whether that version became the live one.")
    progress: JobProgress = Field(description="How far it has come.")
    history: list[Iteration] = Field(description="One entry per recorded iteration.")
    warnings: list[Notice] = Field(description="What to know about a result that is still usable.")
    error: Notice | None = Field(description="Why it failed, and the cure.")
    attempts: int = Field(description="How many times a worker has started it.")
    corpus_id: str | None = Field(description="The stored corpus it reads; null for inline documents.")
    created_at: datetime = Field(description="When it was accepted.")
    started_at: datetime | None = Field(description="When its latest attempt began.")
    finished_at: datetime | None = Field(description="When it ended.")

    @property
    def finished(self) -> bool:
        return self.status not in UNFINISHED
