"""Callers that stall, hang up, crowd in, or offer HTTP/2."""

import gzip
import http.client
import json
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest

from tests.durability.processes import is_dead
from tests.support.api import curl_offering_http2, helpers_of, infer, problem, upload
from tests.support.server import Server, wait_until

FILE = {"file": ("a.txt", "goal\noven\n")}
FORM = "multipart/form-data; boundary=x"


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    env = {"LDA_CLIENT_TIMEOUT_SECONDS": "2", "LDA_RUN_JOBS": "false", "LDA_MAX_CONCURRENT_INFERENCES": "1"}
    with Server(tmp_path_factory.mktemp("impatient"), env=env) as running:
        upload(running, "default", "baking", "football")
        yield running


def head(path, length, media_type="application/json"):
    lines = f"POST {path} HTTP/1.1", "Host: lda", f"Content-Type: {media_type}", f"Content-Length: {length}"
    return "\r\n".join([*lines, "", ""]).encode()


@contextmanager
def having_sent(server, data):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(data)
        yield connection


def answer_on(connection):
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.load(response)


def is_held(server, connection):
    port = connection.getsockname()[1]
    return any(
        held.raddr and held.raddr.port == port
        for held in psutil.Process(server.process.pid).net_connections()
    )


def scratch_of(server):
    return list((server.data_dir / "scratch").iterdir())


def test_with_200_stalled_connections_inference_and_uploads_go_on(server, themes):
    stalls = [
        b"",
        b"POST /infer HTTP/1.1\r\nHo",
        head("/infer", 1000) + b'{"docu',
        head(f"/infer/file?model={themes}", 10**6, FORM) + b"--x\r\n",
        head("/corpora", 10**6, FORM) + b"--x\r\n",
    ]
    with ExitStack() as stack:
        for data in stalls * 40:
            stack.enter_context(having_sent(server, data))
        wait_until(lambda: len(scratch_of(server)) >= 80)
        assert infer(server, themes, ["goal"])["results"][0]["topic_id"] == 1
        assert len(infer(server, themes, ["goal " * 100] * 1000)["results"]) == 1000
        assert server.client.post("/corpora", files=FILE).json()["n_documents"] == 2
    wait_until(lambda: not scratch_of(server))


def test_whoever_stalls_is_dropped_and_whoever_is_only_slow_is_not(impatient):
    small = b'{"documents": ["goal"]}'
    # Its answer is more than the system's buffers take.
    large = json.dumps({"documents": [{"id": "x" * 10_000, "text": ""}] * 2000}).encode()
    with ExitStack() as stack:
        unread, silent, in_headers, refused, *in_bodies, slow = (
            stack.enter_context(having_sent(impatient, data))
            for data in (
                head("/infer", len(large)) + large,
                b"",
                b"GET /health/live HTTP/1.1\r\nHost: lda\r\n\r\nGET /hea",
                head("/nowhere", 1000) + b"{",
                head("/infer", 1000) + b"{",
                head("/train", 1000),
                head("/models/default/live", 1000).replace(b"POST", b"PUT"),
                head("/infer", len(small)),
            )
        )
        assert answer_on(in_headers)[0] == 200
        assert answer_on(refused)[0] == 404
        for byte in small:
            time.sleep(0.12)
            slow.sendall(bytes([byte]))
            for dribbling in (in_headers, refused):
                with suppress(ConnectionError):
                    dribbling.sendall(b"a")
        assert answer_on(slow)[0] == 200
        for connection in in_bodies:
            status, body = answer_on(connection)
            assert (status, body["code"]) == (408, "request_timeout")
            assert "LDA_CLIENT_TIMEOUT_SECONDS" in body["detail"]
        for connection in (unread, silent, in_headers, refused, *in_bodies):
            wait_until(lambda connection=connection: not is_held(impatient, connection))
        assert unread.recv(12) == b"HTTP/1.1 200"
        assert is_held(impatient, slow)
    with having_sent(impatient, head("/corpora", 1000, FORM)) as connection:
        assert answer_on(connection)[0] == 408
    assert not scratch_of(impatient)


def test_endless_headers_are_refused(server):
    with having_sent(server, b"GET / HTTP/1.1\r\nHost: lda\r\nCookie: " + b"a" * 20_000) as connection:
        assert connection.recv(12) == b"HTTP/1.1 400"


@pytest.mark.parametrize("path", ["/corpora", "/infer/file"])
def test_uploads_count_against_the_bound_until_their_caller_hangs_up(impatient, path):
    def is_reading(helper):
        return any("scratch" in file.path for file in helper.open_files())

    minutes_of_work = {"file": ("many.txt.gz", gzip.compress(b"a\n" * 2**20) * 100)}
    request = httpx.Request("POST", path, files=minutes_of_work)
    body = request.read()
    with having_sent(impatient, head(path, len(body), request.headers["content-type"]) + body):
        [helper] = wait_until(lambda: list(filter(is_reading, helpers_of(impatient))))
        for refused in (
            impatient.client.post("/corpora", files=FILE),
            impatient.client.post("/corpora/preview", files=FILE),
            impatient.client.post("/models/other/versions", files=FILE),
            impatient.client.post("/infer", json={"documents": ["goal"] * 5000}),
            impatient.client.post("/train", json={"documents": ["goal " * 100] * 1000}),
        ):
            assert "LDA_MAX_CONCURRENT_INFERENCES" in problem(refused, 503, "overloaded")
            assert refused.headers["retry-after"] == "1"
        assert infer(impatient, "default", ["goal"])["results"][0]["topic_id"] == 1
    wait_until(lambda: is_dead(helper) and not scratch_of(impatient), seconds=20)
    assert impatient.client.get("/corpora").json()["total"] == 0
    wait_until(lambda: helpers_of(impatient))  # Another gets ready before it is asked for.
    assert impatient.client.post("/corpora/preview", files=FILE).status_code == 200


@pytest.mark.integration
def test_java_and_curl_may_offer_http2(server, themes):
    request = {"model": themes, "documents": ["goal " * 100] * 1000}
    body, url = json.dumps(request).encode(), f"{server.url}/infer"
    java = subprocess.check_output(["java", Path(__file__).with_name("Caller.java"), url], input=body)
    answers = [*java.splitlines(), curl_offering_http2(url, body)]
    assert [json.loads(answer) for answer in answers] == [infer(server, **request)] * 3
    assert "upgrade request" not in server.log
