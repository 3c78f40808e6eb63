"""The warm process, and when a worker stops a trainer. The worker runs in this process."""

import os
import signal
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

import pytest

from service.jobs import attempt, memory
from service.jobs.protocol import TrainerTask
from service.jobs.queue import JobQueue
from service.storage.backend import Backend
from tests.durability.processes import (
    ENDLESS,
    held_back,
    is_dead,
    trainer_of,
    training_child,
    warm_process_of,
)
from tests.support.infrastructure import settings_from
from tests.support.server import wait_until
from tests.support.stored import ended, submit, working

PID = os.getpid()
MIB = 2**20


@pytest.fixture(scope="module")
def backend(tmp_path_factory):
    env = {"LDA_DATA_DIR": str(tmp_path_factory.mktemp("trainers")), "LDA_POLL_SECONDS": "0.05"}
    with Backend(settings_from(env, max_attempts=1, lease_seconds=0.5)) as backend, working(backend):
        yield backend


def changed(backend, **settings):
    """Short timeouts only from here on, so that a slow start does not meet them."""
    return patch.dict(vars(backend.settings), settings)


def succeeds(backend):
    return ended(backend, submit(backend, "sea", "law")).status == "succeeded"


def end_warm_process():
    if idle := training_child(PID):
        idle.kill()
        wait_until(lambda: is_dead(idle) and idle.num_threads() == 1)


def assert_exhausted(backend, job, cause, *, attempts=1):
    job = ended(backend, job)
    assert (job.status, job.attempts, job.error.code) == ("failed", attempts, "attempts_exhausted")
    assert cause in job.error.detail


def test_the_warm_process_is_there_before_the_first_job(backend):
    warm = warm_process_of(PID)
    assert JobQueue(backend).counts()["succeeded"] == 0
    assert succeeds(backend)
    assert warm_process_of(PID) == warm


def test_without_forks_each_job_has_a_new_process(backend, monkeypatch):
    monkeypatch.setattr(attempt, "TrainerTask", partial(TrainerTask, forked=False))
    end_warm_process()
    job = submit(backend, "sea", "law")
    process = warm_process_of(PID)
    assert ended(backend, job).status == "succeeded"
    assert is_dead(process)
    job = submit(backend, "sea", "law", **ENDLESS)
    warm_process_of(PID).kill()
    assert ended(backend, job).error.code == "out_of_memory"


def test_each_attempt_has_its_own_fork_and_a_crash_is_retried_up_to_the_cap(backend):
    parents = set()
    with changed(backend, max_attempts=2):
        job = submit(backend, "sea", "law", **ENDLESS)
        for _ in range(2):
            trainer = trainer_of(PID)
            parents.add(trainer.ppid())
            trainer.send_signal(signal.SIGUSR1)
            wait_until(lambda trainer=trainer: not trainer.is_running())
        assert_exhausted(backend, job, "crashed", attempts=2)
    assert succeeds(backend)
    assert parents == {warm_process_of(PID).pid}


def test_the_death_of_the_warm_process_costs_at_most_an_attempt(backend):
    job = submit(backend, "sea", "law", **ENDLESS)
    trainer = trainer_of(PID)
    trainer.parent().kill()
    assert_exhausted(backend, job, "crashed")
    assert is_dead(trainer)

    assert succeeds(backend)
    end_warm_process()
    assert succeeds(backend)


def test_a_trainer_that_waits_for_good_is_stopped(backend):
    assert succeeds(backend)
    with held_back(PID, backend) as (job, folder):
        os.mkfifo(folder / "model.safetensors")
    trainer = trainer_of(PID)
    wait_until(lambda: JobQueue(backend).get(job.id).progress.stage == "evaluating")
    with changed(backend, trainer_silence_seconds=1.5):
        assert_exhausted(backend, job, "no sign of life")
    wait_until(lambda: is_dead(trainer))


def test_a_suspended_trainer_is_stopped(backend):
    job = submit(backend, "sea", "law", **ENDLESS)
    trainer = trainer_of(PID)
    trainer.suspend()
    with changed(backend, trainer_silence_seconds=0.5):
        assert_exhausted(backend, job, "no sign of life")
    wait_until(lambda: is_dead(trainer))


SPINNING = """
import pathlib

def spin(*_):
    while True:
        pass

pathlib.Path.write_bytes = spin
"""


def test_a_long_stage_is_no_silence_but_an_endless_one_is_stopped(backend, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(SPINNING)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(attempt, "TrainerTask", partial(TrainerTask, forked=False))
    end_warm_process()
    job = submit(backend, "sea", "law")
    wait_until(lambda: JobQueue(backend).get(job.id).progress.stage == "evaluating", seconds=240)
    with changed(backend, trainer_silence_seconds=3, trainer_stall_seconds=4):
        assert_exhausted(backend, job, "no progress")


@contextmanager
def container(folder, *, dies_whole=True):
    """The files of cgroup v2, for a container without a limit in a pod with one."""
    pod, own = folder / "pod", folder / "pod/container"
    own.mkdir(parents=True)
    (folder / "membership").write_text("0::/pod/container\n")
    for group, limit, whole in ((pod, 1000 * MIB, 0), (own, "max", int(dies_whole))):
        (group / "memory.max").write_text(f"{limit}\n")
        (group / "memory.oom.group").write_text(f"{whole}\n")
    (pod / "memory.current").write_text(f"{990 * MIB}\n")

    def use(*, cache):
        (pod / "next").write_text(f"anon {(990 - cache) * MIB}\nactive_file 0\ninactive_file {cache * MIB}\n")
        (pod / "next").replace(pod / "memory.stat")

    with patch.multiple(memory, MEMBERSHIP=folder / "membership", HIERARCHY=folder):
        yield use


def test_a_job_is_stopped_before_the_kernel_would_kill_its_container(backend, tmp_path):
    with container(tmp_path) as use:
        use(cache=500)
        job = submit(backend, "sea", "law", **ENDLESS)
        trainer = trainer_of(PID)
        wait_until(lambda: JobQueue(backend).get(job.id).history)
        use(cache=10)
        job = ended(backend, job)
    assert (job.attempts, job.error.code) == (1, "out_of_memory")
    assert "1,000 MiB" in job.error.detail
    wait_until(lambda: is_dead(trainer))


def test_a_limit_that_would_kill_only_the_trainer_is_left_to_the_kernel(tmp_path):
    with container(tmp_path, dies_whole=False) as use:
        use(cache=10)
        assert memory.MemoryLimits().nearly_reached() is None
