"""What a trainer does: the child process that trains one job. It knows no database."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from lda_engine import Cluster, Document, Notice, TrainOptions, train
from service.jobs.sources import earlier_documents
from service.processes.warm import tell
from service.settings import Settings
from service.storage.blobs import Blob, Blobs, BlobShardStore
from service.storage.corpus_file import fetch_corpus, read_corpus
from service.storage.kept_file import read_kept
from service.storage.model_file import ModelSummary, TopicNames, read_model


class Parent(NamedTuple):
    reference: str
    blob: Blob
    names: TopicNames
    documents_key: str | None


@dataclass(frozen=True, kw_only=True)
class TrainerTask:
    options: dict[str, Any]
    documents: Blob
    corrections: Sequence[Document] = field(repr=False)
    keep_documents: bool
    parent: Parent | None
    store_url: str
    shard_folder: str
    settings: Settings
    scratch: Path

    @property
    def model_path(self) -> Path:
        return self.scratch / "model.safetensors"

    @property
    def kept_path(self) -> Path:
        return self.scratch / "kept.parquet"


class Trained(NamedTuple):
    """The model is at `TrainerTask.model_path`, and any documents to keep at `kept_path`."""

    summary: ModelSummary
    warnings: list[Notice]


def run(task: TrainerTask) -> Trained:
    blobs, settings = Blobs(task.store_url), task.settings
    parent = None
    if task.parent is not None:
        stored = read_model(blobs, task.parent.blob, reference=task.parent.reference, limits=settings.limits)
        parent = task.parent.names.given_to(stored)

    def kept() -> Iterable[Document] | None:
        if parent is None or task.parent is None or task.parent.documents_key is None:
            return None
        return read_kept(blobs, task.parent.documents_key, parent, task.parent.reference)

    cluster = None
    if settings.dask_scheduler is not None:
        cluster = Cluster(scheduler=settings.dask_scheduler, store=BlobShardStore(blobs, task.shard_folder))
    corpus = fetch_corpus(blobs, task.documents, task.scratch)
    options = TrainOptions.model_validate(task.options)
    documents: Iterable[Document] = read_corpus(corpus)
    to_keep: Iterable[Document] | None = read_corpus(corpus)
    if next(read_corpus(corpus), None) is None:
        documents = earlier_documents(parent, kept(), options, corrected=bool(task.corrections))
        to_keep = kept()
    model = train(
        documents,
        options,
        parent=parent,
        corrections=task.corrections,
        limits=settings.limits,
        n_threads=settings.training_threads,
        embedding_model=settings.embedding_model,
        cluster=cluster,
        scratch=task.scratch,
        progress=tell,
    )
    task.model_path.write_bytes(model.to_bytes())
    warnings = list(model.info.warnings)
    if task.keep_documents and to_keep is not None:
        from lda_engine import keep_documents

        warnings += keep_documents(
            model,
            to_keep,
            task.kept_path,
            n_threads=settings.training_threads,
            limits=settings.limits,
        ).warnings
    return Trained(summary=ModelSummary.of(model), warnings=warnings)
