"""The data folders that releases wrote must keep working. Never regenerate one: add another."""

import json
import shutil

import pytest

from lda_engine import TrainOptions
from service.jobs.cleanup import clean_up
from service.jobs.queue import JobQueue
from service.storage.kept import open_kept
from tests.support.infrastructure import copy_to_postgresql, on_each_database
from tests.support.server import ROOT
from tests.support.stored import ended, working


@on_each_database
def test_a_data_folder_of_version_1_opens_whole(env, open_backend):
    shutil.copytree(ROOT / "tests/fixtures/data-v1", env["LDA_DATA_DIR"])
    if "LDA_DATABASE_URL" in env:
        copy_to_postgresql(f"{env['LDA_DATA_DIR']}/lda.sqlite", env["LDA_DATABASE_URL"])
    backend = open_backend()

    [record] = backend.catalog.list().items
    assert [(each.version, each.live, each.source) for each in record.versions] == [
        (2, False, "uploaded"),
        (1, True, "trained"),
    ]
    for reference in ("news", "news@2"):
        model = backend.registry.get(reference).model
        assert model.label(model.infer([["seaa", "seab"]]).topic_id[0]) == "Sailing"
        assert model.categories == {}
    key = model.infer([["seaa"]])[0].topic_key
    backend.catalog.name_topic("news", key, category="Leisure")
    assert backend.registry.get("news@2").model.categories == {key: "Leisure"}
    [corpus] = backend.corpora.list().items
    assert (corpus.filename, corpus.n_documents) == ("forms.jsonl", 3)
    queued, trained = JobQueue(backend).list().items
    assert (trained.status, trained.version, len(trained.history)) == ("succeeded", 1, 5)
    repeated = JobQueue(backend).submit(
        "later", TrainOptions(n_topics=2), corpus_id=corpus.id, idempotency_key="key"
    )
    assert (repeated.id, repeated.status) == (queued.id, "queued")

    with working(backend):
        assert ended(backend, queued).status == "succeeded"
    assert {"harbour", "verdict", "canvas"} <= set(backend.registry.get("later").model.vocabulary)


def test_a_data_folder_of_version_2_opens_whole(env, open_backend):
    shutil.copytree(ROOT / "tests/fixtures/data-v2", env["LDA_DATA_DIR"])
    backend = open_backend()

    loaded = backend.registry.get("tickets")
    assert (loaded.model.label(0), loaded.model.infer(["refund"]).category) == (
        "Erste & <beste>",
        ["Billing"],
    )
    with open_kept(backend.blobs, backend.kept.key(loaded), loaded) as kept:
        page = kept.documents(0, limit=1)
    assert (page.total, page.items[0].id, page.items[0].fields) == (12, "B0-1", {"month": "2024-01-15"})

    [corpus] = backend.corpora.list().items
    job = JobQueue(backend).submit("again", TrainOptions(n_topics=2), corpus_id=corpus.id)
    with working(backend):
        assert ended(backend, job).status == "succeeded"
    assert set(backend.registry.get("again").model.categories.values()) == {"Billing", "Shipping"}


@on_each_database
def test_a_data_folder_of_0_2_0_gives_its_answers_and_runs_its_queued_job(env, open_backend):
    shutil.copytree(ROOT / "tests/fixtures/data-0.2.0", env["LDA_DATA_DIR"])
    if "LDA_DATABASE_URL" in env:
        copy_to_postgresql(f"{env['LDA_DATA_DIR']}/lda.sqlite", env["LDA_DATABASE_URL"])
    saved = json.loads((ROOT / "tests/fixtures/data-0.2.0-answers.json").read_bytes())
    backend = open_backend(orphan_retention_seconds=1e-6)
    clean_up(backend)

    for reference, results in saved["results"].items():
        found = backend.registry.get(reference).model.infer(saved["texts"])
        for result, then in zip(found, results, strict=True):
            assert result.gamma == pytest.approx(then["gamma"], rel=1e-4)
            for name in ("topic_id", "topic_key", "label", "category", "n_known", "status"):
                assert getattr(result, name) == then[name]
    loaded = backend.registry.get("notes")
    with open_kept(backend.blobs, backend.kept.key(loaded), loaded) as kept:
        items = {item.id: (item.text, item.fields) for item in kept.documents(0, limit=45).items}
        months = kept.breakdown("opened", interval="month").groups
    assert all(items[then["id"]] == (then["text"], then["fields"]) for then in saved["documents"])
    assert [[month.value, month.n_documents] for month in months] == saved["months"]

    queued, *finished = JobQueue(backend).list().items
    assert [(job.version, bool(job.history)) for job in finished] == [(2, True), (1, True)]
    with working(backend):
        assert ended(backend, queued).status == "succeeded"
    trained = backend.registry.get("queued")
    assert trained.record.documents_kept
    assert set(trained.model.categories.values()) == {"Garden", "Bicycles", "Café"}
