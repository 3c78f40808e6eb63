"""What is erased goes, even if the store refuses at first; and nothing else does."""

import shutil
import sqlite3
from contextlib import closing, contextmanager

import pytest

from lda_engine import Notice, TrainOptions
from service.errors import NotFoundError, UnavailableError
from service.jobs.cleanup import clean_up, report_unknown_files
from service.jobs.leases import Leases
from service.jobs.queue import JobQueue
from service.storage import layout
from tests.service.storage.test_kept import publish as publish_with_documents
from tests.service.storage.test_queue import REPORT, publish
from tests.support.infrastructure import on_each_database
from tests.support.server import wait_until
from tests.support.stored import blob_keys, submit

IMPATIENT = {"orphan_retention_seconds": 1e-6}


@contextmanager
def refusing_to_delete(backend, key):
    """Not even root can unlink a folder."""
    [file] = backend.settings.data_dir.rglob(key)
    content = file.read_bytes()
    file.unlink()
    file.mkdir()
    yield
    file.rmdir()
    file.write_bytes(content)


@on_each_database
@pytest.mark.parametrize("finisher", ["a retry", "the clean-up"])
def test_an_erasure_that_the_store_refuses_fails_and_is_finished_later(backend, tmp_path, finisher):
    first, second, third = (publish_with_documents(backend, tmp_path) for _ in range(3))
    corpus = backend.corpora.add(["some text"])
    for key, erase in (
        (third, lambda: backend.kept.erase("news")),
        (first, lambda: backend.catalog.delete("news@1")),
        (second, lambda: backend.catalog.delete("news", force=True)),
        (layout.corpus_key(corpus.id), lambda: backend.corpora.delete(corpus.id)),
    ):
        with refusing_to_delete(backend, key):
            for _ in range(2):
                with pytest.raises(UnavailableError):
                    erase()
        assert key in blob_keys(backend)
        if finisher == "a retry":
            erase()
        else:
            clean_up(backend)
        assert key not in blob_keys(backend)
    assert blob_keys(backend) == []
    with pytest.raises(NotFoundError):
        backend.corpora.delete(corpus.id)


@pytest.mark.parametrize("stuck", [0, 1])
def test_a_file_that_cannot_be_deleted_holds_up_no_other(open_backend, stuck):
    backend, keys = open_backend(**IMPATIENT), [layout.new_model_key() for _ in range(2)]
    for key in keys:
        backend.loose_files.put(key, b"left by a crash")
    with refusing_to_delete(backend, keys[stuck]):
        wait_until(lambda: backend.loose_files.sweep(0), seconds=5)
    assert blob_keys(backend) == [keys[stuck]]
    clean_up(backend)
    assert blob_keys(backend) == []


def test_a_restored_database_leaves_newer_files_alone_and_reports_them(open_backend, tmp_path, caplog):
    backend = open_backend()
    file = backend.settings.data_dir / "lda.sqlite"
    submit(backend, "sea", name="queued")
    crashed = backend.loose_files.put(layout.new_model_key(), b"its row was never written").blob_key
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("VACUUM INTO ?", [str(tmp_path / "backup")])
    publish(backend, Leases(backend).claim())
    publish_with_documents(backend, tmp_path)
    backend.corpora.add(["some text"])
    newer = sorted(set(blob_keys(backend)) - {crashed})
    backend.close()
    shutil.copy(tmp_path / "backup", file)

    restored = open_backend(**IMPATIENT)
    JobQueue(restored).cancel(Leases(restored).claim().job_id)
    clean_up(restored)
    report_unknown_files(restored)

    assert len(newer) == 4
    assert blob_keys(restored) == newer == caplog.records[-1].keys


@on_each_database
@pytest.mark.parametrize("end", ["succeeded", "failed", "cancelled"])
def test_a_temporary_corpus_goes_with_its_job(open_backend, end):
    backend = open_backend(**IMPATIENT)
    queue, corpus = JobQueue(backend), backend.corpora.add(["some text"], temporary=True)
    job = queue.submit("news", TrainOptions(), corpus_id=corpus.id)
    lease = Leases(backend).claim()
    clean_up(backend)
    assert blob_keys(backend) == [lease.documents.blob_key]
    if end == "succeeded":
        publish(backend, lease)
    elif end == "failed":
        Leases(backend).fail(lease, REPORT, Notice("x", "y"))
    else:
        queue.cancel(job.id)
    assert (backend.corpora.list().total, blob_keys(backend, "corpora")) == (0, [])


def test_a_temporary_corpus_that_no_job_comes_for_goes_too(backend, monkeypatch):
    kept, _ = (backend.corpora.add(["some text"], temporary=temporary) for temporary in (False, True))
    clean_up(backend)
    assert backend.corpora.list().total == 2
    monkeypatch.setattr("service.storage.corpora.TEMPORARY_SECONDS", -1)
    clean_up(backend)
    assert (backend.corpora.list().items, blob_keys(backend)) == ([kept], [layout.corpus_key(kept.id)])
