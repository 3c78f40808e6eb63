"""A Dask scheduler and its worker processes on loopback."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import free_port, wait_until

REPOSITORY = Path(__file__).parents[2]


class DaskCluster:
    """`address` is for LDA_DASK_SCHEDULER. Workers have no nanny, so a killed one stays dead."""

    def __init__(self, folder, n_workers=2, env=None):
        self._folder, self._n_workers, self._env = folder, n_workers, env

    def __enter__(self):
        port = str(free_port())
        self.address = f"tcp://127.0.0.1:{port}"
        self.scheduler = self._start("scheduler", "--port", port)
        options = ["--nthreads", "1", "--no-nanny", "--local-directory", str(self._folder)]
        self.workers = [self._start("worker", self.address, *options) for _ in range(self._n_workers)]
        try:
            wait_until(lambda: self.n_connected() == self._n_workers)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()

    def n_connected(self):
        from distributed import Client

        with Client(self.address, timeout=60, set_as_default=False) as client:
            return len(client.nthreads())

    def _start(self, program, *arguments):
        on_loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", program, *arguments, *on_loopback]
        with (self._folder / f"{program}.log").open("ab") as log:
            return subprocess.Popen(command, cwd=REPOSITORY, env=self._env, stdout=log, stderr=log)


@pytest.fixture
def dask_cluster(tmp_path):
    with DaskCluster(tmp_path) as cluster:
        yield cluster
