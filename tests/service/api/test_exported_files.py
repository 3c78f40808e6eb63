import json

import pytest

from tests.support.files import EXPORTS, SAMPLES, check_export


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
