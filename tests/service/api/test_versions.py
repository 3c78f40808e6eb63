import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

from lda_engine import loads
from tests.support.api import infer, problem, texts_on, upload


def test_retraining_keeps_labels_and_holds_back_a_version_that_loses_one(server):
    def route(model, text):
        result = infer(server, model, [text])["results"][0]
        return result["topic_id"], result["topic_key"], result["label"]

    server.train(texts_on("baking", "football", "space"), model="weekly", n_topics=3)
    topic_id, key, _ = route("weekly", "orbit moon")
    server.client.patch(f"/topics/{key}?model=weekly", json={"label": "Space"}).raise_for_status()

    job = server.train(texts_on("space", "baking", "football", seed=1), model="weekly", mode="refit")
    assert (job["version"], job["promoted"]) == (2, True)
    assert route("weekly", "orbit moon") == (topic_id, key, "Space")
    assert server.client.get("/models/weekly").json()["n_topics"] == 3

    job = server.train(texts_on("baking", "football", "law"), model="weekly", n_topics=3)
    assert (job["version"], job["promoted"]) == (3, False)
    assert any("Space" in warning["detail"] for warning in job["warnings"])
    assert route("weekly", "orbit moon") == (topic_id, key, "Space")
    _, new_key, new_label = route("weekly@3", "judge jury")
    assert new_label != "Space"
    changes = server.client.get("/models/weekly@3/changes").json()
    assert (changes["parent_version"], len(changes["kept"])) == (2, 2)
    assert [topic["topic_key"] for topic in changes["gone"] + changes["new"]] == [key, new_key]
    assert changes["rerouted"] > 0.25
    assert "many_rerouted" in [warning["code"] for warning in job["warnings"]]
    assert "many_rerouted" in [
        warning["code"] for warning in server.client.get("/models/weekly@3").json()["warnings"]
    ]

    assert server.client.put("/models/weekly/live", json={"version": 3}).json()["live_version"] == 3
    assert route("weekly", "judge jury")[1] == new_key
    server.client.put("/models/weekly/live", json={"version": 1}).raise_for_status()
    assert route("weekly", "orbit moon") == (topic_id, key, "Space")


def test_no_request_fails_or_mixes_versions_while_the_live_version_changes(server):
    upload(server, "switching", "baking", "law")
    upload(server, "switching", "baking", "law", "space")
    stop = threading.Event()

    def ask():
        seen = set()
        while not stop.is_set():
            answer = infer(server, "switching", ["oven", "orbit"])
            seen |= {(answer["version"], len(result["gamma"])) for result in answer["results"]}
        return seen

    with ThreadPoolExecutor(2) as pool:
        callers = [pool.submit(ask) for _ in range(2)]
        try:
            for version in [1, 2] * 10:
                server.client.put("/models/switching/live", json={"version": version}).raise_for_status()
                assert infer(server, "switching", [])["version"] == version
        finally:
            stop.set()
    assert set.union(*(caller.result() for caller in callers)) == {(1, 2), (2, 3)}


def test_the_live_version_is_not_deleted_by_accident(server):
    upload(server, "doomed", "baking", "law")
    assert upload(server, "doomed", "baking", "law", promote="never")["promoted"] is False
    problem(server.client.delete("/models/doomed@1"), 409, "version_is_live")
    problem(server.client.delete("/models/doomed"), 409, "force_required")
    assert server.client.delete("/models/doomed@2").status_code == 204
    problem(server.client.put("/models/doomed/live", json={"version": 2}), 404, "version_not_found")
    assert server.client.delete("/models/doomed?force=true").status_code == 204
    problem(server.client.get("/topics?model=doomed"), 404, "model_not_found")
    assert upload(server, "doomed", "baking", "law")["version"] == 3


def test_a_download_carries_labels_and_can_be_uploaded_again(server):
    upload(server, "original", "baking", "law")
    server.client.patch("/topics/1?model=original", json={"label": "Law"}).raise_for_status()
    response = server.client.get("/models/original/file")
    assert response.headers["content-disposition"] == 'attachment; filename="original-1.safetensors"'
    assert loads(response.content).label(1) == "Law"
    copied = server.client.post("/models/copy/versions", files={"file": response.content})
    assert copied.headers["location"] == "/models/copy@1"
    assert infer(server, "copy", ["jury"])["results"] == infer(server, "original", ["jury"])["results"]
    assert {"copy", "original"} <= {model["name"] for model in server.client.get("/models").json()["models"]}

    for content in (response.content[:-9], pickle.dumps({"beta": []}), b""):
        problem(server.client.post("/models/copy/versions", files={"file": content}), 422, "invalid_model")
