import csv
import io
import random

import pandas as pd
import pytest

from tests.support.api import problem, texts_on, upload
from tests.support.server import Server


@pytest.fixture(scope="module")
def file():
    choose = random.Random(0).choice
    rows = [
        (f"{n:03}", text, f"{choose([1, 9, 25])}/{choose([2, 3, 5, 11])}/2024", choose(["card", "=loan", ""]))
        for n, text in enumerate([*texts_on("baking", "football", "space"), ""])
    ]
    text = io.StringIO()
    csv.writer(text).writerows([("id", "text", "Received", "status"), *rows])
    return {"file": ("complaints.csv", text.getvalue().encode())}


@pytest.fixture(scope="module")
def job(server, file):
    """The version that it follows has the topics in another order, which the kept mixtures must take."""
    upload(server, "kept", "space", "baking", "football")
    form = {"keep_columns": ["received", "status"]}
    corpus = server.client.post("/corpora", files=file, data=form).json()
    return server.train(None, corpus_id=corpus["id"], model="kept", n_topics=3, keep_documents=True)


@pytest.fixture(scope="module")
def scored(server, file, job):
    response = server.client.post("/infer/file?model=kept&keep_columns=*&include=gamma,text", files=file)
    return pd.read_csv(io.BytesIO(response.content), dtype={"id": str}).rename(
        columns={"input_status": "across"}
    )


def get(server, path, **query):
    return server.client.get(path, params=query).raise_for_status()


def test_a_breakdown_equals_the_figures_of_the_scored_file(server, scored):
    scored = scored.assign(value=pd.to_datetime(scored["Received"], dayfirst=True).dt.strftime("%Y-%m"))
    query = {"by": "received", "interval": "month", "across": "status", "format": "csv"}
    response = get(server, "/models/kept/breakdown", **query)
    assert response.headers["content-type"] == "text/csv; charset=utf-8"
    table = pd.read_csv(io.BytesIO(response.content)).fillna({"across": ""})
    assert len(table) == 4 * 3 * 3
    assert set(table["across"]) == {"card", "'=loan", ""}
    for row in table.to_dict("records"):
        part = scored[(scored["value"] == row["value"]) & (scored["across"].fillna("") == row["across"])]
        gamma = part.dropna(subset="topic_key").filter(like="gamma_")
        assert row["share"] == pytest.approx(
            (gamma.iloc[:, row["topic_id"]] / gamma.sum(axis=1)).mean(), abs=1e-6
        )
        assert (row["n_documents"], row["count"]) == (
            len(part),
            (part["topic_key"] == row["topic_key"]).sum(),
        )


def test_a_topics_documents_are_those_of_the_scored_file(server, scored):
    rows = scored[(scored["topic_id"] == 0) & (scored["across"] == "card")]
    page = get(
        server, f"/topics/{rows['topic_key'].iloc[0]}/documents", model="kept", where="status=card", limit=2
    )
    best = rows.set_index("id", drop=False).loc[page.json()["items"][0]["id"]]
    assert (page.json()["total"], len(page.json()["items"])) == (len(rows), 2)
    assert page.json()["items"][0] == {
        "id": best["id"],
        "text": best["text"],
        "probability": pytest.approx(best["probability"]),
        "fields": {"Received": best["Received"], "status": "card"},
    }
    assert page.headers["cache-control"] == "no-store"
    problem(server.client.get("/topics/3/documents?model=kept"), 404, "topic_not_found")


def test_fields_are_listed_and_names_are_todays(server, job):
    listed = get(server, "/models/kept/fields").json()
    assert listed["n_documents"] == 121
    assert [(each["name"], each["kind"]) for each in listed["fields"]] == [
        ("Received", "date"),
        ("status", "text"),
    ]
    assert "'Received'" in problem(server.client.get("/models/kept/breakdown?by=when"), 422, "unknown_field")

    topic = server.client.patch("/topics/0?model=kept", json={"label": "Sky", "category": "Science"}).json()
    report = get(server, "/models/kept/breakdown", by="status").json()
    assert (report["version"], report["topics"][0]["label"]) == (2, "Sky")
    for group in report["groups"]:
        assert group["category_shares"] == {"Science": group["shares"][topic["topic_key"]]}


def test_inline_documents_are_kept_outside_the_model_until_they_are_erased(server):
    documents = [
        {"id": 1, "text": text, "fields": {"who": "Ada Secret"}} for text in texts_on("law", "space")
    ]
    before = set(server.data_dir.rglob("*.parquet"))
    job = server.train(documents, model="erased", n_topics=2, keep_documents=True)
    assert "duplicate_ids" in [warning["code"] for warning in job["warnings"]]
    assert b"Secret" not in get(server, "/models/erased/file").content
    assert get(server, "/models/erased").json()["documents_kept"]
    (stored,) = set(server.data_dir.rglob("*.parquet")) - before
    stored.write_bytes(stored.read_bytes()[:100])
    problem(server.client.get("/models/erased/fields"), 500, "corrupt_documents")

    for _ in range(2):
        assert server.client.delete("/models/erased/documents").status_code == 204
    assert not stored.exists()
    assert not get(server, "/models/erased").json()["documents_kept"]
    assert "keep_documents" in problem(
        server.client.get("/topics/0/documents?model=erased"), 409, "documents_not_kept"
    )
    assert (
        server.client.post("/infer", json={"model": "erased", "documents": documents[:1]}).status_code == 200
    )


def test_a_fields_kind_can_be_overruled(server, job):
    query = {"by": "received", "field_kind": "received=text"}
    groups = server.client.get("/models/kept@2/breakdown", params=query).raise_for_status().json()["groups"]
    assert all(group["value"].endswith("/2024") for group in groups)


def test_trends_count_the_documents_that_a_category_lists(server, job):
    server.client.patch("/topics/1?model=kept", json={"category": "=Other"}).raise_for_status()
    response = get(
        server, "/models/kept/trends", by="received", interval="month", of="categories", format="csv"
    )
    rows = pd.read_csv(io.BytesIO(response.content)).query('category == "\'=Other"')
    assert rows["count"].sum() == 40
    for month, count in zip(rows["value"], rows["count"], strict=True):
        page = get(server, "/models/kept/documents", category="=Other", where=f"received={month}")
        assert page.json()["total"] == count
    assert "'=Other'" in problem(
        server.client.get("/models/kept/documents?category=x"), 422, "invalid_options"
    )


def test_a_report_has_what_was_kept_only_for_a_write_key(tmp_path):
    def report(key):
        response = server.client.get(
            "/models/default/report?title=Q3", headers={"Authorization": f"Bearer {key}"}
        )
        assert response.headers["content-type"] == "text/html; charset=utf-8"
        assert response.headers["content-disposition"] == 'attachment; filename="default-1-report.html"'
        assert "<title>Q3</title>" in response.text
        assert "40 documents" in response.text
        return "<blockquote" in response.text, "2031" in response.text

    documents = [{"text": text, "fields": {"day": "2031-05-06"}} for text in texts_on("law", "space")]
    with Server(tmp_path, env={"LDA_API_KEYS": "write-secret", "LDA_READ_API_KEYS": "read-secret"}) as server:
        server.client.headers["Authorization"] = "Bearer write-secret"
        server.train(documents, n_topics=2, keep_documents=True)
        assert (report("write-secret"), report("read-secret")) == ((True, True), (False, False))
        server.client.delete("/models/default/documents").raise_for_status()
        assert report("write-secret") == (False, False)
