"""The body of /train, and the lists of jobs and corpora."""

from typing import Self

from pydantic import Field, model_validator

from lda_engine import TrainOptions
from service.api.schemas.common import Listing
from service.api.schemas.documents import DOCUMENTS_HELP, AnyDocument
from service.jobs.queue import Job
from service.storage.corpora import CorpusRecord
from service.storage.references import DEFAULT_MODEL, NAME_PATTERN, Promote

ID_PATTERN = r"^[A-Za-z0-9_-]{1,64}$"
PROMOTE_HELP = (
    "Whether the new version goes live. `if_stable` holds it back if a topic that a user named is gone, "
    "or if the live version changed meanwhile."
)


class TrainRequest(TrainOptions):
    """What to train on, and how. `refit` and `update` take the options left out from the live version."""

    model: str = Field(
        DEFAULT_MODEL,
        description="The name to train under: 1 to 64 of a-z, 0-9, - and _.",
        json_schema_extra={"pattern": NAME_PATTERN},
    )
    documents: list[AnyDocument] | None = Field(
        None, description=f"{DOCUMENTS_HELP} Erased when the job ends."
    )
    corpus_id: str | None = Field(
        None, pattern=ID_PATTERN, description="A corpus from POST /corpora, instead of `documents`."
    )
    promote: Promote = Field("if_stable", description=PROMOTE_HELP)

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        if (self.documents is None) == (self.corpus_id is None):
            raise ValueError("give exactly one of `documents` and `corpus_id`")
        return self

    def options(self) -> TrainOptions:
        """Only what the caller gave, so that the rest can be inherited."""
        given = self.model_fields_set.intersection(TrainOptions.model_fields)
        return TrainOptions(**{name: getattr(self, name) for name in given})


class JobList(Listing):
    """A page of jobs."""

    jobs: list[Job] = Field(description="Newest first.")


class CorpusList(Listing):
    """A page of stored corpora."""

    corpora: list[CorpusRecord] = Field(description="Newest first.")
