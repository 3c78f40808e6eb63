"""/evaluate. It is rare and may be long, so a helper process answers it whatever its size."""

from functools import partial
from pathlib import Path
from typing import Any, Self

from anyio import to_thread
from fastapi import Request
from pydantic import Field, model_validator

from lda_engine import Evaluation, Limits
from service.api import bodies, examples
from service.api.allowance import Reading, count_input
from service.api.guards import READ, guarded_router
from service.api.runtime import Service
from service.api.schemas import DOCUMENTS_HELP, ID_PATTERN, REFERENCE_HELP, AnyDocument, Body, FromVersion
from service.errors import CorruptDataError
from service.settings import Settings
from service.storage.blobs import Blob, Blobs
from service.storage.corpus_file import fetch_corpus, read_corpus
from service.storage.records import LoadedModel
from service.storage.references import DEFAULT_MODEL, REFERENCE_PATTERN

router = guarded_router("inference")


class EvaluateRequest(Body):
    """Documents whose `category` is known. Those without one are counted and skipped."""

    model: str = Field(
        DEFAULT_MODEL, description=REFERENCE_HELP, json_schema_extra={"pattern": REFERENCE_PATTERN}
    )
    documents: list[AnyDocument] | None = Field(None, description=DOCUMENTS_HELP)
    corpus_id: str | None = Field(
        None, pattern=ID_PATTERN, description="A corpus from POST /corpora, instead of `documents`."
    )

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        if (self.documents is None) == (self.corpus_id is None):
            raise ValueError("give exactly one of `documents` and `corpus_id`")
        return self


class EvaluateResponse(Evaluation, FromVersion):
    """One version's answers against the categories that the documents have."""


@router.post(
    "/evaluate",
    summary="Check a model against documents whose category is known",
    openapi_extra=READ | bodies.json_body(EvaluateRequest, examples.EVALUATE),
)
async def evaluate(request: Request, runtime: Service) -> EvaluateResponse:
    """The answer holds figures and the names of categories, and no document's text, id or fields."""
    async with runtime.helpers.admit(request) as errand:
        body = await errand.spool(request.stream())
        parsed = await errand.run(bodies.parse, EvaluateRequest, body, runtime.settings)
        loaded = await to_thread.run_sync(runtime.registry.get, parsed.model)
        if parsed.corpus_id is None:
            task = partial(_evaluate, parsed.documents, errand.folder, runtime.limits)
        else:
            corpus = await to_thread.run_sync(runtime.backend.corpora.blob, parsed.corpus_id)
            task = partial(
                _evaluate_corpus, runtime.backend.blobs.url, corpus, errand.folder, runtime.settings
            )
        try:
            found = await errand.run_with_model(loaded, task)
        except CorruptDataError:  # The corpus may have been deleted.
            await to_thread.run_sync(runtime.backend.corpora.get, parsed.corpus_id or "")
            raise
    request.state.log_fields.update(model=loaded.name, version=loaded.version, documents=found.n_documents)
    return EvaluateResponse(model=loaded.name, version=loaded.version, **dict(found))


# What follows runs in a helper.


def _evaluate(documents: Any, folder: Path, limits: Limits, loaded: LoadedModel) -> Evaluation:
    return loaded.model.evaluate(documents, scratch=folder, limits=limits)


def _evaluate_corpus(
    store_url: str, corpus: Blob, folder: Path, settings: Settings, loaded: LoadedModel
) -> Evaluation:
    file = fetch_corpus(Blobs(store_url), corpus, folder)
    count_input(file.stat().st_size)
    return _evaluate(Reading(file, settings).of(read_corpus(file)), folder, settings.limits, loaded)
