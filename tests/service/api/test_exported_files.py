import json
import re

import pytest

from tests.support.files import EXPORTS, LABELLED, REFUSED, SAMPLES, check_export


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_is_scored_and_stored_with_one_report(server, themes, name):
    files, options = {"file": (name, (SAMPLES / name).read_bytes())}, EXPORTS[name].get("options", {})
    query = {"model": themes, "include": "text", "format": "jsonl", **options}
    scored = server.client.post("/infer/file", params=query, files=files).raise_for_status()
    rows = [json.loads(line) for line in scored.text.splitlines()]
    check_export(name, [(row["id"], row["text"]) for row in rows])

    corpus = server.client.post("/corpora", params=options, files=files).raise_for_status().json()
    server.client.delete(f"/corpora/{corpus['id']}").raise_for_status()
    assert corpus["read"] == json.loads(scored.headers["X-Read-Report"])
    assert corpus["read"]["n_documents"] == len(rows)


def add_corpus(server, name, **options):
    return server.client.post("/corpora", files={"file": (name, (SAMPLES / name).read_bytes())}, **options)


@pytest.mark.parametrize(("name", "options", "cure"), REFUSED)
def test_a_refused_export_names_its_cure(server, name, options, cure):
    refusal = add_corpus(server, name, params=options)
    assert refusal.status_code == 422
    assert re.search(cure, refusal.json()["detail"])


ALL_REAL = (
    "label-NA.csv",
    {"category_column": "queue", "no_category": ""},
    {"Billing", "Delivery", "Login", "NA"},
)


@pytest.mark.parametrize("place", ["params", "data"])
@pytest.mark.parametrize(("name", "options", "categories"), [*LABELLED, ALL_REAL])
def test_a_stored_export_has_its_categories(server, themes, name, options, categories, place):
    corpus = add_corpus(server, name, **{place: options}).raise_for_status().json()["id"]
    found = server.client.post("/evaluate", json={"model": themes, "corpus_id": corpus}).raise_for_status()
    server.client.delete(f"/corpora/{corpus}").raise_for_status()
    assert {each["category"] for each in found.json()["categories"]} == categories
