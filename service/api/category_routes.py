"""A model's categories, and the corrections that teach them."""

import pathlib
from typing import Annotated

from anyio import to_thread
from fastapi import Path, Request
from pydantic import BaseModel, Field

from service.api import bodies, examples
from service.api.guards import WRITE, guarded_router
from service.api.model_routes import Name
from service.api.runtime import Service
from service.api.schemas import AnyDocument, Body, Limit, Listing, Offset
from service.storage.backend import Backend
from service.storage.corrections import Added, Correction

router = guarded_router("categories")


class CorrectionsRequest(Body):
    """What the right answers were."""

    documents: list[AnyDocument] = Field(description="Each is an object with `text` and `category`.")


class CorrectionList(Listing):
    """A page of corrections."""

    corrections: list[Correction] = Field(description="Newest first.")


class CategoriesRequest(Body):
    """Changes to a model's categories, which are made together or not at all."""

    rename: dict[str, str] = Field(
        default_factory=dict,
        description="From old names to new ones, in every version. A name that exists merges the two.",
        examples=[examples.RENAME],
    )
    topics: dict[str, str | None] = Field(
        default_factory=dict,
        description="From topic keys to their categories, set after any renaming. Null removes one.",
        examples=[{}],
    )
    version: int | None = Field(
        None,
        ge=1,
        le=999_999_999,
        strict=True,
        description="Whose topics those are. Omitted, the live version's.",
        examples=[None],
    )


class CategoryNames(BaseModel):
    """A model's categories."""

    model: str = Field(description="The model's name.")
    categories: list[str] = Field(description="Those of `version`, or the live one, or else the newest.")
    renamed: dict[str, str] = Field(description="From each former name to the present one.")


@router.post(
    "/models/{name}/corrections",
    summary="Say what the right answers were",
    status_code=201,
    openapi_extra=WRITE | bodies.json_body(CorrectionsRequest, examples.CORRECTIONS),
)
async def add_corrections(request: Request, runtime: Service, name: Name) -> Added:
    """Every later job on the name learns from them. A text that has a correction already gets the new one."""
    body = await bodies.read_json(request)
    if isinstance(body, bytes):
        return await to_thread.run_sync(_add, runtime.backend, name, body)
    async with runtime.helpers.admit(request) as errand:
        return await errand.run_with_backend(_add, name, await errand.spool(body))


def _add(backend: Backend, name: str, body: bytes | pathlib.Path) -> Added:
    documents = bodies.parse(CorrectionsRequest, body, backend.settings).documents
    return backend.corrections.add(name, documents)  # type: ignore[arg-type]


@router.get("/models/{name}/corrections", summary="List a model's corrections", openapi_extra=WRITE)
def list_corrections(runtime: Service, name: Name, limit: Limit = 100, offset: Offset = 0) -> CorrectionList:
    page = runtime.backend.corrections.list(name, limit=limit, offset=offset)
    return CorrectionList(corrections=page.items, total=page.total)


@router.patch("/models/{name}/categories", summary="Rename, merge or set categories", openapi_extra=WRITE)
def edit_categories(runtime: Service, name: Name, body: CategoriesRequest) -> CategoryNames:
    """Later training reads an old name as the new one, in documents, corrections and `categories`."""
    names = runtime.backend.catalog.edit_categories(name, **dict(body))
    return CategoryNames(model=name, categories=sorted({*names.categories.values()}), renamed=names.renamed)


@router.delete(
    "/models/{name}/corrections", summary="Erase all corrections", status_code=204, openapi_extra=WRITE
)
def erase_corrections(runtime: Service, name: Name) -> None:
    """What a version has learned from them stays until it is trained again from documents."""
    runtime.backend.corrections.erase(name)


@router.delete(
    "/models/{name}/corrections/{id}", summary="Erase one correction", status_code=204, openapi_extra=WRITE
)
def erase_correction(
    runtime: Service, name: Name, id: Annotated[str, Path(description="The correction's id.")]
) -> None:
    runtime.backend.corrections.erase(name, id)
