from lda_engine import loads
from tests.support.api import infer, problem, upload


def get(server, path):
    response = server.client.get(path)
    assert response.status_code == 200, response.text
    return response.json()


def test_an_ignored_topic_catches_documents_but_leaves_shares_and_themes(server):
    upload(server, "aside", "baking", "football", "space")
    topic = server.client.patch("/topics/1?model=aside", json={"ignored": True}).json()
    assert (topic["ignored"], topic["document_share"], topic["share"]) == (True, 0, 0)
    assert infer(server, "aside", ["goal striker"])["results"][0]["topic_id"] == 1
    assert [one["document_share"] for one in get(server, "/topics?model=aside")["topics"]] == [0.5, 0, 0.5]
    (theme,) = get(server, "/models/aside/themes?n=1")["themes"]
    assert (len(theme["topic_keys"]), theme["document_share"]) == (2, 1)
    assert topic["topic_key"] not in theme["topic_keys"]

    assert server.client.patch("/topics/1?model=aside", json={"label": "Junk"}).json()["ignored"]
    assert not server.client.patch("/topics/1?model=aside", json={"ignored": False}).json()["ignored"]
    problem(server.client.patch("/topics/1?model=aside", json={"ignored": "no"}), 422, "invalid_request")


def test_ignored_follows_the_key_into_later_versions_and_files(server):
    upload(server, "follows", "baking", "football")
    key = server.client.patch("/topics/1?model=follows", json={"ignored": True}).json()["topic_key"]
    upload(server, "follows", "space", "football", "baking")
    assert get(server, f"/topics/{key}?model=follows@2")["ignored"]
    data = server.client.get("/models/follows/file").content
    assert loads(data).ignored == {key}
    server.client.post("/models/elsewhere/versions", files={"file": data}).raise_for_status()
    assert [topic["ignored"] for topic in get(server, "/topics?model=elsewhere")["topics"]] == [
        False,
        True,
        False,
    ]
