import csv
import io
import json

import pytest

from tests.support.api import infer, problem, samples, texts_on, upload

TEXTS = ["goal orbit flour flour goal orbit flour", "flour zzz yyy xxx", "judge", "zzz"]
KNOWN = [{"text": "goal", "category": "=Out"}, {"text": "oven", "category": "=Out"}, "judge"]


def patch(server, model, topic, **body):
    return server.client.patch(f"/topics/{topic}", params={"model": model}, json=body)


@pytest.fixture(scope="module")
def desk(server):
    upload(server, "desk", "baking", "football", "space", "law")
    for topic, category in enumerate(["In", "=Out", "=Out"]):
        patch(server, "desk", topic, category=category).raise_for_status()
    return "desk"


def test_a_field_left_out_stays_and_null_removes(server):
    upload(server, "patched", "baking", "law")
    for body, wanted in [
        ({"label": "Courts"}, ("Courts", None)),
        ({"category": " Legal "}, ("Courts", "Legal")),
        ({"label": None}, ("court, judge, trial", "Legal")),
        ({"label": "Law", "category": None}, ("Law", None)),
    ]:
        topic = patch(server, "patched", 1, **body).json()
        assert (topic["label"], topic["category"]) == wanted
    assert "`category`" in problem(patch(server, "patched", 1), 422, "invalid_request")
    assert set(infer(server, "patched", ["judge"])["results"][0]) == {
        *("id", "topic_id", "topic_key", "label", "probability", "status", "confidence"),
        *("gamma", "n_tokens", "n_known"),
    }


@pytest.mark.parametrize("copies", [1, 100], ids=["here", "helper"])
def test_categories_and_uncertain_answers(server, desk, copies):
    def counted():
        return sum(
            one.value for one in samples(server, "lda_infer_documents_total", model=desk, status="uncertain")
        )

    before = counted()
    results = infer(server, desk, TEXTS * copies, min_confidence=0.5)["results"][:4]

    assert [one["category"] for one in results] == ["=Out", "In", None, None]
    assert [one["status"] for one in results] == ["ok", "uncertain", "ok", "no_known_words"]
    assert (
        results[0]["confidence"] == results[0]["category_probability"] == pytest.approx(4.2 / 7.4, abs=0.01)
    )
    assert counted() - before == copies
    asked = infer(server, desk, TEXTS, include=["confidence"])["results"][1]
    assert asked == results[1] | {"status": "ok"} == infer(server, desk, TEXTS)["results"][1]
    best = {"category": "=Out", "probability": results[0]["category_probability"]}
    assert infer(server, desk, TEXTS, top_k=1)["results"][0]["top_categories"] == [best]


def test_scored_files_and_tables_agree_with_infer(server, desk):
    def scored(format):
        query = {"model": desk, "format": format, "min_confidence": 0.5, "include": "n_known,n_tokens"}
        return server.client.post(
            "/infer/file", params=query, files={"file": ("a.txt", "\n".join(TEXTS))}
        ).text

    names = ["status", "category", "category_probability", "confidence", "n_tokens", "n_known"]
    wanted = [
        [one[name] for name in names] for one in infer(server, desk, TEXTS, min_confidence=0.5)["results"]
    ]
    assert [[row[name] for name in names] for row in map(json.loads, scored("jsonl").splitlines())] == wanted
    wanted[0][1] = "'=Out"
    assert [[row[name] for name in names] for row in csv.DictReader(io.StringIO(scored("csv")))] == [
        ["" if cell is None else str(cell) for cell in row] for row in wanted
    ]
    table = server.client.get("/topics", params={"model": desk, "format": "csv"}).text
    assert [row["category"] for row in csv.DictReader(io.StringIO(table))] == ["In", "'=Out", "'=Out", ""]


def test_categories_follow_their_keys_through_a_training_job(server):
    upload(server, "carried", "baking", "space")
    patch(server, "carried", 1, category="Science")
    body = {"model": "carried", "n_topics": 2, "documents": texts_on("space", "baking")}
    assert server.client.post("/train?wait=120", json=body).json()["promoted"]

    answer = infer(server, "carried", ["orbit", "oven"])
    assert (answer["version"], [one["category"] for one in answer["results"]]) == (2, ["Science", None])
    assert [server.client.get(f"/models/carried@{n}").json()["imported_from"] for n in (1, 2)] == [
        "arrays",
        None,
    ]


def test_evaluate(server, desk):
    def evaluate(**body):
        return server.client.post("/evaluate", json={"model": desk, **body})

    found = evaluate(documents=KNOWN).json()
    assert (found["version"], found["accuracy"], found["n_skipped"]) == (1, 0.5, 1)
    assert found["confusions"] == [{"category": "=Out", "predicted": "In", "count": 1}]
    assert "category_column" in problem(evaluate(documents=["goal"]), 422, "no_categories")
    assert "exactly one" in problem(evaluate(), 422, "invalid_request")
    problem(evaluate(corpus_id="absent"), 404, "corpus_not_found")
    problem(evaluate(documents=KNOWN, model="absent"), 404, "model_not_found")
    problem(evaluate(documents=KNOWN, compare="absent"), 404, "model_not_found")
    same = {"model": desk, "version": 1, "agreement": 1, "accuracy": 0.5, "moves": []}
    assert evaluate(documents=KNOWN, compare=f"{desk}@1").json()["comparison"] == same


def test_evaluate_searches_traffic(server):
    upload(server, "searched", "baking", "law")
    texts = [*texts_on("baking", "law"), *texts_on("space")[:10]]
    body = {"model": "searched", "documents": texts, "include": ["new_subjects", "worth_labelling"]}

    found = server.client.post("/evaluate", json=body).json()

    assert [sorted(subject["positions"]) for subject in found["new_subjects"]] == [[*range(80, 90)]]
    assert found["worth_labelling_texts"] == [texts[at] for at in found["worth_labelling"]] != []


def test_a_read_key_evaluates_a_corpus_and_sees_none_of_its_text(strict):
    file = {"file": ("a.csv", "id,text,queue\nprivate-1,private oven,Food\nprivate-2,private goal,Sport\n")}
    corpus = strict.client.post("/corpora?category_column=queue", files=file).json()

    body, reader = {"corpus_id": corpus["id"]}, {"Authorization": "Bearer read-secret"}
    response = strict.client.post("/evaluate", json=body, headers=reader)
    body["include"] = ["new_subjects"]

    problem(strict.client.post("/evaluate", json=body, headers=reader), 403, "read_only_api_key")
    assert strict.client.post("/evaluate", json=body).json()["new_subjects"] == []
    assert [one["category"] for one in response.json()["suggested_categories"]] == ["Food", "Sport"]
    assert "private" not in response.text
    strict.client.delete(f"/corpora/{corpus['id']}").raise_for_status()
