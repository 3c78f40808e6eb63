"""The process that trains one job, and the warm process that it is forked from.

Loading the imports and kernels takes far longer than a small job, so it is done once. The warm process never
holds a user's documents. Tasks are named on standard input, and messages go to standard output.
"""

import json
import os
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from service.processes import die_with_parent, lasting_imports

with lasting_imports():
    from lda_engine import Cluster, ProgressCallback, TrainOptions, train
    from service.jobs.protocol import (
        CAN_FORK,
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

_BUSY_SHARE = 0.01  # of one core: more than the watching threads use, less than a starved trainer gets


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
            # On a line of its own, even if a trainer was killed halfway through one.
            print("\n" + line, file=self._pipe, flush=True)


@contextmanager
def _heartbeats(channel: _Channel, *, only_while_busy: bool = True) -> Iterator[None]:
    """A process that waits for good, on a lock or a dead file system, falls silent. A long stage does not."""
    over = threading.Event()

    def beat() -> None:
        used = time.process_time()
        while not over.wait(HEARTBEAT_SECONDS):
            before, used = used, time.process_time()
            if used - before > _BUSY_SHARE * HEARTBEAT_SECONDS or not only_while_busy:
                channel.send(TrainerMessage())

    heart = threading.Thread(target=beat, name="heartbeat")
    heart.start()
    try:
        yield
    finally:
        over.set()
        heart.join()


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


def _run(task: TrainerTask, channel: _Channel) -> None:
    try:
        # While a cluster works, the trainer only waits.
        with _heartbeats(channel, only_while_busy=task.dask_scheduler is None), naming_a_full_disk():
            trained = _train(task, lambda progress: channel.send(TrainerMessage(progress=progress)))
    except Exception as error:
        channel.send(TrainerMessage(failed=failure_from_exception(error)))
    else:
        channel.send(TrainerMessage(trained=trained))


def _rehearse() -> None:
    """Load what most jobs need, on one thread, so that a fork finds no lock held."""
    texts = ["wheat barley harvest field", "harbour anchor sailor voyage"] * 10
    model = None
    # Whatever fails here fails in the job too, which names it.
    with suppress(Exception):
        for aim in ("topic_id", "likelihood"):
            options = TrainOptions(n_topics=2, fit_for=aim)
            model = train(texts, options, parent=model, n_threads=1)
            model.to_bytes()


def _run_in_fork(task: TrainerTask, channel: _Channel) -> None:
    warm = os.getpid()
    # The one other thread watches the worker, and holds no lock.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        pid = os.fork()
    if pid == 0:
        status = 1
        try:
            die_with_parent(warm)
            channel.send(TrainerMessage(pid=os.getpid()))
            _run(task, channel)
            status = 0
        finally:
            os._exit(status)
    channel.send(TrainerMessage(exit_status=os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])))


def main() -> None:
    channel = _Channel()
    if CAN_FORK:
        with _heartbeats(channel), lasting_imports():
            _rehearse()
    for line in sys.stdin:
        task = TrainerTask.model_validate(json.loads(Path(json.loads(line)).read_bytes()))
        if not task.forked:
            _run(task, channel)
            os._exit(0)
        _run_in_fork(task, channel)
