"""Small models and corpora with known themes, and ways to look into an installation."""

import random
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from lda_engine import Model, TrainOptions
from service.jobs.queue import JobQueue
from service.jobs.worker import Worker
from service.processes.children import WarmProcess
from tests.support.server import wait_until


def words_of(theme):
    return [f"{theme}{letter}" for letter in "abcdefghijklmnopqrst"]


def model_of(*themes, alpha=0.1):
    """One topic a theme, in that order."""
    beta = np.kron(np.eye(len(themes)), np.linspace(2, 1, 20)) + 1e-4
    return Model.from_arrays(beta, alpha, [word for theme in themes for word in words_of(theme)])


def documents_on(*themes, each=30):
    draw = random.Random(0).choices
    return [draw(words_of(theme), k=30) for _ in range(each) for theme in themes]


def upload(backend, *themes, name="news", alpha=0.1, **options):
    return backend.catalog.upload(name, model_of(*themes, alpha=alpha).to_bytes(), **options)


def submit(backend, *themes, name="news", **options):
    options = TrainOptions(**{"n_topics": len(themes)} | options)
    return JobQueue(backend).submit(name, options, documents=documents_on(*themes))


def ended(backend, job):
    wait_until(lambda: JobQueue(backend).get(job.id).finished, seconds=240)
    return JobQueue(backend).get(job.id)


def blob_keys(backend, prefix=None):
    return sorted(key for key, _ in backend.blobs.list(prefix))


def model_files(backend):
    """Of an installation whose store is a folder; oldest first."""
    files = Path(backend.settings.data_dir, "blobs").rglob("*.safetensors")
    return sorted(files, key=lambda path: path.stat().st_mtime_ns)


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@contextmanager
def working(backend):
    """A worker in this process."""
    with WarmProcess("service.jobs.trainer", training=True) as warm:
        worker = Worker(backend, warm)
        worker.start()
        try:
            yield worker
        finally:
            worker.stop()
