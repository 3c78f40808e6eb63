"""A version's report. Whatever comes from kept documents is left out for a read key."""

from functools import partial
from pathlib import Path
from typing import Annotated

from anyio import to_thread
from fastapi import Query, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

import lda_engine
from lda_engine import DateOrder, Interval
from service.api import bodies
from service.api.document_routes import DATE_ORDER_HELP, ask_kept
from service.api.guards import READ, guarded_router
from service.api.model_routes import Ref
from service.api.runtime import Service
from service.storage.records import LoadedModel

router = guarded_router("topics")

_HTML = "text/html; charset=utf-8"


class ReportQuery(BaseModel):
    title: str | None = Field(None, max_length=200, description="The heading.")
    by: str | None = Field(None, description="The field of dates. Omitted, the one that most documents have.")
    interval: Interval | None = Field(None, description="The length of a period. Omitted, one that fits.")
    across: str | None = Field(
        None, description="The field in which to look for where a change happened. Omitted, those of text."
    )
    date_order: DateOrder | None = Field(None, description=DATE_ORDER_HELP)


@router.get(
    "/models/{ref}/report", summary="Download a report", response_class=HTMLResponse, openapi_extra=READ
)
async def get_report(
    request: Request, runtime: Service, ref: Ref, query: Annotated[ReportQuery, Query()]
) -> Response:
    """One HTML file with the themes and topics. With a write key, kept documents add quotes and trends."""
    loaded = await to_thread.run_sync(runtime.backend.registry.get, ref)
    may_quote = request.state.access.may_write(dict(request.headers.raw))
    if may_quote and await to_thread.run_sync(runtime.backend.kept.key_of, loaded.record):
        response = await ask_kept(request, runtime, loaded, partial(_report, query), _HTML)
    else:
        async with runtime.helpers.admit(request) as errand:
            output = errand.folder / "report"
            await errand.run_with_model(loaded, partial(_write_plain_report, query, output))
            response = await bodies.send_file(output, _HTML, {"Cache-Control": "no-store"})
    response.headers.update(bodies.attachment(f"{loaded.name}-{loaded.version}-report.html"))
    return response


# What follows runs in a helper.


def _report(query: ReportQuery, kept: "lda_engine.KeptDocuments | None", loaded: LoadedModel) -> bytes:
    source = f"model {loaded.name}, version {loaded.version}"
    return lda_engine.make_report(loaded.model, kept, source=source, **query.model_dump()).encode()


def _write_plain_report(query: ReportQuery, output: Path, loaded: LoadedModel) -> None:
    output.write_bytes(_report(query, None, loaded))
