"""The database or the blob store is away."""

import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from service.errors import UnavailableError
from service.jobs.queue import JobQueue
from service.storage.backend import Backend
from tests.durability.processes import frozen, held_back
from tests.support.infrastructure import Postgres, settings_from
from tests.support.server import Server, free_port, wait_until
from tests.support.stored import ended, submit, upload

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with (
        Postgres() as postgres,
        Server(
            tmp_path_factory.mktemp("outage"), env={"LDA_DATABASE_URL": postgres.new_database()}
        ) as server,
        Backend(settings_from(server.env)) as backend,
    ):
        upload(backend, "sea", "law")
        assert infer(server, "news").status_code == 200
        yield postgres, server, backend


def infer(server, model):
    return server.client.post("/infer", json={"model": model, "documents": ["lawa"]}, timeout=20)


def assert_keeps_serving(server):
    """For longer than a replica trusts, and then waits for, the database."""
    until = time.monotonic() + 2.5
    while time.monotonic() < until:
        for reference in ("news", "news@1"):
            assert infer(server, reference).json()["results"][0]["topic_id"] == 1
    assert server.client.get("/topics?model=news", timeout=20).status_code == 200
    assert server.client.get("/health/ready", timeout=20).status_code == 200


def test_loaded_models_and_metrics_serve_while_the_database_hangs(running):
    postgres, server, _ = running
    # More callers than the server has threads. Those that found a connection go on waiting.
    with ThreadPoolExecutor(60) as callers, frozen(postgres.process.pid):
        assert "lda_database_up 0.0" in server.client.get("/metrics", timeout=20).text
        listings = as_completed(callers.submit(server.client.get, "/jobs") for _ in range(60))
        for _ in range(45):
            assert next(listings).result().json()["code"] == "database_unavailable"
        assert_keeps_serving(server)
        batch = {"model": "news", "documents": ["lawa lawb"] * 30_000}
        assert len(server.client.post("/infer", json=batch).json()["results"]) == 30_000
        scored = server.client.post("/infer/file?model=news", files={"file": ("news.txt", "lawa\nseaa")})
        assert len(scored.text.splitlines()) == 3
    wait_until(lambda: "lda_database_up 1.0" in server.client.get("/metrics").text)


def test_serving_and_training_outlast_a_stopped_database(running):
    postgres, server, backend = running
    with held_back(server.process.pid, backend, name="other") as (job, scratch):
        postgres.stop()
    try:
        assert_keeps_serving(server)
        for response in (infer(server, "other"), server.client.get("/jobs")):
            assert (response.status_code, response.json()["code"]) == (503, "database_unavailable")
        wait_until((scratch / "model.safetensors").exists, seconds=240)
    finally:
        postgres.start()
    job = ended(backend, job)
    assert (job.status, job.attempts) == ("succeeded", 1)
    assert infer(server, "other").status_code == 200


def test_a_job_is_not_accepted_while_the_store_is_away(s3, open_backend, monkeypatch):
    for name, value in (s3.new_bucket() | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}"}).items():
        monkeypatch.setenv(name, value)
    backend = open_backend()
    with pytest.raises(UnavailableError, match="LDA_STORE_URL"):
        submit(backend, "sea", "law")
    assert JobQueue(backend).list().total == 0
