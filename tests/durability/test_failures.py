"""What goes wrong in a job is named, and the live version goes on serving."""

import psutil
import pytest

from service.jobs.failures import reason_for
from service.jobs.queue import JobQueue
from service.storage.backend import Backend
from tests.durability.processes import (
    ENDLESS,
    assert_none_outlives,
    held_back,
    is_dead,
    trainer_of,
    wait_for_training,
    worker_process,
)
from tests.support.infrastructure import settings_from
from tests.support.server import Server, wait_until
from tests.support.stored import blob_keys, ended, flip_a_byte, model_files, submit


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("failures")) as server, Backend(settings_from(server.env)) as backend:
        assert ended(backend, submit(backend, "sea", "law")).status == "succeeded"
        yield server, backend


@pytest.fixture
def serving(running):
    """Afterwards, the live version must answer as before, and the job must have left nothing."""
    server, backend = running

    def answer():
        return (
            server.client.post("/infer", json={"model": "news", "documents": ["lawa"]})
            .raise_for_status()
            .json()
        )

    before = answer()
    yield running
    assert answer() == before
    wait_until(lambda: len(blob_keys(backend)) == 1 and not any((server.data_dir / "scratch").iterdir()))


def test_a_full_disk(serving):
    server, backend = serving
    with held_back(server.process.pid, backend) as (job, folder):
        (folder / "model.safetensors").symlink_to("/dev/full")
    error = ended(backend, job).error
    assert error.code == "disk_full"
    assert "No space left on device" in error.detail


def test_a_corrupt_model_file(serving):
    _, backend = serving
    [file] = model_files(backend)
    flip_a_byte(file)
    error = ended(backend, submit(backend, "sea", "law", mode="fresh")).error
    flip_a_byte(file)
    assert error.code == "corrupt_model"
    assert "news@1" in error.detail
    assert file.name in error.detail


def test_cancelling_ends_the_trainer(serving):
    server, backend = serving
    job = submit(backend, "sea", "law", **ENDLESS)
    trainer = trainer_of(server.process.pid)
    wait_for_training(backend, job.id)
    warm = trainer.parent()
    assert trainer.nice() == min(psutil.Process().nice() + 10, 19)

    cancelled = server.client.post(f"/jobs/{job.id}/cancel").json()

    assert (cancelled["status"], cancelled["progress"]["stage"]) == ("cancelled", "training")
    wait_until(lambda: is_dead(trainer))
    assert not is_dead(warm)


def test_an_unexpected_exception_is_reported_without_its_message():
    reason = reason_for(KeyError("a document's words"))
    assert "KeyError" in reason.detail
    assert "words" not in reason.detail
    assert reason_for(MemoryError()).code == "out_of_memory"


def test_sigterm_hands_the_job_back(env, backend, tmp_path):
    job = submit(backend, "sea", "law", **ENDLESS)
    with worker_process(env, tmp_path / "log") as worker:
        trainer = trainer_of(worker.pid)
        wait_for_training(backend, job.id)
        # As a service manager does, to every process.
        warm = trainer.parent()
        warm.terminate()
        trainer.terminate()
        worker.terminate()
        assert worker.wait(60) == 0
    job = JobQueue(backend).get(job.id)
    assert (job.status, job.progress.stage, job.history) == ("queued", "queued", [])
    assert is_dead(trainer) and is_dead(warm)
    assert len(blob_keys(backend, "jobs")) == 1


def test_a_trainer_dies_with_its_worker(env, backend, tmp_path):
    job = submit(backend, "sea", "law", **ENDLESS)
    with worker_process(env, tmp_path / "log") as worker:
        wait_for_training(backend, job.id)
        assert_none_outlives(worker)
