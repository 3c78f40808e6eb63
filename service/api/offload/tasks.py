"""What a helper process is asked to do. Bodies and answers pass as files."""

from pathlib import Path

from lda_engine import ReadOptions
from service.api import bodies
from service.api.answers import answer
from service.api.offload.handover import Handover
from service.api.offload.uploads import Upload
from service.api.schemas.inference import InferRequest, ScoreOptions
from service.api.schemas.training import TrainRequest
from service.jobs.queue import Job, JobQueue
from service.observability.traffic import Traffic
from service.scoring.batches import score
from service.settings import Settings
from service.storage.backend import Backend
from service.storage.corpora import CorpusRecord
from service.storage.references import Promote, parse_reference
from service.storage.versions import Publication


def read_reference(settings: Settings, body: Path) -> str:
    """The model that an /infer body asks for."""
    request = bodies.parse(InferRequest, body.read_bytes())
    bodies.check_count(request.documents, settings)
    return str(parse_reference(request.model))


def infer(settings: Settings, body: Path, output: Path, handover: Handover) -> Traffic:
    model = handover.model(settings.limits)
    request = bodies.parse(InferRequest, body.read_bytes())
    traffic = Traffic()
    with output.open("wb") as stream:
        stream.writelines(answer(request, handover.name, handover.version, model, settings.limits, traffic))
    return traffic


def score_file(
    settings: Settings, upload: Upload, options: ScoreOptions, output: Path, handover: Handover
) -> Traffic:
    model = handover.model(settings.limits)
    documents = upload.unpack().documents(options, settings.limits)
    traffic = Traffic()
    with output.open("wb") as stream:
        stream.writelines(
            score(
                model,
                documents,
                format=options.format,
                include=options.include,
                on_batch=traffic.add,
                limits=settings.limits,
            )
        )
    return traffic


def submit(backend: Backend, body: bytes, idempotency_key: str | None) -> Job:
    """The serving process calls this too, for a small body."""
    request = bodies.parse(TrainRequest, body)
    bodies.check_count(request.documents or [], backend.settings)
    return JobQueue(backend).submit(
        request.model,
        request.options(),
        documents=request.documents,  # type: ignore[arg-type]
        corpus_id=request.corpus_id,
        promote=request.promote,
        idempotency_key=idempotency_key,
    )


def submit_spooled(settings: Settings, body: Path, idempotency_key: str | None) -> Job:
    with Backend(settings) as backend:
        return submit(backend, body.read_bytes(), idempotency_key)


def add_corpus(settings: Settings, upload: Upload, options: ReadOptions) -> CorpusRecord:
    file = upload.unpack()
    with Backend(settings) as backend:
        return backend.corpora.add(file.documents(options, settings.limits), filename=file.filename)


def add_version(settings: Settings, upload: Upload, name: str, promote: Promote) -> Publication:
    file = upload.unpack(field_names=())
    with Backend(settings) as backend:
        return backend.catalog.upload(name, file.path.read_bytes(), promote=promote)
