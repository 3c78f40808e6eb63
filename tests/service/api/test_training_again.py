"""A job with neither `documents` nor `corpus_id`."""

from tests.support.api import infer, problem, texts_on, upload


def test_it_refits_on_the_kept_documents_and_keeps_them_again(server):
    documents = [
        {"id": f"{theme}-{at}", "text": text, "category": theme, "fields": {"desk": theme[0]}}
        for theme in ("baking", "law")
        for at, text in enumerate(texts_on(theme))
    ]
    server.train(documents, model="again", keep_documents=True)

    assert server.train(None, model="again")["promoted"]

    detail = server.client.get("/models/again").json()
    assert (detail["version"], detail["options"]["mode"], detail["corpus"]["n_documents"]) == (2, "refit", 80)
    assert detail["quality"]["accuracy"] == 1
    topic = infer(server, "again", ["judge and jury"])["results"][0]["topic_key"]
    page = server.client.get(f"/topics/{topic}/documents", params={"model": "again"}).json()
    assert {(each["id"][:3], each["fields"]["desk"]) for each in page["items"]} == {("law", "l")}


def test_the_error_says_what_is_missing(server):
    def refusal(**body):
        return problem(server.client.post("/train", json=body), 422, "nothing_to_train_on")

    assert "no live version" in refusal(model="again-unknown")
    upload(server, "again-bare", "baking", "law")
    assert "`keep_documents`, and there are no corrections" in refusal(model="again-bare")

    server.train(texts_on("baking"), model="again-bare", mode="update", keep_documents=True, promote="always")
    assert "only the documents of an update" in refusal(model="again-bare")
