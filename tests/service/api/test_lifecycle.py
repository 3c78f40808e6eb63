import http.client
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil

from tests.durability.processes import descendants, is_dead
from tests.support.api import curl_offering_http2, helpers_of, infer, problem, texts_on
from tests.support.server import Server, wait_until


def test_sigterm_drains_and_everything_is_there_after_a_restart(tmp_path):
    texts = texts_on("baking", "law")
    endless = {"model": "endless", "documents": texts, "algorithm": "gibbs", "max_iter": 1_000_000, "tol": 0}
    body = json.dumps({"documents": texts * 30}).encode()
    with Server(tmp_path) as server, ThreadPoolExecutor(1) as pool:
        server.train(texts, n_topics=2)
        server.client.patch("/topics/0", json={"label": "Kept"}).raise_for_status()
        before = infer(server, "default", texts * 30)
        waiting = pool.submit(server.client.post, "/train?wait=200", json=endless)
        wait_until(lambda: server.client.get("/jobs?status=running").json()["jobs"])

        with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as half_sent:
            headers = {"Content-Length": len(body), "Content-Type": "application/json"}
            half_sent.request("POST", "/infer", body[:100], headers)
            server.client.get("/health/live")
            children = psutil.Process(server.process.pid).children()
            server.process.terminate()
            assert waiting.result().status_code == 202
            wait_until(lambda: "Waiting for connections to close" in server.log)
            half_sent.send(body[100:])
            assert json.load(half_sent.getresponse()) == before
        server.process.wait(60)
        wait_until(lambda: all(map(is_dead, children)))
    assert {json.loads(line)["level"] for line in server.log.splitlines()} == {"info"}

    factory = ["--factory", "service.app:create_app", "--port", str(server.port)]
    server.command = [sys.executable, "-m", "uvicorn", *factory, "--http=service.api.connection:Connection"]
    server.env["LDA_RUN_JOBS"] = "false"
    with server:
        assert infer(server, "default", texts * 30) == before
        assert json.loads(curl_offering_http2(f"{server.url}/infer", body)) == before
        assert server.client.get(waiting.result().headers["location"]).json()["status"] == "queued"


def test_after_sigterm_it_answers_for_the_drain_but_is_not_ready(tmp_path):
    with Server(tmp_path, env={"LDA_RUN_JOBS": "false", "LDA_DRAIN_SECONDS": "6"}) as server:
        # The helper that proved the server ready takes a moment to end.
        wait_until(lambda: len(descendants(server.process)) == 1, seconds=2)
        assert not helpers_of(server), "an idle server pays for a helper"
        family = descendants(server.process)
        # As a service manager does, to every process.
        for process in (*family, server.process):
            process.terminate()
        wait_until(lambda: "Shutting down" in server.log)
        time.sleep(0.5)
        ready = server.client.get("/health/ready")
        problem(ready, 503, "shutting_down")
        assert ready.headers["connection"] == "close"
        assert (
            server.client.post("/corpora", files={"file": ("a.txt", "one\ntwo")}).json()["n_documents"] == 2
        )
        assert not any(map(is_dead, family))
        server.process.wait(60)
        wait_until(lambda: all(map(is_dead, family)))
