"""A real server process on a free loopback port."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

ROOT = Path(__file__).parents[2]
PROGRAM = [sys.executable, "-m", "service"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, *, seconds=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} seconds"
        time.sleep(0.05)
    return value


def children_named(name, pid):
    """The living descendants of a process that `top` shows under this name."""
    found = []
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                found += [child] if child.name() == name and child.status() != psutil.STATUS_ZOMBIE else []
    return found


class Server:
    """Keeps its data and its log in `folder`. Starting it again keeps the port and the data."""

    def __init__(self, folder, *, env=None, workers=1, arguments=()):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("LDA_")}
        self.env = inherited | {"LDA_DATA_DIR": str(self.folder / "data")} | (env or {})
        self.data_dir = Path(self.env["LDA_DATA_DIR"])
        self.command = [*PROGRAM, "serve", f"--port={self.port}", f"--workers={workers}", *arguments]
        self.log_path = self.folder / f"server-{self.port}.log"

    @property
    def log(self):
        return self.log_path.read_text()

    def start(self):
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(self.command, cwd=ROOT, env=self.env, stdout=log, stderr=log)
        # Idle connections are dropped well before the server would close them under a request.
        limits = httpx.Limits(keepalive_expiry=2)
        self.client = httpx.Client(base_url=self.url, timeout=240, trust_env=False, limits=limits)
        try:
            wait_until(self._ready, seconds=240)
        except BaseException:
            self.kill()
            raise
        return self

    def _ready(self):
        assert self.process.poll() is None, f"the server ended:\n{self.log}"
        try:
            return self.client.get("/health/ready").status_code == 200
        except httpx.TransportError:
            return False

    def stop(self):
        """SIGTERM, then wait for the end."""
        self.process.terminate()
        try:
            self.process.wait(60)
        finally:
            self.kill()

    def kill(self):
        self.client.close()
        self.process.kill()
        self.process.wait()

    def train(self, documents, **options):
        """The job of a training that must succeed."""
        response = self.client.post("/train?wait=200", json={"documents": documents, **options})
        assert response.status_code == 200, response.text
        job = response.json()
        assert job["status"] == "succeeded", job["error"]
        return job

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
