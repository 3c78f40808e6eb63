"""A version's kept documents. Reading them needs a write key, and happens in a helper process."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from anyio import to_thread
from fastapi import Query, Request, Response
from pydantic import BaseModel, Field

from lda_engine import Breakdown, DateOrder, DocumentPage, Interval, KeptField, Subject, Trends
from service.api import bodies, examples
from service.api.allowance import DOCUMENT_BYTES, count_input
from service.api.guards import WRITE, guarded_router
from service.api.model_routes import Ref
from service.api.runtime import Runtime, Service
from service.api.schemas import FromVersion, Limit, ModelQuery, Offset
from service.api.topic_routes import TopicPath, find_topic
from service.errors import CorruptDataError
from service.scoring import MEDIA_TYPES, table_as_csv
from service.storage.blobs import Blobs
from service.storage.kept import open_kept
from service.storage.records import LoadedModel
from service.storage.references import DEFAULT_MODEL

if TYPE_CHECKING:
    from lda_engine import KeptDocuments

router = guarded_router("documents")

DATE_ORDER_HELP = "How to read 01/02/03. Needed only if the field's other dates do not settle it."
_JSON = "application/json"

_Question = Callable[["KeptDocuments", LoadedModel], bytes]


class Selection(BaseModel):
    where: list[str] = Field(
        [],
        max_length=20,
        description="Only documents with `FIELD=VALUE`; repeat it for more conditions. The value is "
        "a group's, such as `card` or `2024-Q1`; a span, as `2024-01..2024-06` or `1..3`; or empty.",
    )
    date_order: DateOrder | None = Field(None, description=DATE_ORDER_HELP)
    field_kind: list[str] = Field(
        [], max_length=20, description="Overrules a field's kind, as `version=text` or `sent=date` does."
    )


class PageQuery(Selection):
    order: Literal["typical", "random"] = Field(
        "typical", description="Good quotes first, or shuffled. The shuffle is the same for every page."
    )
    limit: Limit = 20
    offset: Offset = 0


class TopicPageQuery(PageQuery):
    model: ModelQuery = DEFAULT_MODEL


class CategoryPageQuery(PageQuery):
    category: str = Field(
        description="The category that /infer gives them.", json_schema_extra={"example": examples.CATEGORY}
    )


class BreakdownQuery(Selection):
    by: str = Field(description="The field to group by.", json_schema_extra={"example": examples.FIELD})
    interval: Interval | None = Field(None, description="For a field of dates: group by these periods.")
    across: str | None = Field(None, description="A second field, which divides each group into `parts`.")
    limit: int = Field(
        50, ge=1, le=1_000, description="A field's values past this many of the commonest are one group."
    )
    format: Literal["json", "csv"] = Field("json", description="The format of the answer.")


class TrendsQuery(BreakdownQuery):
    interval: Interval | None = Field(None, description="For dates: the periods. Omitted, ones that fit.")
    of: Subject = Field("topics", description="What to follow.")
    at: str | None = Field(
        None,
        description="The period, span of periods or value to look at. Omitted, the last period that is "
        "neither thin nor incomplete, or the first value.",
    )


class TopicDocuments(DocumentPage, FromVersion):
    """A page of the documents that have a topic or a category."""


class BreakdownReport(Breakdown, FromVersion):
    """The topics' shares for each value of a field."""


class TrendsReport(Trends, FromVersion):
    """What rose and fell."""


class FieldList(FromVersion):
    """What a version's documents can be grouped by."""

    n_documents: int = Field(description="How many documents are kept.")
    fields: list[KeptField] = Field(description="In the order of their first use.")


@router.get(
    "/topics/{topic}/documents",
    summary="Read a topic's documents",
    response_model=TopicDocuments,
    openapi_extra=WRITE,
)
async def list_documents(
    request: Request, runtime: Service, topic: TopicPath, query: Annotated[TopicPageQuery, Query()]
) -> Response:
    """Answers 409 unless the version was trained with `keep_documents`."""
    loaded = await to_thread.run_sync(runtime.backend.registry.get, query.model)
    return await ask_kept(request, runtime, loaded, partial(_page, find_topic(loaded, topic), query))


@router.get(
    "/models/{ref}/documents",
    summary="Read a category's documents",
    response_model=TopicDocuments,
    openapi_extra=WRITE,
)
async def list_category_documents(
    request: Request, runtime: Service, ref: Ref, query: Annotated[CategoryPageQuery, Query()]
) -> Response:
    """Documents of an ignored topic are left out."""
    loaded = await to_thread.run_sync(runtime.backend.registry.get, ref)
    return await ask_kept(request, runtime, loaded, partial(_page, None, query))


@router.get(
    "/models/{ref}/fields", summary="List the kept fields", response_model=FieldList, openapi_extra=WRITE
)
async def list_fields(request: Request, runtime: Service, ref: Ref) -> Response:
    return await ask_kept(
        request, runtime, await to_thread.run_sync(runtime.backend.registry.get, ref), _fields
    )


@router.get(
    "/models/{ref}/breakdown",
    summary="Break the topics down by a field, or over time",
    response_model=BreakdownReport,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
    openapi_extra=WRITE,
)
async def get_breakdown(
    request: Request, runtime: Service, ref: Ref, query: Annotated[BreakdownQuery, Query()]
) -> Response:
    """The CSV has a row for each group and topic, and with `interval` the change since the period before."""
    return await _ask_table(request, runtime, ref, query, "breakdown")


@router.get(
    "/models/{ref}/trends",
    summary="See what rose and fell",
    response_model=TrendsReport,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
    openapi_extra=WRITE,
)
async def get_trends(
    request: Request, runtime: Service, ref: Ref, query: Annotated[TrendsQuery, Query()]
) -> Response:
    """Shares count documents. Those with no date, or one far from all others, are left out with a warning."""
    return await _ask_table(request, runtime, ref, query, "trends")


@router.delete(
    "/models/{ref}/documents", summary="Erase a version's documents", status_code=204, openapi_extra=WRITE
)
def erase_documents(runtime: Service, ref: Ref) -> None:
    """The model still serves. Other versions' documents, and a corpus from POST /corpora, stay."""
    runtime.backend.kept.erase(ref)


async def _ask_table(
    request: Request, runtime: Runtime, ref: str, query: BreakdownQuery, name: str
) -> Response:
    loaded = await to_thread.run_sync(runtime.backend.registry.get, ref)
    response = await ask_kept(
        request,
        runtime,
        loaded,
        partial(_table, query),
        MEDIA_TYPES["csv"] if query.format == "csv" else _JSON,
    )
    if query.format == "csv":
        response.headers.update(bodies.attachment(f"{loaded.name}-{loaded.version}-{name}.csv"))
    return response


async def ask_kept(
    request: Request, runtime: Runtime, loaded: LoadedModel, question: _Question, media_type: str = _JSON
) -> Response:
    backend = runtime.backend
    key = await to_thread.run_sync(backend.kept.key, loaded)
    async with runtime.helpers.admit(request) as errand:
        output = errand.folder / "answer"
        task = partial(_write_answer, backend.blobs, key, question, output)
        try:
            await errand.run_with_model(loaded, task)
        except CorruptDataError:
            await to_thread.run_sync(backend.kept.key, loaded)  # They may have been erased meanwhile.
            raise
        return await bodies.send_file(output, media_type, {"Cache-Control": "no-store"})


# What follows runs in a helper.


def _write_answer(blobs: Blobs, key: str, question: _Question, output: Path, loaded: LoadedModel) -> None:
    with open_kept(blobs, key, loaded) as kept:
        count_input(blobs.open(key).seek(0, os.SEEK_END) + DOCUMENT_BYTES * len(kept))
        output.write_bytes(question(kept, loaded))


def _page(topic_id: int | None, query: PageQuery, kept: "KeptDocuments", loaded: LoadedModel) -> bytes:
    page = kept.with_kinds(query.field_kind).documents(
        topic_id, **query.model_dump(exclude={"model", "field_kind"})
    )
    return _json(TopicDocuments, loaded, **dict(page))


def _fields(kept: "KeptDocuments", loaded: LoadedModel) -> bytes:
    return _json(FieldList, loaded, n_documents=len(kept), fields=kept.fields)


def _table(query: BreakdownQuery, kept: "KeptDocuments", loaded: LoadedModel) -> bytes:
    kept, options = kept.with_kinds(query.field_kind), query.model_dump(exclude={"format", "field_kind"})
    is_trends = isinstance(query, TrendsQuery)
    found = kept.trends(**options) if is_trends else kept.breakdown(**options)
    if query.format == "csv":
        return table_as_csv(found.rows())
    return _json(TrendsReport if is_trends else BreakdownReport, loaded, **dict(found))


def _json(schema: type[FromVersion], loaded: LoadedModel, **fields: object) -> bytes:
    return schema(model=loaded.name, version=loaded.version, **fields).model_dump_json().encode()
