"""Finding, starting and watching the processes that run a job."""

import os
import subprocess
from contextlib import contextmanager, suppress

import psutil

from service.jobs.queue import JobQueue
from tests.support.server import PROGRAM, ROOT, wait_until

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


def trainer_of(pid):
    """Waits for the process to have a trainer."""

    def find():
        for child in psutil.Process(pid).children():
            with suppress(psutil.NoSuchProcess):
                if "service.jobs.trainer" in child.cmdline():
                    return child
        return None

    return wait_until(find, seconds=240)


def is_dead(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_for_training(backend, job_id):
    def training():
        job = JobQueue(backend).get(job_id)
        assert not job.finished, job.error
        return job.history

    wait_until(training, seconds=240)
