"""Two replicas and two workers that share only PostgreSQL and S3."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import numpy as np
import pytest

from lda_engine import loads
from tests.durability.processes import worker_process
from tests.support.server import Server, wait_until
from tests.support.stored import documents_on

pytestmark = pytest.mark.integration

PROBES = [["seaa", "seab"], ["lawa", "arta", "wara"], ["lawb"]]
FOLLOW_SECONDS = 2


@contextmanager
def steady_load(replicas):
    """Collects (when it was sent, answer) from two callers a replica. Any failed request is raised."""
    answers, stop = [], threading.Event()

    def call(url):
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            while not stop.wait(0.02):
                sent_at = time.monotonic()
                response = client.post("/infer", json={"model": "news", "documents": PROBES})
                answers.append((sent_at, response.raise_for_status().json()))

    with ThreadPoolExecutor(2 * len(replicas)) as pool:
        callers = [pool.submit(call, replica.url) for replica in replicas * 2]
        try:
            yield answers
        finally:
            stop.set()
        for caller in callers:
            caller.result()


def live_versions(replicas):
    body = {"model": "news", "documents": PROBES}
    return {replica.client.post("/infer", json=body).json()["version"] for replica in replicas}


def test_promotions_and_a_rollback_under_load(postgres, s3, tmp_path):
    shared = {"LDA_DATABASE_URL": postgres.new_database(), **s3.new_bucket()}
    with ExitStack() as stack:
        for name in ("worker-a", "worker-b"):
            env = shared | {"LDA_DATA_DIR": str(tmp_path / name)}
            stack.enter_context(worker_process(env, tmp_path / f"{name}.log"))
        replicas = first, second = [
            stack.enter_context(Server(tmp_path / name, env=shared | {"LDA_RUN_JOBS": "false"}))
            for name in "ab"
        ]
        first.train(documents_on("sea", "law"), model="news", n_topics=2)
        assert live_versions(replicas) == {1}

        with steady_load(replicas) as answers:
            # Two updates race on one name, through different replicas.
            update = {"model": "news", "mode": "update"}
            racing = first.client.post(
                "/train", json={**update, "documents": documents_on("art"), "n_topics": 3}
            )
            assert second.train(documents_on("war"), **update, n_topics=4)["version"] == 3
            assert live_versions(replicas) == {3}
            assert second.client.get(racing.headers["Location"]).json()["version"] == 2

            for replica, version in ((first, 1), (second, 2)):
                replica.client.put("/models/news/live", json={"version": version}).raise_for_status()
                due = time.monotonic() + FOLLOW_SECONDS
                late = lambda due=due: [answer["version"] for sent_at, answer in answers if sent_at > due]  # noqa: E731
                wait_until(lambda late=late: len(late()) >= 20)
                assert set(late()) == {version}

        models = {n: loads(first.client.get(f"/models/news@{n}/file").content) for n in (1, 2, 3)}

    assert {"seaa", "lawa", "arta", "wara"} <= set(models[3].vocabulary), "an update was lost"
    assert {answer["version"] for _, answer in answers} >= {1, 2}
    expected = {version: model.infer(PROBES) for version, model in models.items()}
    for _, answer in answers:
        inference, keys = expected[answer["version"]], models[answer["version"]].topic_keys
        np.testing.assert_allclose(
            [result["gamma"] for result in answer["results"]], inference.gamma, rtol=1e-5
        )
        assert [result["topic_key"] for result in answer["results"]] == [keys[k] for k in inference.topic_id]
    assert not any(tmp_path.rglob("*.safetensors")) and not any(tmp_path.rglob("*.sqlite"))
