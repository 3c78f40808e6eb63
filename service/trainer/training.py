"""Fetch a task's inputs, train, and leave the model file for the worker."""

from dataclasses import dataclass

from lda_engine import Cluster, Model, ProgressCallback, TrainOptions, train
from service.storage.blobs import Blobs
from service.storage.corpus_file import read_corpus
from service.storage.model_file import ModelSummary, read_model
from service.trainer.protocol import Task, Trained


@dataclass(frozen=True)
class BlobShardStore:
    """Where a Dask cluster's workers find the corpus. The folder goes when the job ends."""

    blobs: Blobs
    folder: str

    def put(self, key: str, data: bytes) -> None:
        self.blobs.put(f"{self.folder}/{key}", data)

    def get(self, key: str) -> bytes:
        return self.blobs.get_unchecked(f"{self.folder}/{key}")


def run_task(task: Task, progress: ProgressCallback) -> Trained:
    blobs = Blobs(task.store_url)
    parent = _read_parent(task, blobs)
    # Copied first, so that the checksum is known to be right before a document is used.
    documents = task.scratch / "documents"
    with documents.open("wb") as file:
        file.writelines(blobs.chunks(task.documents, what="The job's corpus", code="corrupt_corpus"))
    cluster = None
    if task.dask_scheduler is not None:
        cluster = Cluster(scheduler=task.dask_scheduler, store=BlobShardStore(blobs, task.shard_folder))
    model = train(
        read_corpus(documents),
        TrainOptions.model_validate(task.options),
        parent=parent,
        limits=task.limits,
        n_threads=task.n_threads,
        cluster=cluster,
        scratch=task.scratch,
        progress=progress,
    )
    task.model_path.write_bytes(model.to_bytes())
    return Trained(summary=ModelSummary.of(model), warnings=list(model.info.warnings))


def _read_parent(task: Task, blobs: Blobs) -> Model | None:
    if task.parent is None:
        return None
    model = read_model(blobs, task.parent.blob, reference=task.parent.reference, limits=task.limits)
    return model.with_labels(task.parent.labels)
