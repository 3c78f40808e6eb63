import http.client
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil

from tests.durability.processes import is_dead
from tests.support.api import curl_offering_http2, helpers_of, infer, texts_on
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
    server.command = [sys.executable, "-m", "uvicorn", *factory]
    server.env["LDA_RUN_JOBS"] = "false"
    with server:
        assert infer(server, "default", texts * 30) == before
        assert json.loads(curl_offering_http2(f"{server.url}/infer", body)) == before
        assert server.client.get(waiting.result().headers["location"]).json()["status"] == "queued"


def test_a_signal_to_every_process_spares_a_helper_that_is_starting(tmp_path):
    with Server(tmp_path, env={"LDA_RUN_JOBS": "false"}) as server, ThreadPoolExecutor(1) as pool:
        [first] = helpers_of(server)
        first.kill()
        wait_until(lambda: is_dead(first))
        answer = pool.submit(server.client.post, "/corpora", files={"file": ("a.txt", "one\ntwo\n")})
        [starting] = wait_until(lambda: helpers_of(server))
        starting.terminate()
        server.process.terminate()
        assert answer.result().json()["n_documents"] == 2
        server.process.wait(60)
        assert is_dead(starting)
