"""Corrections and renamed categories, over HTTP."""

from tests.support.api import infer, problem, texts_on, upload

_ODD_ONE = "the referee sent the striker to quokkaville for a penalty"
_EXPORT = [{"text": text, "category": theme} for theme in ("football", "law") for text in texts_on(theme)]


def correct(server, name, *pairs):
    documents = [{"text": text, "category": category} for text, category in pairs]
    return server.client.post(f"/models/{name}/corrections", json={"documents": documents})


def listed(server, name):
    page = server.client.get(f"/models/{name}/corrections").json()
    return [(each["text"], each["category"]) for each in page["corrections"]]


def category_of(server, name, text):
    return infer(server, name, [text])["results"][0]["category"]


def test_every_later_job_learns_a_correction_until_it_is_erased(server):
    server.train(_EXPORT, model="corrected")
    assert correct(server, "corrected", (_ODD_ONE, "law")).status_code == 201
    assert category_of(server, "corrected", _ODD_ONE) == "football"

    for documents in (None, _EXPORT):
        assert server.train(documents, model="corrected")["promoted"]
        assert category_of(server, "corrected", _ODD_ONE) == "law"
        assert b"quokka" not in server.client.get("/models/corrected/file").content

    assert server.client.delete("/models/corrected/corrections").status_code == 204
    server.train(_EXPORT, model="corrected")
    assert category_of(server, "corrected", _ODD_ONE) == "football"


def test_corrections_are_listed_replaced_and_erased_for_good(strict):
    def stored():
        return b"".join(file.read_bytes() for file in strict.data_dir.glob("*") if file.is_file())

    upload(strict, "listed", "baking", "law")
    first = correct(strict, "listed", ("a wombat", "x"), ("a numbat", ["y", "z"])).json()
    assert correct(strict, "listed", ("A  wombat", "w")).json()["total"] == 2
    assert listed(strict, "listed") == [("A  wombat", "w"), ("a numbat", ["y", "z"])]
    reading = strict.client.get("/models/listed/corrections", headers={"Authorization": "Bearer read-secret"})
    problem(reading, 403, "read_only_api_key")

    assert b"numbat" in stored()
    assert strict.client.delete(f"/models/listed/corrections/{first['ids'][1]}").status_code == 204
    assert b"numbat" not in stored()
    problem(
        strict.client.delete(f"/models/listed/corrections/{first['ids'][1]}"), 404, "correction_not_found"
    )

    assert strict.client.delete("/models/listed?force=true").status_code == 204
    assert b"wombat" not in stored()
    upload(strict, "listed", "baking", "law")
    assert listed(strict, "listed") == []


def test_a_bad_correction_stores_none_and_many_go_through_a_helper(server):
    problem(correct(server, "no-such-name", ("text", "x")), 404, "model_not_found")
    upload(server, "checked", "baking", "law")
    detail = problem(correct(server, "checked", ("fine", "x"), ("unsorted", " ")), 422, "invalid_document")
    assert detail.startswith("documents[1]")
    assert listed(server, "checked") == []

    many = [(f"{at} {'word ' * 100}", "x") for at in range(700)]
    assert correct(server, "checked", *many).json()["total"] == 700


def test_a_new_name_lasts_through_an_old_export_and_a_rollback(server):
    def rename(**names):
        return server.client.patch("/models/renamed/categories", json={"rename": names})

    server.train(_EXPORT, model="renamed")
    correct(server, "renamed", (_ODD_ONE, "law"))
    answer = {"model": "renamed", "categories": ["Courts", "football"], "renamed": {"law": "Courts"}}
    assert rename(law="Courts").json() == rename(law="Courts").json() == answer
    assert listed(server, "renamed") == [(_ODD_ONE, "Courts")]
    assert "'Courts', 'football'" in problem(rename(baking="Food"), 422, "unknown_category")

    assert server.train(_EXPORT, model="renamed")["promoted"]

    assert len({each["n_topics"] for each in server.client.get("/models/renamed").json()["versions"]}) == 1
    for reference in ("renamed@1", "renamed@2"):
        assert category_of(server, reference, "the judge and the jury") == "Courts"
    assert rename(football="courts").json()["categories"] == ["Courts"]
