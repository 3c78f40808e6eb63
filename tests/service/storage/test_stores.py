"""The database, the blob store and scratch folders themselves."""

import os
import pickle
import resource
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from lda_engine import DEFAULT_LIMITS, Document
from service.errors import ConfigurationError, CorruptDataError, DiskFullError, UnavailableError
from service.storage import tables
from service.storage.blobs import BlobShardStore
from service.storage.corpus_file import read_corpus, write_corpus
from tests.support.infrastructure import on_each_database
from tests.support.server import ROOT, free_port
from tests.support.stored import blob_keys

OPEN_ON_CUE = """
from service.storage.backend import Backend, Settings
print(flush=True), input()
print(Backend(Settings()).database.installation_id)
"""


@on_each_database
def test_processes_that_start_together_migrate_once_to_the_declared_tables(env, open_backend):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    command = [sys.executable, "-c", OPEN_ON_CUE]
    processes = [subprocess.Popen(command, cwd=ROOT, env=os.environ | env, **pipes) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")

    seen = {process.communicate()[0].decode().strip() for process in processes}

    database = open_backend().database
    assert seen == {database.installation_id}
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_database_from_a_newer_release_is_refused(backend, open_backend):
    with backend.database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = 'future'"))
    with pytest.raises(ConfigurationError, match="newer release"):
        open_backend()


def test_no_sqlite_writer_starts_during_anothers_checkpoint(backend, open_backend):
    """That would risk the WAL-reset bug. SQLite checkpoints within COMMIT, after its own lock has ended."""
    other = open_backend().database

    def write():
        with other.write():
            pass

    with ThreadPoolExecutor(1) as pool:
        with backend.database.write() as connection:
            connection.exec_driver_sql("COMMIT")
            writing = pool.submit(write)
            assert not wait([writing], timeout=0.5).done
        writing.result()


def test_a_writer_gives_up_on_a_lock_that_is_never_released(backend, monkeypatch):
    monkeypatch.setattr("service.storage.database._LOCK_WAIT_SECONDS", 0.05)
    with backend.database.write(), pytest.raises(UnavailableError, match="holds its lock"):
        backend.corpora.add(["some text"])


@on_each_database
def test_a_transaction_that_outlasts_the_closing_leaves_no_connection_open(backend):
    with backend.database.read() as connection:
        driver = connection.connection.driver_connection
        backend.close()
        assert connection.scalar(text("SELECT 1")) == 1
    with pytest.raises(connection.dialect.loaded_dbapi.Error, match="closed"):
        driver.execute("SELECT 1")


def test_a_corrupt_database_is_named(env, open_backend):
    Path(env["LDA_DATA_DIR"]).mkdir()
    Path(env["LDA_DATA_DIR"], "lda.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(CorruptDataError, match="backup"):
        open_backend()


def test_a_full_database_is_named(backend):
    with pytest.raises(DiskFullError), backend.database.write() as connection:
        connection.execute(text("PRAGMA max_page_count = 1"))
        connection.execute(text("INSERT INTO installation VALUES (zeroblob(1000000))"))


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("database_url", "mysql://user:secret@127.0.0.1/lda"),
        ("database_url", "secret"),
        ("database_url", "postgresql://user:secret@127.0.0.1:a,127.0.0.1:b/lda"),
        ("database_url", "sqlite://"),
        ("store_url", "relative/secret"),
        ("store_url", "s3://user:secret@bucket"),
        ("data_dir", "/dev/null/data"),
    ],
)
def test_an_unusable_location_is_refused_by_name(open_backend, setting, value):
    with pytest.raises(ConfigurationError, match=f"LDA_{setting.upper()}") as caught:
        open_backend(**{setting: value})
    assert "secret" not in caught.value.detail


@pytest.mark.integration
def test_an_unreachable_database_is_named_without_its_password(open_backend):
    with pytest.raises(UnavailableError, match="LDA_DATABASE_URL") as caught:
        open_backend(database_url=f"postgres://lda:secret@127.0.0.1:{free_port()}/lda")
    assert "secret" not in caught.value.detail


@pytest.mark.parametrize("store", ["folder", pytest.param("s3", marks=pytest.mark.integration)])
def test_blobs_are_checked_and_shards_travel(request, open_backend, monkeypatch, tmp_path, store):
    folder = {"LDA_STORE_URL": (tmp_path / "déjà vu #1 100%").as_uri()}
    for name, value in (request.getfixturevalue("s3").new_bucket() if store == "s3" else folder).items():
        monkeypatch.setenv(name, value)
    backend = open_backend()
    blobs, file = backend.blobs, tmp_path / "large"
    file.write_bytes(os.urandom(11 * 2**20))

    def read():
        return b"".join(blobs.chunks(blob, what="It", code="corrupt"))

    blob = blobs.put("corpora/large", file)
    assert read() == file.read_bytes()
    blobs.put("corpora/large", b"something else")
    with pytest.raises(CorruptDataError, match="checksum"):
        read()
    blobs.delete("corpora/large")
    blobs.delete("corpora/large")
    with pytest.raises(CorruptDataError, match="missing"):
        read()

    shards = BlobShardStore(blobs, "jobs/shards-1")
    shards.put("0", b"counts")
    blobs.put("jobs/shards-10/0", b"another attempt's")
    assert pickle.loads(pickle.dumps(shards)).get("0") == b"counts"
    blobs.discard_folder(shards.folder)
    assert blob_keys(backend) == ["jobs/shards-10/0"]


def test_a_stored_corpus_keeps_every_form_of_document(tmp_path):
    documents = [
        Document(id="007", text="two\nlines\r\u2028 \0 भारतीय"),
        Document(text=""),
        Document(tokens=["AAPL", "wall street"]),
        Document(tokens=[]),
        Document(counts={"a": 2}),
    ]
    assert write_corpus(tmp_path / "corpus", documents, DEFAULT_LIMITS).n_documents == 5
    assert list(read_corpus(tmp_path / "corpus")) == documents


def test_a_corpus_is_never_whole_in_memory(tmp_path):
    tracemalloc.start()
    try:
        write_corpus(tmp_path / "corpus", (f"{n} " + "word " * 4000 for n in range(1000)), DEFAULT_LIMITS)
        size = sum(len(document.text) for document in read_corpus(tmp_path / "corpus"))
        assert tracemalloc.get_traced_memory()[1] < size / 5
    finally:
        tracemalloc.stop()


def test_sweeping_spares_scratch_folders_in_use(backend):
    with backend.scratch.directory() as in_use:
        left_behind = in_use.with_name("left-behind")
        left_behind.mkdir()
        backend.scratch.sweep()
        assert list(in_use.parent.iterdir()) == [in_use]
    assert not in_use.exists()


def test_a_store_without_room_is_named_and_keeps_no_part_of_the_file(backend):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**23, limits[1]))
    try:
        with pytest.raises(DiskFullError):
            backend.blobs.put("models/large", bytes(2**24))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(backend.settings.data_dir.rglob("large*")) == []
