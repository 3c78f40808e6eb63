"""/evaluate. It is rare and may be long, so a helper process answers it whatever its size."""

from functools import partial
from pathlib import Path
from typing import Any, Self

from anyio import to_thread
from fastapi import Request
from pydantic import Field, model_validator

from lda_engine import Comparison, Evaluation, Finding, load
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
    """Documents whose `category` is known. With `compare` or `include`, they need none."""

    model: str = Field(
        DEFAULT_MODEL, description=REFERENCE_HELP, json_schema_extra={"pattern": REFERENCE_PATTERN}
    )
    documents: list[AnyDocument] | None = Field(None, description=DOCUMENTS_HELP)
    corpus_id: str | None = Field(
        None, pattern=ID_PATTERN, description="A corpus from POST /corpora, instead of `documents`."
    )
    compare: str | None = Field(
        None,
        description="Another model or version, whose answers go into `comparison`.",
        json_schema_extra={"pattern": REFERENCE_PATTERN},
    )
    include: list[Finding] = Field(
        default_factory=list,
        description="What to search the documents for. It quotes them, so a corpus needs a write key.",
    )

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        if (self.documents is None) == (self.corpus_id is None):
            raise ValueError("give exactly one of `documents` and `corpus_id`")
        return self


class VersionComparison(Comparison, FromVersion):
    """The answers of the version that `compare` names."""


class EvaluateResponse(Evaluation, FromVersion):
    """One version's answers against the categories that the documents have."""

    comparison: VersionComparison | None = Field(None, description="With `compare`.")


@router.post(
    "/evaluate",
    summary="Check a model against documents whose category is known",
    openapi_extra=READ | bodies.json_body(EvaluateRequest, examples.EVALUATE),
)
async def evaluate(request: Request, runtime: Service) -> EvaluateResponse:
    """Without `include`, the answer holds figures and names, and no document's text, id or fields."""
    async with runtime.helpers.admit(request) as errand:
        body = await errand.spool(request.stream())
        parsed = await errand.run(bodies.parse, EvaluateRequest, body, runtime.settings)
        if parsed.include and parsed.corpus_id:
            request.state.access.check(request.scope, dict(request.headers.raw), write=True)
        loaded, other, other_file = await to_thread.run_sync(runtime.registry.get, parsed.model), None, None
        if parsed.compare is not None:
            other = await to_thread.run_sync(runtime.registry.get, parsed.compare)
            other_file = errand.folder / "compared"
            await to_thread.run_sync(other.model.save, other_file)
        corpus = None
        if parsed.corpus_id is not None:
            blob = await to_thread.run_sync(runtime.backend.corpora.blob, parsed.corpus_id)
            corpus = runtime.backend.blobs.url, blob
        task = partial(_evaluate, parsed, corpus, other_file, errand.folder, runtime.settings)
        try:
            found = await errand.run_with_model(loaded, task)
        except CorruptDataError:  # The corpus may have been deleted.
            await to_thread.run_sync(runtime.backend.corpora.get, parsed.corpus_id or "")
            raise
    request.state.log_fields.update(model=loaded.name, version=loaded.version, documents=found.n_documents)
    fields = dict(found)
    if other and found.comparison:
        fields["comparison"] = {"model": other.name, "version": other.version, **dict(found.comparison)}
    return EvaluateResponse(model=loaded.name, version=loaded.version, **fields)


# What follows runs in a helper.


def _evaluate(
    asked: EvaluateRequest,
    corpus: tuple[str, Blob] | None,
    other_file: Path | None,
    folder: Path,
    settings: Settings,
    loaded: LoadedModel,
) -> Evaluation:
    """`corpus` is a store's URL and a blob in it."""
    documents: Any = asked.documents
    if corpus:
        file = fetch_corpus(Blobs(corpus[0]), corpus[1], folder)
        count_input(file.stat().st_size)
        documents = Reading(file, settings).of(read_corpus(file))
    other = None
    if other_file:
        count_input(other_file.stat().st_size)
        other = load(other_file, limits=settings.limits)
    return loaded.model.evaluate(
        documents, compare=other, include=asked.include, scratch=folder, limits=settings.limits
    )
