import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from service.errors import NotFoundError
from service.storage.registry import Registry
from tests.support.server import wait_until
from tests.support.stored import flip_a_byte, model_files, model_of, upload


def test_a_process_reads_its_own_writes_without_waiting_for_a_refresh(open_backend):
    backend = open_backend(refresh_seconds=1000)
    registry = backend.registry
    upload(backend, "sea", "law")
    assert registry.peek("news") is None
    key = registry.get("news").model.topic_keys[0]

    upload(backend, "sea", "law")
    assert registry.peek("news").version == 2
    backend.catalog.promote("news", 1)
    assert registry.peek("news").version == 1
    backend.catalog.name_topic("news@2", key, label="Sailing")
    assert registry.peek("news").model.label(0) == registry.peek("news@1").model.label(0) == "Sailing"
    assert not registry.get("news@2").live
    backend.catalog.delete("news@2")
    with pytest.raises(NotFoundError):
        registry.get("news@2")


def test_another_process_follows_changes_in_the_background(backend, open_backend):
    replica = open_backend().registry
    upload(backend, "sea", "law")
    key = replica.get("news").model.topic_keys[0]

    upload(backend, "sea", "law")
    wait_until(lambda: [loaded.version for loaded in replica.loaded()] == [2])
    backend.catalog.name_topic("news", key, label="Sailing")
    wait_until(lambda: replica.get("news").model.label(0) == "Sailing")
    backend.catalog.delete("news", force=True)
    wait_until(lambda: replica.loaded() == [])


def test_a_corrupt_live_version_does_not_displace_the_loaded_one(backend, open_backend, caplog):
    replica = open_backend().registry
    upload(backend, "sea", "law")
    [first] = model_files(backend)
    replica.get("news")
    upload(backend, "sea", "law", promote="never")
    backend.registry.get("news@2")
    [second] = set(model_files(backend)) - {first}
    flip_a_byte(second)

    backend.catalog.promote("news", 2)

    wait_until(lambda: any(getattr(record, "code", None) == "corrupt_model" for record in caplog.records))
    time.sleep(backend.settings.freshness_seconds)
    assert replica.peek("news").version == 1
    flip_a_byte(second)
    wait_until(lambda: replica.get("news").version == 2)


def test_the_cache_drops_what_was_used_least_recently(open_backend):
    size = model_of("sea", "law").nbytes
    backend = open_backend(model_cache_bytes=int(2.5 * size))
    for name in "abc":
        upload(backend, "sea", "law", name=name)

    for reference in ("a", "b", "a@1", "c"):
        backend.registry.get(reference)

    assert sorted(loaded.name for loaded in backend.registry.loaded()) == ["a", "c"]
    assert size < backend.registry.nbytes <= 2.5 * size
    assert backend.registry.get("b").name == "b"


def test_a_model_larger_than_the_cache_still_serves(open_backend):
    backend = open_backend(model_cache_bytes=1)
    upload(backend, "sea", "law", name="a")
    upload(backend, "sea", "law", name="b")
    backend.registry.preload()
    assert len(backend.registry.loaded()) == 1
    assert backend.registry.get("a").model.infer([["lawa"]]).topic_id[0] == 1
    assert [loaded.name for loaded in backend.registry.loaded()] == ["a"]


def test_simultaneous_requests_share_one_load(backend):
    upload(backend, "sea", "law")
    with ThreadPoolExecutor(8) as pool:
        loaded = list(pool.map(backend.registry.get, ["news"] * 8))
    assert all(each.model.alpha is loaded[0].model.alpha for each in loaded)


def test_preloading_skips_a_corrupt_model(backend):
    upload(backend, "sea", "law", name="good")
    [good] = model_files(backend)
    upload(backend, "sea", "law", name="bad")
    flip_a_byte(next(path for path in model_files(backend) if path != good))
    backend.registry.preload()
    assert [loaded.name for loaded in backend.registry.loaded()] == ["good"]


def test_a_change_reloads_only_the_live_version_and_the_others_when_asked(backend, open_backend, monkeypatch):
    registries = backend.registry, open_backend().registry
    for _ in range(5):
        upload(backend, "sea", "law")
    for registry in registries:
        for reference in ("news@1", "news@2", "news@3", "news@4", "news"):
            key = registry.get(reference).model.topic_keys[0]
    fetched, fetch = set(), Registry.fetch
    monkeypatch.setattr(Registry, "fetch", lambda self, one: fetched.add(str(one)) or fetch(self, one))

    backend.catalog.name_topic("news", key, label="Sailing")
    wait_until(lambda: registries[1].get("news").model.label(0) == "Sailing")
    assert fetched == {"news", "news@5"}

    for file in model_files(backend):
        file.unlink()  # What was loaded stays in memory.
    before = backend.registry.nbytes
    backend.catalog.delete("news@1")
    for registry in registries:
        assert registry.get("news@2").model.label(0) == "Sailing"
        wait_until(lambda registry=registry: registry.nbytes < before)
        with pytest.raises(NotFoundError):
            registry.get("news@1")
