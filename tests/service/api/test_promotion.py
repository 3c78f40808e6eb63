"""What a job and its version say when `if_stable` holds it back."""

import random

from tests.support.api import infer, texts_on

THEMES = ("baking", "football", "law")


def labelled(seed):
    return [{"text": text, "category": theme} for theme in THEMES for text in texts_on(theme, seed=seed)]


def test_a_broken_export_is_held_back_with_its_reason_until_someone_overrules(server):
    first = server.train(labelled(0), model="nightly")
    assert (first["held_back"], first["quality"]["accuracy"]) == ([], 1)

    rng = random.Random(0)
    job = server.train([row | {"category": rng.choice(THEMES)} for row in labelled(1)], model="nightly")

    reasons = {reason["code"]: reason["detail"] for reason in job["held_back"]}
    assert (job["promoted"], job["quality"]["accuracy"] < 0.6) == (False, True)
    assert "make nightly@2 live" in reasons["accuracy_fell"]
    assert reasons.keys() <= {warning["code"] for warning in job["warnings"]}
    assert server.client.get("/models/nightly@2").json()["held_back"] == job["held_back"]
    assert infer(server, "nightly", ["judge jury"])["version"] == 1

    made_live = server.client.put("/models/nightly/live", json={"version": 2}).json()
    assert [version["held_back"] for version in made_live["versions"]] == [[], []]
    assert server.client.get(f"/jobs/{job['id']}").json()["held_back"] == job["held_back"]


def test_a_named_topic_that_is_merged_away_is_not_missed(server):
    server.train(texts_on(*THEMES), model="merging", n_topics=3)
    keys = [topic["topic_key"] for topic in server.client.get("/topics?model=merging").json()["topics"]]
    server.client.patch(f"/topics/{keys[1]}?model=merging", json={"label": "Mine"}).raise_for_status()
    body = {"topics": dict(zip(keys, "ABC", strict=True))}
    assert server.client.patch("/models/merging/categories", json=body).json()["categories"] == [*"ABC"]

    assert server.train(None, model="merging", merge=[keys[:2]])["promoted"]
