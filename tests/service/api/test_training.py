import gzip

import pytest

from tests.support.api import infer, problem, texts_on


def test_job_reports_its_history_and_the_model_its_options(server):
    # Past the size that the serving process parses itself.
    documents = texts_on("baking", "law") * 30
    job = server.train(documents, model="reported", n_topics=2, holdout=0.1, text={"min_df": 2})
    assert (job["version"], job["promoted"], job["error"]) == (1, True, None)
    assert job["history"]
    assert server.client.get("/jobs?model=reported").json() == {"total": 1, "jobs": [job]}
    assert server.client.get("/jobs?model=reported&offset=1").json() == {"total": 1, "jobs": []}
    assert server.client.post(f"/jobs/{job['id']}/cancel").status_code == 409

    model = server.client.get("/models/reported").json()
    assert (model["live"], model["parent_version"], model["job_id"]) == (True, None, job["id"])
    assert (model["options"]["n_topics"], model["options"]["algorithm"], len(model["alpha"])) == (2, "vem", 2)
    assert 9 < model["quality"]["perplexity"] < 12
    changes = server.client.get("/models/reported/changes").json()
    assert (changes["kept"], changes["rerouted"]) == ([], None)


def test_a_failed_job_is_a_200_that_says_why(server):
    response = server.client.post("/train?wait=200", json={"model": "wordless", "documents": ["the", "of a"]})
    assert response.status_code == 200
    assert (response.json()["status"], response.json()["error"]["code"]) == ("failed", "empty_vocabulary")


def test_accepting_repeating_and_cancelling(strict):
    body, key = {"model": "queued", "documents": ["a b"]}, {"Idempotency-Key": "order-17"}
    response = strict.client.post("/train?wait=0.2", json=body, headers=key)
    job = response.json()
    assert (response.status_code, job["status"]) == (202, "queued")
    assert response.headers["location"] == f"/jobs/{job['id']}"
    assert strict.client.post("/train", json=body, headers=key).json()["id"] == job["id"]
    problem(strict.client.post("/train", json=body | {"seed": 1}, headers=key), 422, "idempotency_key_reused")

    second = strict.client.post("/train", json=body).json()
    full = strict.client.post("/train", json=body)
    assert "LDA_MAX_QUEUED_JOBS" in problem(full, 429, "queue_full")
    assert int(full.headers["retry-after"]) > 0
    for queued in (job, second):
        assert strict.client.post(f"/jobs/{queued['id']}/cancel").json()["status"] == "cancelled"


@pytest.mark.parametrize(
    ("name", "content", "columns", "row", "texts"),
    [
        ("a.txt", "Late fee\n" * 9, [], ["Late fee"], []),
        ("a.csv", "id;body\n" + "007;Late fee\n" * 9, ["id", "body"], ["007", "Late fee"], ["body"]),
        ("unclear.csv", "body,comment\n" + "Late,Fee\n" * 9, ["body", "comment"], ["Late", "Fee"], []),
        ("a.jsonl", '{"n": 1, "text": "Fee \\ud83d"}\n' * 9, ["n", "text"], ["1", "Fee \ufffd"], ["text"]),
    ],
    ids=["text", "csv", "unclear", "jsonl"],
)
def test_a_preview_gives_the_first_rows(server, name, content, columns, row, texts):
    found = server.client.post("/corpora/preview", files={"file": (name, content.encode())}).json()
    assert (found["columns"], found["rows"], found["text_columns"]) == (columns, [row] * 5, texts)


def test_upload_a_corpus_train_on_it_and_delete_it(server):
    rows = "\n".join(f"{number},{text}" for number, text in enumerate(texts_on("space", "law")))
    file = {"file": ("Büro.csv.gz", gzip.compress(f"id,text\n{rows}".encode()))}
    response = server.client.post("/corpora", files=file)
    corpus = response.json()
    assert (response.status_code, corpus["n_documents"], corpus["filename"]) == (201, 80, "Büro.csv.gz")
    assert corpus in server.client.get("/corpora").json()["corpora"]

    server.train(None, corpus_id=corpus["id"], model="from-corpus", n_topics=2)
    results = infer(server, "from-corpus", ["orbit moon", "jury trial"])["results"]
    assert {result["topic_id"] for result in results} == {0, 1}

    assert server.client.delete(f"/corpora/{corpus['id']}").status_code == 204
    problem(server.client.post("/train", json={"corpus_id": corpus["id"]}), 404, "corpus_not_found")


def test_a_job_with_no_options_continues_from_the_version_that_is_live_when_it_runs(server):
    body = {"model": "in-turn", "documents": texts_on("baking", "law", "space")}
    first = {"n_topics": 3, "text": {"stop_words": ["oven"]}, "keep_documents": True}
    for options in (first, {}):
        server.client.post("/train", json=body | options).raise_for_status()
    problem(server.client.post("/train", json=body | {"n_topics": 99_999}), 422, "limit_exceeded")
    server.train(**body, keep_documents=False)

    versions = [server.client.get(f"/models/in-turn@{version}").json() for version in (1, 2, 3)]
    assert [(one["options"]["mode"], one["n_topics"], one["documents_kept"]) for one in versions] == [
        ("fresh", 3, True),
        ("refit", 3, True),
        ("refit", 3, False),
    ]
    assert versions[2]["options"]["text"]["stop_words"] == ["oven"]
