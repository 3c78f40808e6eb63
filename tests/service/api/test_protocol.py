"""The Open Inference Protocol gives /infer's answers."""

import json
import struct
import sys
from pathlib import Path

import httpx
import numpy as np
import pytest

from tests.packaging.installed import clean_environment, find_uv, run
from tests.support.api import infer, samples, upload

TEXTS = ["flour and dough", "zzz", "", "Ein Tor für den striker, a goal, 球", "orbit flour"]
MANY = [f"{text} {'x' * 400}" for text in TEXTS] * 300  # a body that is spooled, and two batches
JSON_LENGTH = "Inference-Header-Content-Length"


@pytest.fixture(scope="module")
def model(server):
    upload(server, "tensors", "baking", "football", "space")
    naming = {"label": "Bäckerei", "category": "food"}
    server.client.patch("/topics/0?model=tensors", json=naming).raise_for_status()
    return "tensors"


def expected(server, model, texts, **options):
    results = infer(server, model, texts, **options)["results"]
    empty = {"topic_id": -1, "probability": 0, "confidence": 0, "gamma": None}
    empty |= dict.fromkeys(["topic_key", "label", "category", "status"], "")
    return {
        name: [none if row.get(name) is None else row[name] for row in results]
        for name, none in empty.items()
    }


def question(data, shape=None, **more):
    shape = shape or [len(data)]
    return {"inputs": [{"name": "text", "datatype": "BYTES", "shape": shape, "data": data}], **more}


def packed(*elements):
    return b"".join(struct.pack("<I", len(one)) + one for one in elements)


def in_binary(data, n_texts, json_length=None, **more):
    body = question(None, [n_texts], **more)
    body["inputs"][0]["parameters"] = {"binary_data_size": len(data)}
    head = json.dumps(body).encode()
    return {"content": head + data, "headers": {JSON_LENGTH: json_length or str(len(head))}}


@pytest.mark.parametrize("texts", [TEXTS, MANY, []], ids=len)
def test_json_tensors(server, model, texts):
    body = question([[text] for text in texts], [len(texts), 1], id="q", parameters={"min_confidence": 0.99})
    answer = server.client.post(f"/v2/models/{model}/versions/1/infer", json=body).raise_for_status().json()
    outputs = {one["name"]: np.reshape(one["data"], one["shape"]).tolist() for one in answer.pop("outputs")}
    assert outputs == expected(server, model, texts, min_confidence=0.99)
    assert answer == {"model_name": model, "model_version": "1", "id": "q"}


@pytest.mark.parametrize("texts", [TEXTS, MANY], ids=len)
def test_each_output_comes_in_the_form_asked_for(server, model, texts):
    outputs = [{"name": "label"}, {"name": "status", "parameters": {"binary_data": False}}, {"name": "gamma"}]
    data, parameters = packed(*map(str.encode, texts)), {"binary_data_output": True}
    request = in_binary(data, len(texts), outputs=outputs, parameters=parameters)
    response = server.client.post(f"/v2/models/{model}/infer", **request).raise_for_status()

    want, end = expected(server, model, texts), int(response.headers[JSON_LENGTH])
    labels, gammas = packed(*map(str.encode, want["label"])), np.array(want["gamma"], "<f8").tobytes()
    label, status, gamma = json.loads(response.content[:end])["outputs"]
    assert [one["parameters"]["binary_data_size"] for one in (label, gamma)] == [len(labels), len(gammas)]
    assert (status["data"], response.content[end:]) == (want["status"], labels + gammas)
    assert response.headers["content-type"] == "application/octet-stream"


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        ({"json": {"documents": ["a"]}}, "`inputs`: Field required"),
        ({"json": {"inputs": [{"name": "x", "datatype": "FP32", "shape": [1]}]}}, "should be 'text'"),
        ({"json": question(["a"], [2])}, "its `shape` says 2"),
        ({"json": question(["a", "b"], [1, 2])}, "[n] or [n, 1]"),
        ({"json": question([1])}, "valid string"),
        ({"json": question(["a"], outputs=[{"name": "topic"}])}, "no output 'topic'"),
        ({"json": question(["a"], parameters={"min_confidense": 1})}, "min_confidense` is not a known"),
        ({"json": question(["a"], parameters={"min_confidence": 2})}, "less than or equal to 1"),
        ({"json": question(["a"] * 501)}, "LDA_MAX_DOCUMENTS_PER_REQUEST"),
        ({"json": question(["a" * 2001])}, "LDA_MAX_DOCUMENT_LENGTH"),
        (in_binary(packed(b"a" * 300_000), 1), "LDA_MAX_DOCUMENT_LENGTH"),
        (in_binary(packed(b"a" * 2**20), 1), "LDA_MAX_BODY_BYTES"),
        (in_binary(packed(b"a", b"\xff"), 2), "text[1] is not UTF-8"),
        (in_binary(packed(b"abc")[:-1], 1), "is not the 1 elements"),
        (in_binary(packed(b"a", b"b"), 1), "is not the 1 elements"),
        (in_binary(packed(b"a"), 2), "is not the 2 elements"),
        (in_binary(packed(b"a"), 1, "9999"), "must be a length"),
        (in_binary(packed(b"a"), 1, "-1"), "must be a length"),
        (in_binary(packed(b"a"), 1, "5"), "not valid JSON"),
    ],
)
def test_a_refusal_names_its_cause_in_the_protocols_own_form(strict, sent, cause):
    response = strict.client.post("/v2/models/default/infer", **sent)
    assert response.status_code in (413, 422)
    assert response.headers["content-type"] == "application/json"
    assert cause in response.json()["error"]


def test_keys_and_metrics_are_those_of_infer(strict):
    def counted():
        return sum(sample.value for sample in samples(strict, "lda_infer_documents_total", model="default"))

    before, key = counted(), {"Authorization": "Bearer read-secret"}
    with httpx.Client(base_url=strict.url, trust_env=False) as client:
        assert client.get("/v2/health/live").json() == {"live": True}
        assert client.get("/v2/health/ready").json() == {"live": True, "ready": True}
        paths = ["/v2", "/v2/models/default", "/v2/models/default/versions/1/ready"]
        for request in [*(("GET", path) for path in paths), ("POST", "/v2/models/default/infer")]:
            assert client.request(*request, json=question(TEXTS)).status_code == 401
            assert client.request(*request, json=question(TEXTS), headers=key).status_code == 200
    assert counted() == before + len(TEXTS)
    assert samples(strict, "lda_http_requests_total", route="/v2/models/{name}/infer", status="200")


@pytest.mark.integration
def test_tritons_and_kserves_clients_get_the_same_answers(server, model, tmp_path):
    script, uv = Path(__file__).with_name("protocol_clients.py"), find_uv()
    run([uv, "venv", "--python", sys.executable, tmp_path / "clients"])
    run([uv, "pip", "sync", "--python", tmp_path / "clients", script.with_suffix(".txt")], cwd=tmp_path)
    cases = [(TEXTS, {}), (TEXTS, {"min_confidence": 0.99}), (MANY, {})]
    printed = run(
        [tmp_path / "clients/bin/python", script],
        input=json.dumps([(server.url, model, *case) for case in cases]),
        env=clean_environment() | {"no_proxy": "127.0.0.1"},
    )
    for (texts, options), clients in zip(cases, json.loads(printed), strict=True):
        for found in clients:
            assert found["outputs"] == expected(server, model, texts, **options)
            assert (found["ready"], found["absent_is_ready"]) == ([True] * 3, False)
            assert found["error"].startswith("There is no model named 'absent'")
