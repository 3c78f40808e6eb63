import pytest

from lda_engine import TrainOptions, keep_documents
from service.errors import ConflictError, CorruptDataError
from service.jobs.cleanup import clean_up
from service.jobs.leases import Leases
from service.jobs.queue import JobQueue
from service.storage import layout
from service.storage.kept import open_kept
from tests.support.infrastructure import on_each_database
from tests.support.server import wait_until
from tests.support.stored import blob_keys, documents_on, model_of


def publish(backend, folder):
    model = model_of("sea", "law")
    keep_documents(model, documents_on("sea", "law"), folder / "kept")
    backend.catalog.publish("news", model, parent=backend.catalog.live("news"), documents=folder / "kept")
    return backend.kept.key(backend.registry.get("news"))


@on_each_database
def test_documents_go_with_their_version_or_on_request_and_not_in_a_clean_up(open_backend, tmp_path):
    backend = open_backend(orphan_retention_seconds=0.001)
    keys = [publish(backend, tmp_path) for _ in range(3)]
    backend.loose_files.put(layout.new_documents_key(), b"an orphan")
    wait_until(lambda: clean_up(backend) or len(blob_keys(backend, "documents")) < 4)
    assert blob_keys(backend, "documents") == sorted(keys)

    backend.catalog.delete("news@1")
    backend.kept.erase("news")
    assert blob_keys(backend, "documents") == [keys[1]]
    with pytest.raises(ConflictError, match="news@3"):
        backend.kept.key(backend.registry.get("news"))
    backend.catalog.delete("news", force=True)
    assert blob_keys(backend) == []


@pytest.mark.parametrize("store", ["folder", pytest.param("s3", marks=pytest.mark.integration)])
def test_documents_are_read_from_either_store(request, store, env, open_backend, monkeypatch, tmp_path):
    if store == "s3":
        env |= request.getfixturevalue("s3").new_bucket()
        for name, value in env.items():
            monkeypatch.setenv(name, value)
    backend = open_backend()
    key, loaded = publish(backend, tmp_path), backend.registry.get("news")
    with open_kept(backend.blobs, key, loaded) as kept:
        page = kept.documents(1)
    assert (page.total, page.items[0].text[:3]) == (30, "law")
    with pytest.raises(CorruptDataError, match="missing"), open_kept(backend.blobs, key, loaded) as kept:
        backend.kept.erase("news")
        kept.documents(1)
    assert blob_keys(backend, "documents") == []


def test_keeping_is_inherited_from_the_version_that_is_live_when_the_job_runs(backend, tmp_path):
    def keeps(keep_documents=None, meanwhile=lambda: None, **options):
        queue = JobQueue(backend)
        job = queue.submit("news", TrainOptions(**options), documents=["sea"], keep_documents=keep_documents)
        meanwhile()
        lease = Leases(backend).claim()
        queue.cancel(job.id)
        return lease.keep_documents

    assert (keeps(), keeps(True)) == (False, True)
    assert keeps(meanwhile=lambda: publish(backend, tmp_path))
    assert (keeps(mode="refit"), keeps(False), keeps(mode="fresh")) == (True, False, False)
    assert not keeps(meanwhile=lambda: backend.kept.erase("news"))
