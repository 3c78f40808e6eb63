"""A data folder written by the first release must keep working. Never regenerate it: add another."""

import shutil

from lda_engine import TrainOptions
from service.jobs.queue import JobQueue
from tests.support.server import ROOT
from tests.support.stored import ended, working


def test_a_data_folder_of_version_1_opens_whole(env, open_backend):
    shutil.copytree(ROOT / "tests/fixtures/data-v1", env["LDA_DATA_DIR"])
    backend = open_backend()

    [record] = backend.catalog.list().items
    assert [(each.version, each.live, each.source) for each in record.versions] == [
        (2, False, "uploaded"),
        (1, True, "trained"),
    ]
    for reference in ("news", "news@2"):
        model = backend.registry.get(reference).model
        assert model.label(model.infer([["seaa", "seab"]]).topic_id[0]) == "Sailing"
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
