"""/corpora."""

from typing import Annotated

from fastapi import Path, Query, Request

from lda_engine import ReadOptions
from service.api import bodies
from service.api.access import WRITE
from service.api.offload import tasks
from service.api.routing import guarded_router
from service.api.runtime import Service
from service.api.schemas.common import Limit, Offset
from service.api.schemas.training import ID_PATTERN, CorpusList
from service.storage.corpora import CorpusRecord

router = guarded_router("corpora")

_FORMATS = (
    "Text (a document a line), CSV, TSV, JSON or JSON Lines, each also as gzip; xlsx; Parquet; "
    "or a zip of text files. The file's name gives its format."
)


@router.post(
    "/corpora", summary="Upload documents", status_code=201, openapi_extra=WRITE | bodies.file_body(_FORMATS)
)
async def upload_corpus(
    request: Request, runtime: Service, options: Annotated[ReadOptions, Query()]
) -> CorpusRecord:
    """Upload once, then train any number of times with the `corpus_id`."""
    async with runtime.helpers.receive_upload(request) as upload:
        return await runtime.helpers.run(tasks.add_corpus, runtime.settings, upload, options)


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
