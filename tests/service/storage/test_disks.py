"""The data folder is on a disk that is full, or read-only. Both are real, so these tests mount one."""

import shutil
import sqlite3
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from service.errors import ConfigurationError, DiskFullError, UnavailableError
from service.jobs.queue import JobQueue
from service.storage.backend import Backend
from tests.support.infrastructure import settings_from
from tests.support.server import ROOT, Server
from tests.support.stored import documents_on, model_of, submit, upload


@contextmanager
def mounted(folder, *arguments):
    folder.mkdir()
    if subprocess.run(["mount", *arguments, folder], capture_output=True, check=False).returncode:
        pytest.skip("Only root on Linux can mount a small or read-only file system.")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def disk(env):
    with mounted(Path(env["LDA_DATA_DIR"]), "-t", "tmpfs", "-o", "size=8m", "tmpfs") as folder:
        yield folder


def fill(disk):
    with (disk / "filler").open("ab", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(4096))
    assert shutil.disk_usage(disk).free == 0


def test_a_full_disk_refuses_additions_and_lets_everything_be_deleted(disk, backend):
    for _ in range(3):
        upload(backend, "sea", "law")
    corpus = backend.corpora.add(documents_on("sea"))
    job = submit(backend, "art", "war", name="other")
    fill(disk)
    for add in (
        lambda: upload(backend, "sea", "law"),
        lambda: backend.corpora.add(["text"]),
        lambda: submit(backend, "sea", "law"),
        lambda: backend.catalog.promote("news", 1),
    ):
        with pytest.raises(DiskFullError):
            add()
    for free in (
        lambda: JobQueue(backend).cancel(job.id),
        lambda: backend.kept.erase("news"),
        lambda: backend.corpora.delete(corpus.id),
        lambda: backend.catalog.delete("news@1"),
        lambda: backend.catalog.delete("news", force=True),
    ):
        fill(disk)
        free()
    assert [path for path in (disk / "blobs").rglob("*") if path.is_file()] == []

    (disk / "filler").unlink()
    assert upload(backend, "sea", "law").version == 4


def test_the_service_starts_again_on_a_full_disk(disk, env, open_backend):
    with Backend(settings_from(env)) as before:
        upload(before, "sea", "law")
    fill(disk)
    backend = open_backend()
    assert backend.registry.get("news").version == 1
    backend.catalog.delete("news", force=True)
    assert backend.catalog.list().total == 0


@pytest.mark.parametrize("stored", [None, "data-v1"])
def test_a_start_that_finds_no_room_at_all_names_the_disk(disk, open_backend, stored):
    if stored:
        shutil.copytree(ROOT / "tests/fixtures" / stored, disk, dirs_exist_ok=True)
    fill(disk)
    with pytest.raises(DiskFullError, match="disk is full"):
        open_backend()


def test_a_read_only_folder_is_served_once_migrated_and_refuses_changes_by_name(open_backend, tmp_path):
    stored = shutil.copytree(ROOT / "tests/fixtures/data-v1", tmp_path / "stored")
    with (
        mounted(tmp_path / "view", "-o", "bind,ro", stored) as view,
        pytest.raises(UnavailableError, match=r"upgraded first.*write access"),
    ):
        open_backend(data_dir=view)
    open_backend(data_dir=stored).close()
    with mounted(tmp_path / "data", "-o", "bind,ro", stored), Server(tmp_path) as server:
        client = server.client
        for count in (1, 2000):  # on the event loop, and in a helper
            answer = client.post("/infer", json={"model": "news", "documents": ["seaa seab"] * count}).json()
            assert [result["label"] for result in answer["results"]] == ["Sailing"] * count
        totals = [client.get(path).json()["total"] for path in ("/models", "/corpora", "/jobs")]
        assert totals == [1, 1, 2]
        assert client.get("/models/news@2/file").status_code == 200
        for response in (
            client.post("/train", json={"documents": documents_on("sea", "law")}),
            client.post("/corpora", files={"file": ("news.txt", "some text")}),
            client.post("/models/news/versions", files={"file": model_of("sea", "law").to_bytes()}),
            client.patch("/topics/0?model=news", json={"label": "Other"}),
            client.put("/models/news/live", json={"version": 2}),
            client.delete("/models/news@2"),
        ):
            assert (response.status_code, response.json()["code"]) == (503, "storage_read_only")
    assert '"ERROR"' not in server.log


def test_a_read_only_view_follows_a_process_that_writes(env, open_backend, tmp_path):
    stored = shutil.copytree(ROOT / "tests/fixtures/data-v1", env["LDA_DATA_DIR"])
    open_backend().close()
    with mounted(tmp_path / "view", "-o", "bind,ro", stored) as view:
        reader = open_backend(data_dir=view)
        key = reader.catalog.live("news").model.topic_keys[0]
        open_backend().catalog.name_topic("news", key, category="Leisure")
        assert reader.catalog.live("news").model.categories == {key: "Leisure"}


def test_an_old_sqlite_is_named_at_the_start(open_backend, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(ConfigurationError, match=r"needs 3\.35"):
        open_backend()
