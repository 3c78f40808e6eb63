"""kill -9 of a parent leaves none of its processes behind."""

import gzip
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.durability.processes import assert_none_outlives, descendants
from tests.support.server import Server, wait_until


def test_a_busy_helper_dies_with_its_server(tmp_path):
    minutes_of_work = {"file": ("many.txt.gz", gzip.compress(b"a\n" * 50_000_000, 1))}

    def is_reading():
        with suppress(psutil.NoSuchProcess):
            return any(
                "scratch" in file.path for child in descendants(server.process) for file in child.open_files()
            )
        return False

    with ThreadPoolExecutor(1) as pool, Server(tmp_path, env={"LDA_RUN_JOBS": "false"}) as server:
        upload = pool.submit(server.client.post, "/corpora", files=minutes_of_work)
        wait_until(is_reading)
        assert_none_outlives(server.process)
        assert isinstance(upload.exception(), httpx.TransportError)


@pytest.mark.parametrize("program", ["serve", "uvicorn"])
def test_workers_die_with_their_supervisor(tmp_path, program):
    server = Server(tmp_path, env={"LDA_RUN_JOBS": "false"}, workers=2)
    if program == "uvicorn":
        factory = ["--factory", "service.app:create_app", f"--port={server.port}", "--workers=2"]
        server.command = [sys.executable, "-m", "uvicorn", *factory]
    with server:
        assert_none_outlives(server.process)
        with pytest.raises(httpx.ConnectError):
            httpx.get(server.url, trust_env=False)
