import json
import os
import re
from pathlib import Path

SNAPSHOT = Path(__file__).with_name("openapi.json")


def test_document_is_the_snapshot(server):
    """After an intended change: UPDATE_SNAPSHOT=1 pytest tests/service/api/test_openapi.py"""
    document = server.client.get("/openapi.json").json()
    if os.environ.get("UPDATE_SNAPSHOT"):
        SNAPSHOT.write_text(json.dumps(document, indent=1) + "\n")
    assert document == json.loads(SNAPSHOT.read_text())


def test_every_field_and_parameter_is_described(server):
    document = server.client.get("/openapi.json").json()
    fields = {
        f"{name}.{field}": schema
        for name, model in document["components"]["schemas"].items()
        for field, schema in model.get("properties", {}).items()
    }
    for path, operations in document["paths"].items():
        for operation in operations.values():
            fields |= {f"{path}?{one['name']}": one for one in operation.get("parameters", ())}
    assert len(fields) > 200
    assert [name for name, schema in fields.items() if not schema.get("description")] == []


def test_references_resolve_and_operation_ids_are_distinct(server):
    response = server.client.get("/openapi.json")
    document = response.json()
    assert set(re.findall(r'#/components/schemas/([^"]+)', response.text)) == set(
        document["components"]["schemas"]
    )
    ids = [operation["operationId"] for path in document["paths"].values() for operation in path.values()]
    assert len(set(ids)) == len(ids)
    assert {"train", "infer", "list_topics"} < set(ids)


def test_generated_clients_get_no_default_that_would_override_inheritance(server):
    schemas = server.client.get("/openapi.json").json()["components"]["schemas"]
    fields = schemas["TrainRequest"]["properties"] | schemas["TextOptions"]["properties"]
    assert {name for name, field in fields.items() if field.get("default") is not None} == {
        "model",
        "promote",
    }


def test_swagger_uses_only_relative_urls_that_answer(server):
    page = server.client.get("/docs").text
    urls = re.findall(r"""(?:href=|src=|url: )["']([^"']+)""", page)
    assert len(urls) == 4
    for url in urls:
        assert re.match(r"[a-z]+[./]", url)
        assert server.client.get(url).status_code == 200


def test_examples_succeed_as_they_stand_and_give_sensible_topics(server):
    document = server.client.get("/openapi.json").json()

    def send(path):
        operation = document["paths"][path]["post"]
        examples = {
            one["name"]: one["examples"] for one in operation.get("parameters", ()) if "examples" in one
        }
        query = {name: next(iter(choices.values()))["value"] for name, choices in examples.items()}
        body = operation["requestBody"]["content"]["application/json"]["example"]
        return server.client.post(path, params=query, json=body).json()

    job = send("/train")
    assert (job["status"], job["model"], job["warnings"]) == ("succeeded", "example", [])
    topics = server.client.get("/topics", params={"model": "example", "top_n": 6}).json()["topics"]
    expected = [{"flour", "butter"}, {"team", "striker"}, {"planet", "orbit"}]
    for result, words in zip(send("/infer")["results"], expected, strict=True):
        assert result["probability"] > 0.8
        assert words <= {entry["word"] for entry in topics[result["topic_id"]]["words"]}

    fields = document["components"]["schemas"]["LabelRequest"]["properties"]
    naming = {name: field["examples"][0] for name, field in fields.items() if "examples" in field}
    named = server.client.patch("/topics/0?model=example", json=naming).json()
    assert named["label"] == "Baking"
    assert "flour" in [entry["word"] for entry in named["words"]]
    assert send("/evaluate")["accuracy"] == 1
