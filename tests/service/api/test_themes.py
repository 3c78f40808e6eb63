from lda_engine import loads
from tests.support.api import infer, problem, texts_on, upload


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


def test_edits_are_jobs_that_go_live_and_need_no_documents(server):
    def run(documents=None, **request):
        job = server.train(documents, model="edited", **request)
        assert job["promoted"], job
        return infer(server, "edited", ["flour dough", "orbit rocket", "judge"])["results"]

    baking, space, law = run(documents=texts_on("baking", "space", "law"), n_topics=3, keep_documents=True)
    merged = run(merge=[[baking["topic_key"], space["topic_key"]]])
    assert [one["topic_key"] for one in merged] == [baking["topic_key"]] * 2 + [law["topic_key"]]
    assert get(server, "/models/edited/suggestions")["version"] == 2
    assert len({one["topic_key"] for one in run(split={baking["topic_key"]: 2})}) == 3

    refused = server.client.post("/train", json={"model": "edited", "split": {space["topic_key"]: 2}})
    assert "no topic with the key" in problem(refused, 422, "invalid_options")
