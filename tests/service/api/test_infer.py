import csv
import http.client
import io
import json
from contextlib import ExitStack, closing

import psutil
import pytest

from service.api.answers import InferResponse
from tests.durability.processes import is_dead
from tests.support.api import helpers_of, infer, model_of, problem, texts_on, upload
from tests.support.server import wait_until

JSON = {"Content-Type": "application/json"}


def score(server, model, content, *, name="tickets.csv", data=None, **params):
    return server.client.post(
        "/infer/file", params={"model": model, **params}, files={"file": (name, content)}, data=data
    )


def test_one_result_for_each_document_in_every_form(server, themes):
    documents = [
        "The Oven and the dough, said Jo",
        {"id": "b", "text": "zzz"},
        ["goal", "striker"],
        {"id": 7, "counts": {"orbit": 3}},
        "",
    ]
    answer = infer(server, themes, documents)
    results = answer["results"]
    assert (answer["model"], answer["version"]) == (themes, 1)
    assert [result["topic_id"] for result in results] == [0, None, 1, 2, None]
    assert [result["id"] for result in results] == [None, "b", None, "7", None]
    assert results[1] == {
        "id": "b",
        **dict.fromkeys(["topic_id", "topic_key", "label", "probability"]),
        "gamma": pytest.approx([0.1] * 3),
        "n_tokens": 1,
        "n_known": 0,
        "status": "no_known_words",
        "confidence": 0,
    }
    assert (results[3]["label"], results[3]["status"]) == ("orbit, rocket, planet", "ok")
    assert [sum(result["gamma"]) for result in results] == pytest.approx([2.3, 0.3, 2.3, 3.3, 0.3], rel=1e-5)
    assert infer(server, themes, [])["results"] == []


def test_extras_are_what_the_schema_says(server, themes):
    answer = infer(server, themes, ["goal oven goal", "zzz"], top_k=2, include=["theta", "explain"])
    assert InferResponse.model_validate(answer).model_dump(mode="json", exclude_unset=True) == answer
    known, unknown = answer["results"]
    keys = model_of("baking", "football", "space").topic_keys
    assert known["top_topics"] == [
        {"topic_id": k, "topic_key": keys[k], "probability": known["theta"][k]} for k in (1, 0)
    ]
    assert [(span["start"], span["topic_id"]) for span in known["explain"]["spans"]] == [
        (0, 1),
        (5, 0),
        (10, 1),
    ]
    assert unknown["top_topics"] == []


@pytest.mark.parametrize("copies", [1, 10, 1200], ids=["here", "helper", "spooled"])
def test_answers_are_the_same_whatever_the_size_of_the_request(server, themes, copies):
    texts = texts_on("baking", "space")[:: 1 if copies < 100 else 2]
    alone = [infer(server, themes, [text], top_k=1)["results"][0] for text in texts]
    assert [result["gamma"] for result in alone] == model_of("baking", "football", "space").infer(
        texts
    ).gamma.tolist()
    assert infer(server, themes, texts * copies, top_k=1)["results"] == alone * copies


def test_requests_that_arrive_together_get_their_own_answers(server, themes):
    upload(server, "together", "space", "law")
    requests = [
        {"model": model, "documents": documents, **options}
        for model in (themes, "together")
        for documents in (["goal"], [], ["orbit oven", {"id": 1, "tokens": ["jury"]}], ["moon", None])
        for options in ({}, {"top_k": 1}, {"include": ["theta"]}, {"min_confidence": 1})
    ]
    alone = [server.client.post("/infer", json=request).json() for request in requests]
    process = psutil.Process(server.process.pid)
    with ExitStack() as stack:
        connections = [
            stack.enter_context(closing(http.client.HTTPConnection("127.0.0.1", server.port)))
            for _ in requests
        ]
        for connection in connections:  # Each is accepted before the pause.
            connection.request("GET", "/health/live")
            connection.getresponse().read()
        process.suspend()
        try:
            for connection, request in zip(connections, requests, strict=True):
                connection.request("POST", "/infer", json.dumps(request), JSON)
        finally:
            process.resume()
        together = [json.load(connection.getresponse()) for connection in connections]
    for answer in alone + together:
        answer.pop("request_id", None)
    assert together == alone
    assert sum("results" in answer for answer in together) == 24


def test_large_requests_follow_labels_and_versions(server):
    documents = ["goal " * 100] * 1000
    upload(server, "following", "football", "law")
    assert infer(server, "following", documents)["results"][0]["label"] == "goal, striker, penalty"
    server.client.patch("/topics/0?model=following", json={"label": "Sport"}).raise_for_status()
    assert infer(server, "following", documents)["results"][-1]["label"] == "Sport"
    upload(server, "following", "baking", "law", promote="always")
    answer = infer(server, "following", documents)
    assert (answer["version"], answer["results"][0]["status"]) == (2, "no_known_words")


@pytest.mark.parametrize(
    "body",
    [
        '{"model": "themes@1", "documents": %s}',
        '{"documents": %s, "model" : "themes"}',
        '{"documents": %s, "mod\\u0065l": "themes"}',
        '{"model": "decoy", "documents": %s, "model": "themes"}',
        '{"model": "absent", "documents": %s, "model": "themes"}',
    ],
    ids=["first", "last", "escaped", "after-another", "after-an-absent-one"],
)
def test_a_large_body_gets_the_model_that_it_names_however_that_is_written(server, themes, body):
    upload(server, "decoy", "space", "law")
    documents = json.dumps(['{"model": "decoy"} ' + "goal " * 100] * 1000)
    answer = server.client.post("/infer", content=body % documents, headers=JSON).json()
    assert (answer["model"], answer["results"][-1]["label"]) == (themes, "goal, striker, penalty")


def test_a_large_body_is_judged_before_its_model_is_missed(server):
    body = json.dumps({"model": "never-trained", "documents": ["goal " * 100] * 1000})
    problem(server.client.post("/infer", content=body, headers=JSON), 404, "model_not_found")
    problem(server.client.post("/infer", content=body[:-1], headers=JSON), 422, "invalid_json")


def test_a_long_text_is_explained_as_a_short_one_is(server, themes):
    [result] = infer(server, themes, ["goal " * 2000], include=["explain"])["results"]
    assert result["explain"]["spans"] == [
        {"start": 5 * n, "end": 5 * n + 4, "topic_id": 1} for n in range(2000)
    ]
    request = {"model": themes, "documents": ["goal " * 200_001], "include": ["explain"]}
    detail = problem(server.client.post("/infer", json=request), 422, "limit_exceeded")
    assert "LDA_MAX_EXPLAINED_LENGTH" in detail


def test_a_bad_document_is_named_by_its_place(server, themes):
    for n_good in (1, 70_000):
        response = server.client.post(
            "/infer", json={"model": themes, "documents": ["goal"] * n_good + [None]}
        )
        assert f"documents[{n_good}]" in problem(response, 422, "invalid_document")


def test_without_a_model_it_says_how_to_train_one(server):
    response = server.client.post("/infer", json={"model": "never-trained", "documents": ["a"]})
    assert "Train one with POST /train" in problem(response, 404, "model_not_found")


def test_file_is_scored_as_csv_or_json_lines(server, themes):
    content = "Ref;Note;Body\r\n007;x;=goal penalty\r\n008;x;\r\n009;x;orbit\r\n".encode("utf-16")
    response = score(server, themes, content, text_column="body", id_column="ref", include="text")
    assert response.headers["x-model"] == "themes@1"
    assert int(response.headers["content-length"]) == len(response.content)
    rows = list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))
    assert [(row["id"], row["topic_id"]) for row in rows] == [("007", "1"), ("008", ""), ("009", "2")]
    assert rows[0]["text"] == "'=goal penalty"

    form = {"text_column": "body", "id_column": "ref"}
    response = score(server, themes, content, data=form, format="jsonl", include="gamma,text")
    last = json.loads(response.text.splitlines()[-1])
    assert (last["id"], last["text"], len(last["gamma"])) == ("009", "orbit", 3)


def test_a_failure_late_in_a_file_is_an_error_and_not_a_short_result(server, themes):
    content = '{"text": "goal"}\n' * 30_000 + '{"text": "cut sho'
    assert "Line 30001 " in problem(score(server, themes, content, name="big.jsonl"), 422, "unreadable_file")


def test_a_helper_that_is_killed_is_replaced(server, themes):
    score(server, themes, "goal", name="a.txt").raise_for_status()
    helpers = helpers_of(server)
    assert any(helper.nice() == min(19, helper.parent().nice() + 10) for helper in helpers)
    for helper in helpers:
        helper.kill()
    wait_until(lambda: all(map(is_dead, helpers)))
    assert score(server, themes, "goal", name="a.txt").status_code == 200
