import json

import httpx
import pytest
from starlette.testclient import TestClient

from service.app import create_app
from service.settings import Settings
from tests.support.api import infer, problem, samples, texts_on, upload
from tests.support.server import Server, wait_until


def logged(server, request_id):
    lines = map(json.loads, server.log.splitlines())
    return [line for line in lines if line.get("request_id") == request_id]


def test_logs_are_json_with_a_request_id_and_no_document_text(server, themes):
    text = "goal xyzzyplugh"
    server.client.post("/infer", json={"model": themes, "documents": [{"tokens": text}]})
    server.client.get("/topics", params={"model": themes, "word": text})
    server.client.post("/infer/file", params={"model": themes}, files={"file": ("a.jsonl", text)})
    body = {"model": themes, "documents": [text]}
    response = server.client.post("/infer", json=body, headers={"X-Request-ID": "trace-1"})
    assert response.headers["x-request-id"] == "trace-1"
    [line] = wait_until(lambda: logged(server, "trace-1"))
    assert {
        "route": "/infer",
        "status": 200,
        "model": themes,
        "version": 1,
        "documents": 1,
    }.items() <= line.items()
    assert "xyzzyplugh" not in server.log
    assert server.client.get("/models", headers={"X-Request-ID": '"<b>'}).headers["x-request-id"].isalnum()


def test_an_unexpected_failure_is_a_problem_whose_cause_is_in_the_log(strict):
    scratch = strict.data_dir / "scratch"
    moved = scratch.rename(scratch.with_name("moved"))
    scratch.touch()
    try:
        response = strict.client.post("/corpora", files={"file": ("a.txt", b"a")})
    finally:
        scratch.unlink()
        moved.rename(scratch)
    assert str(scratch) not in problem(response, 500, "internal_error")
    assert logged(strict, response.json()["request_id"])[0]["exception"]["type"] == "FileExistsError"


def test_drift_of_live_traffic_stands_beside_the_training_corpus(server):
    server.train(texts_on("baking", "law", "law", "law"), model="drifting", n_topics=2)
    baking = infer(server, "drifting", ["oven flour zzz yyy"])["results"][0]["topic_key"]
    file = {"file": ("a.txt", "dough sugar\n" * 4)}
    server.client.post("/infer/file?model=drifting", files=file).raise_for_status()
    upload(server, "drifting", "space", "football", promote="never")
    infer(server, "drifting@2", ["trying a candidate"])

    def value(name, **labels):
        [sample] = samples(server, name, model="drifting", **labels)
        return sample.value

    assert value("lda_infer_documents_total", status="ok") == 5
    assert value("lda_infer_documents_total", status="no_known_words") == 1
    assert (value("lda_infer_tokens_total"), value("lda_infer_unknown_tokens_total")) == (12, 2)
    assert value("lda_training_unknown_word_rate") == 0
    assert value("lda_infer_topic_tokens_total", topic_key=baking) == pytest.approx(10, abs=0.1)
    assert value("lda_training_topic_share", topic_key=baking) == pytest.approx(0.25, abs=0.02)
    assert samples(server, "lda_jobs", status="succeeded")[0].value >= 1


def test_callers_cannot_add_label_values(server):
    server.client.get("/invented")
    server.client.get("/models/invented")
    server.client.request("PURGE", "/models")
    server.client.post("/infer", json={"model": "invented", "documents": []})
    metrics = server.client.get("/metrics").text
    assert 'route="/models/{ref}"' in metrics
    assert "invented" not in metrics
    assert "PURGE" not in metrics


def assert_series_go_with_the_model(server, name):
    assert f'model="{name}"' in server.client.get("/metrics").text
    server.client.delete(f"/models/{name}?force=true").raise_for_status()
    assert f'model="{name}"' not in server.client.get("/metrics").text


def test_a_deleted_models_series_go_and_a_new_one_of_its_name_starts_from_nothing(server):
    for _ in range(2):
        upload(server, "passing", "baking", "law")
        infer(server, "passing", ["oven"])
        assert [one.value for one in samples(server, "lda_infer_tokens_total", model="passing")] == [1]
        assert len(samples(server, "lda_training_topic_share", model="passing")) == 2
        assert_series_go_with_the_model(server, "passing")


def test_a_dead_worker_thread_fails_the_probes(tmp_path, monkeypatch):
    monkeypatch.setattr("service.app.configure_logging", lambda _: None)
    monkeypatch.setattr("service.jobs.worker.Worker._tidy", lambda _: None)
    with TestClient(create_app(Settings(data_dir=tmp_path))) as client:
        wait_until(lambda: client.get("/health/live").status_code != 200, seconds=10)
        for probe in ("live", "ready"):
            problem(client.get(f"/health/{probe}"), 503, "worker_died")


def test_metrics_add_up_over_workers(tmp_path):
    with Server(tmp_path, workers=2, env={"LDA_RUN_JOBS": "false"}) as server:
        upload(server, "default", "baking", "law")
        sent = 0
        with httpx.Client(trust_env=False, timeout=120, headers={"Connection": "close"}) as client:

            def both_workers_answered():
                nonlocal sent
                client.post(f"{server.url}/infer", json={"documents": ["oven"]}).raise_for_status()
                sent += 1
                return server.log.count("Loaded a model") == 2 and sent > 20

            wait_until(both_workers_answered, seconds=200)
        wait_until(lambda: [s.value for s in samples(server, "lda_infer_tokens_total")] == [sent])
        assert [s.value for s in samples(server, "lda_http_requests_total", route="/infer")] == [sent]
        assert [s.value for s in samples(server, "lda_training_topic_share")] == pytest.approx([0.5, 0.5])
        assert_series_go_with_the_model(server, "default")
