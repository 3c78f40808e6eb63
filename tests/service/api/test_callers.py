"""Callers that stall, hang up, crowd in, or offer HTTP/2."""

import gzip
import http.client
import json
import re
import select
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest

from service.settings import Settings
from tests.durability.processes import is_dead, warm_process_of
from tests.support.api import curl_offering_http2, helpers_of, infer, problem, upload
from tests.support.server import Server, wait_until

FILE = {"file": ("a.txt", "goal\noven\n")}
FORM = "multipart/form-data; boundary=x"
JSON = "application/json"
PROBE = b"GET /health/live HTTP/1.1\r\nHost: lda\r\n\r\n"


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    env = {
        "LDA_CLIENT_TIMEOUT_SECONDS": "2",
        "LDA_KEEP_ALIVE_SECONDS": "6",
        "LDA_RUN_JOBS": "false",
        "LDA_MAX_CONCURRENT_INFERENCES": "1",
    }
    with Server(tmp_path_factory.mktemp("impatient"), env=env) as running:
        upload(running, "default", "baking", "football")
        yield running


def head(path, length, media_type="application/json", *more):
    lines = f"POST {path} HTTP/1.1", "Host: lda", f"Content-Type: {media_type}", f"Content-Length: {length}"
    return "\r\n".join([*lines, *more, "", ""]).encode()


def all_that_comes(connection):
    return b"".join(iter(lambda: connection.recv(2**16), b""))


def statuses(answers):
    return [int(status) for status in re.findall(rb"HTTP/1.1 (\d+) ", answers)]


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


def test_an_idle_connection_lasts_as_long_as_it_is_set_to(impatient):
    with having_sent(impatient, PROBE) as idle, having_sent(impatient, PROBE) as after_a_blank_line:
        assert answer_on(idle)[0] == answer_on(after_a_blank_line)[0] == 200
        after_a_blank_line.sendall(b"\r\n")
        time.sleep(3)
        assert is_held(impatient, idle) and is_held(impatient, after_a_blank_line)
        wait_until(lambda: not is_held(impatient, idle) and not is_held(impatient, after_a_blank_line))
    assert Settings().keep_alive_seconds > 600


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (b"X-Note: %b\r\n" % (b"a" * 16_000) * 99 + b"\r\n", 200),
        (b"X-Note: a\r\n" * 100 + b"\r\n", 400),
        (b"Cookie: " + b"a" * 4_000_000, 400),
    ],
    ids=["the most", "too many", "endless"],
)
def test_the_limit_on_headers(server, headers, status):
    with having_sent(server, PROBE.removesuffix(b"\r\n") + headers) as connection:
        assert statuses(connection.recv(13)) == [status]


def test_an_early_refusal_reaches_a_client_that_is_still_sending(server):
    body = b"a" * 11_000_000
    with having_sent(
        server, head("/infer/file?model=absent", len(body), FORM, "Connection: close")
    ) as sending:
        select.select([sending], [], [], 60)
        sending.sendall(body)
        status, answer = answer_on(sending)
    assert (status, answer["code"]) == (404, "model_not_found")


def test_an_http_1_0_client_is_told_that_the_connection_ends(server):
    with having_sent(server, b"GET /health/live HTTP/1.0\r\nConnection: keep-alive\r\n\r\n") as connection:
        assert b"connection: close\r\n" in all_that_comes(connection)


@pytest.mark.parametrize("n_documents", [1, 5000])
def test_a_client_that_has_stopped_sending_gets_its_answers(server, themes, n_documents):
    body = json.dumps({"model": themes, "documents": ["goal"] * n_documents}).encode()
    with having_sent(server, (head("/infer", len(body)) + body + b"\r\n") * 3) as connection:
        connection.shutdown(socket.SHUT_WR)
        answers = all_that_comes(connection)
    assert answers.startswith(b"HTTP/1.1 200")
    assert (statuses(answers), answers.count(b'"topic_id":1')) == ([200] * 3, 3 * n_documents)


def test_a_refused_expectation_ends_the_connection_and_a_met_one_does_not(server, themes):
    body = json.dumps({"model": themes, "documents": ["goal"]}).encode()
    with having_sent(server, head("/infer", len(body), JSON, "Expect: 100-continue")) as connection:
        assert statuses(connection.recv(100)) == [100]
        connection.sendall(body)
        assert answer_on(connection)[0] == 200
        connection.sendall(head("/nowhere", len(body), JSON, "Expect: 100-continue"))
        refusal = all_that_comes(connection)
    assert statuses(refusal) == [404] and b"connection: close\r\n" in refusal


def test_an_offer_of_http2_is_passed_over(server, themes):
    body = json.dumps({"model": themes, "documents": ["goal"]}).encode()
    offer = head("/infer", len(body), JSON, "Connection: Upgrade", "Upgrade: h2c")
    with having_sent(server, (offer + body) * 2 + offer.replace(b"Upgrade\r", b"Upgrade, close\r")) as client:
        client.sendall(body)
        assert statuses(all_that_comes(client)) == [200] * 3


@pytest.mark.parametrize("path", ["/corpora", "/infer/file"])
def test_uploads_count_against_the_bound_until_their_caller_hangs_up(impatient, path):
    def is_reading(helper):
        return any("scratch" in file.path for file in helper.open_files())

    minutes_of_work = {"file": ("many.txt.gz", gzip.compress(b"a\n" * 2**20) * 100)}
    request = httpx.Request("POST", path, files=minutes_of_work)
    body, warm = request.read(), warm_process_of(impatient.process.pid)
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
    assert impatient.client.post("/corpora/preview", files=FILE).status_code == 200
    # The next helper is a fork of the same warm process, and so had nothing to load.
    assert {helper.parent() for helper in helpers_of(impatient)} == {warm}


@pytest.mark.integration
def test_java_and_curl_may_offer_http2(server, themes):
    request = {"model": themes, "documents": ["goal " * 100] * 1000}
    body, url = json.dumps(request).encode(), f"{server.url}/infer"
    java = subprocess.check_output(["java", Path(__file__).with_name("Caller.java"), url], input=body)
    answers = [*java.splitlines(), curl_offering_http2(url, body)]
    assert [json.loads(answer) for answer in answers] == [infer(server, **request)] * 3
    assert "upgrade request" not in server.log
