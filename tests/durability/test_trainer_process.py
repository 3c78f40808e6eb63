"""The warm process, and when a worker stops a trainer. The worker runs in this process."""

import os
import signal
from contextlib import closing, contextmanager
from unittest.mock import patch

import pytest

from service.jobs.queue import JobQueue
from service.processes import children, memory
from service.storage.backend import Backend
from tests.durability.processes import (
    ENDLESS,
    held_back,
    is_dead,
    trainer_of,
    wait_for_training,
    warm_child,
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
    if idle := warm_child(PID):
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


@pytest.fixture(scope="module")
def kernel_counters(tmp_path_factory):
    file = tmp_path_factory.mktemp("kernel") / "vmstat"
    file.write_text("pgfault 5\noom_kill 7\n")
    with patch.object(memory, "COUNTERS", file):
        yield file


def test_a_trainer_that_is_killed_is_retried(backend, kernel_counters):
    with changed(backend, max_attempts=2):
        job = submit(backend, "sea", "law", max_iter=1000, tol=0)
        trainer_of(PID).kill()
        job = ended(backend, job)
    assert (job.status, job.attempts) == ("succeeded", 2)


def test_a_trainer_that_the_kernel_kills_for_memory_is_not(backend, kernel_counters):
    with changed(backend, max_attempts=2):
        job = submit(backend, "sea", "law", **ENDLESS)
        wait_for_training(backend, job.id)
        kernel_counters.write_text("pgfault 5\noom_kill 8\n")
        trainer_of(PID).kill()
        job = ended(backend, job)
    assert (job.attempts, job.error.code) == (1, "out_of_memory")
    assert "more memory" in job.error.detail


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


def test_a_suspended_warm_process_is_replaced(backend):
    warm_process_of(PID).suspend()
    with changed(backend, trainer_silence_seconds=0.5):
        assert_exhausted(backend, submit(backend, "sea", "law"), "no sign of life")
    assert succeeds(backend)


SPINNING = """
import pathlib

write_bytes = pathlib.Path.write_bytes

def spin(path, data):
    while path.name == "model.safetensors":
        pass
    return write_bytes(path, data)

pathlib.Path.write_bytes = spin
"""


def test_a_long_stage_is_no_silence_but_an_endless_one_is_stopped(backend, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(SPINNING)
    monkeypatch.syspath_prepend(tmp_path)
    end_warm_process()
    job = submit(backend, "sea", "law")
    wait_until(lambda: JobQueue(backend).get(job.id).progress.stage == "evaluating", seconds=240)
    with changed(backend, trainer_silence_seconds=3, trainer_stall_seconds=4):
        assert_exhausted(backend, job, "no progress")
    end_warm_process()


def test_where_forks_are_unsafe_a_child_starts_from_nothing(monkeypatch):
    monkeypatch.setattr(children, "STAYS_WARM", False)
    with (
        children.WarmProcess("service.jobs.trainer", training=True) as warm,
        closing(warm.fork("lda-helper")) as child,
    ):
        assert child.call(os.getpid, lambda _: None) == child.process.pid
        assert child.process.cmdline() != child.process.parent().cmdline()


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
