"""Finding, starting and watching the processes that run a job."""

import os
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import psutil

from service.jobs.queue import JobQueue
from tests.support.server import PROGRAM, ROOT, children_named, wait_until
from tests.support.stored import submit

ENDLESS = {"max_iter": 1_000_000, "tol": 0}
WORKER = [*PROGRAM, "worker"]


@contextmanager
def worker_process(env, log):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("LDA_")}
    with log.open("wb") as stream:
        process = subprocess.Popen(WORKER, cwd=ROOT, env=inherited | env, stdout=stream, stderr=stream)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def warm_child(pid):
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children():
            if os.getpgid(child.pid) == child.pid:
                return child
    return None


def warm_process_of(pid):
    """Waits for the process to have one."""
    return wait_until(lambda: warm_child(pid), seconds=240)


def trainer_of(pid):
    """Waits for the process to have a trainer."""
    return wait_until(lambda: children_named("lda-trainer", pid), seconds=240)[0]


def is_dead(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def assert_none_outlives(parent):
    family = descendants(parent)
    assert family
    parent.kill()
    try:
        wait_until(lambda: all(map(is_dead, family)), seconds=20)
    finally:
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()


@contextmanager
def frozen(pid):
    """The parent stops first and goes on last, so that no child comes or goes meanwhile."""
    parent = psutil.Process(pid)
    with ExitStack() as stack:
        parent.suspend()
        stack.callback(parent.resume)
        for child in parent.children():
            with suppress(psutil.NoSuchProcess):
                child.suspend()
                stack.callback(child.resume)
        yield


@contextmanager
def held_back(pid, backend, **options):
    """A job and its scratch folder, before its trainer starts."""
    scratch = backend.settings.data_dir / "scratch"
    with frozen(warm_process_of(pid).pid):
        job = submit(backend, "sea", "law", **options)
        wait_until(lambda: JobQueue(backend).get(job.id).status == "running")
        [folder] = wait_until(lambda: [*scratch.iterdir()])
        yield job, folder


def wait_for_training(backend, job_id):
    def training():
        job = JobQueue(backend).get(job_id)
        assert not job.finished, job.error
        return job.history

    wait_until(training, seconds=240)
