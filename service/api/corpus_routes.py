"""/corpora."""

from typing import Annotated

from fastapi import Path, Query, Request
from pydantic import Field

from lda_engine import FILE_FORMATS, FilePreview, ReadOptions, ReadReport
from service.api import bodies
from service.api.guards import WRITE, guarded_router
from service.api.runtime import Service
from service.api.schemas import ID_PATTERN, Limit, Listing, Offset
from service.api.uploads import Upload, receive_upload
from service.settings import Settings
from service.storage.backend import Backend
from service.storage.corpora import TEMPORARY_SECONDS, CorpusRecord

router = guarded_router("corpora")

_FORMATS = (
    f"One of: {', '.join(FILE_FORMATS.values())}. Each also as gzip, or several in a zip. "
    "The file's name or its start gives the format."
)


class UploadQuery(ReadOptions):
    temporary: bool = Field(
        False,
        description="Erase the corpus when the first job that trains on it ends, "
        f"or if none is submitted within {TEMPORARY_SECONDS // 60} minutes.",
    )


class CorpusList(Listing):
    """A page of stored corpora."""

    corpora: list[CorpusRecord] = Field(description="Newest first.")


@router.post(
    "/corpora", summary="Upload documents", status_code=201, openapi_extra=WRITE | bodies.file_body(_FORMATS)
)
async def upload_corpus(
    request: Request, runtime: Service, options: Annotated[UploadQuery, Query()]
) -> CorpusRecord:
    """Upload once, then train any number of times with the `corpus_id`."""
    async with runtime.helpers.admit(request) as errand:
        return await errand.run_with_backend(_add_corpus, await receive_upload(errand), options)


def _add_corpus(backend: Backend, upload: Upload, options: UploadQuery) -> CorpusRecord:
    file, report = upload.unpack(), ReadReport()
    documents = file.documents(options, backend.settings, report)
    return backend.corpora.add(documents, filename=file.filename, read=report, temporary=options.temporary)


@router.post(
    "/corpora/preview", summary="See a file's first rows", openapi_extra=WRITE | bodies.file_body(_FORMATS)
)
async def preview_corpus(
    request: Request, runtime: Service, options: Annotated[ReadOptions, Query()]
) -> FilePreview:
    """Reads the start of a file as POST /corpora would, and stores nothing."""
    async with runtime.helpers.admit(request) as errand:
        return await errand.run(_preview, await receive_upload(errand), options, runtime.settings)


def _preview(upload: Upload, options: ReadOptions, settings: Settings) -> FilePreview:
    return upload.unpack().preview(options, settings)


@router.get("/corpora", summary="List corpora", openapi_extra=WRITE)
def list_corpora(runtime: Service, limit: Limit = 100, offset: Offset = 0) -> CorpusList:
    page = runtime.backend.corpora.list(limit=limit, offset=offset)
    return CorpusList(corpora=page.items, total=page.total)


@router.delete("/corpora/{id}", summary="Delete a corpus", status_code=204, openapi_extra=WRITE)
def delete_corpus(
    runtime: Service, id: Annotated[str, Path(pattern=ID_PATTERN, description="The id that the upload gave.")]
) -> None:
    """Answers 409 while a job uses it."""
    runtime.backend.corpora.delete(id)
