"""The process that trains one job: a task on standard input, messages on standard output.

It reads blobs and knows no database, which keeps it quick to start.
"""

import json
import os
import select
import signal
import sys
import threading
from contextlib import suppress

from service.processes import lasting_imports

with lasting_imports():
    from lda_engine import Cluster, ProgressCallback, TrainOptions, train
    from service.jobs.protocol import (
        HEARTBEAT_SECONDS,
        Trained,
        TrainerMessage,
        TrainerTask,
        failure_from_exception,
    )
    from service.storage.blobs import Blobs, BlobShardStore
    from service.storage.corpus_file import fetch_corpus, read_corpus
    from service.storage.disk import naming_a_full_disk
    from service.storage.model_file import ModelSummary, read_model


class _Channel:
    def __init__(self) -> None:
        # A message may quote a lone surrogate, which could not be served as JSON.
        self._pipe = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8", errors="replace")
        self._lock = threading.Lock()
        # Whatever a library prints must not land among the messages.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(self, message: TrainerMessage) -> None:
        line = json.dumps(message.model_dump(exclude_defaults=True), ensure_ascii=False)
        with self._lock, suppress(BrokenPipeError):
            print(line, file=self._pipe, flush=True)


def _beat_until_orphaned(channel: _Channel) -> None:
    """Input becomes readable only by closing, as it does when the worker dies, however it dies."""
    while not select.select([sys.stdin], [], [], HEARTBEAT_SECONDS)[0]:
        channel.send(TrainerMessage())
    # The worker made this process the leader of a group, which holds any helpers that it started.
    os.killpg(os.getpid(), signal.SIGKILL)


def _train(task: TrainerTask, progress: ProgressCallback) -> Trained:
    blobs = Blobs(task.store_url)
    parent = None
    if task.parent is not None:
        stored = read_model(blobs, task.parent.blob, reference=task.parent.reference, limits=task.limits)
        parent = task.parent.names.given_to(stored)
    cluster = None
    if task.dask_scheduler is not None:
        cluster = Cluster(scheduler=task.dask_scheduler, store=BlobShardStore(blobs, task.shard_folder))
    corpus = fetch_corpus(blobs, task.documents, task.scratch)
    model = train(
        read_corpus(corpus),
        TrainOptions.model_validate(task.options),
        parent=parent,
        limits=task.limits,
        n_threads=task.n_threads,
        embedding_model=task.embedding_model,
        cluster=cluster,
        scratch=task.scratch,
        progress=progress,
    )
    task.model_path.write_bytes(model.to_bytes())
    warnings = list(model.info.warnings)
    if task.keep_documents:
        from lda_engine import keep_documents

        warnings += keep_documents(
            model, read_corpus(corpus), task.kept_path, n_threads=task.n_threads, limits=task.limits
        ).warnings
    return Trained(summary=ModelSummary.of(model), warnings=warnings)


def main() -> None:
    # A service manager signals every process. The worker hands the job back, and then ends this one.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    channel = _Channel()
    task = TrainerTask.model_validate(json.loads(sys.stdin.readline()))
    threading.Thread(target=_beat_until_orphaned, args=[channel], daemon=True).start()
    try:
        with naming_a_full_disk():
            trained = _train(task, lambda progress: channel.send(TrainerMessage(progress=progress)))
    except Exception as error:
        channel.send(TrainerMessage(failed=failure_from_exception(error)))
    else:
        channel.send(TrainerMessage(trained=trained))


if __name__ == "__main__":
    main()
