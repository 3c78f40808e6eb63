"""The queue and its leases, with the test in the worker's place."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from lda_engine import InvalidDocumentError, InvalidOptionsError, Iteration, Notice, TrainOptions
from service.errors import ConflictError, InvalidRequestError, NotFoundError, QueueFullError
from service.jobs.cleanup import clean_up
from service.jobs.leases import LeaseLost, Leases, Report
from service.jobs.queue import JobProgress, JobQueue
from service.storage import layout
from service.storage.model_file import ModelSummary, TopicNames
from service.storage.versions import PendingVersion
from tests.support.infrastructure import on_each_database
from tests.support.server import wait_until
from tests.support.stored import blob_keys, documents_on, ended, model_of, submit, upload

REPORT = Report(JobProgress(stage="training", iteration=1), [Iteration(iteration=1, seconds=0.5)])
BRIEF_LEASE = {"lease_seconds": 0.5}


@pytest.fixture
def queue(backend):
    return JobQueue(backend)


def pending_version(backend, lease):
    model, key = model_of("sea", "law"), layout.new_model_key()
    backend.loose_files.announce(key, job_id=lease.job_id)
    return PendingVersion(
        name=lease.name,
        blob=backend.blobs.put(key, model.to_bytes()),
        summary=ModelSummary.of(model),
        parent_version=lease.parent and lease.parent.record.version,
        parent_names=TopicNames(),
        job_id=lease.job_id,
    )


def publish(backend, lease):
    return Leases(backend).publish(lease, REPORT, pending_version(backend, lease), [])


@on_each_database
def test_each_job_is_claimed_once_and_a_name_runs_one_at_a_time(backend, open_backend, queue):
    jobs = [submit(backend, "sea", name=name) for name in ("a", "a", "b", "c")]
    workers = [Leases(open_backend()) for _ in range(6)]

    with ThreadPoolExecutor(6) as pool:
        claimed = {lease.job_id: lease for lease in pool.map(Leases.claim, workers) if lease}

    assert claimed.keys() == {jobs[0].id, jobs[2].id, jobs[3].id}
    assert [queue.get(job.id).attempts for job in jobs] == [1, 0, 1, 1]
    publish(backend, claimed[jobs[0].id])
    follower = workers[0].claim()
    assert (follower.job_id, follower.parent.record.version) == (jobs[1].id, 1)
    assert queue.counts() == {"queued": 0, "running": 3, "succeeded": 1, "failed": 0, "cancelled": 0}
    assert [job.id for job in queue.list(model="a", status="running").items] == [jobs[1].id]
    assert [job.id for job in queue.list(limit=2, offset=1).items] == [jobs[2].id, jobs[1].id]


@on_each_database
def test_a_replaced_attempt_can_write_nothing(backend, open_backend, queue):
    job = submit(backend, "sea")
    slow = Leases(open_backend(**BRIEF_LEASE))
    old = slow.claim()
    slow.renew(old, REPORT)
    new = wait_until(Leases(backend).claim)

    for write in (
        lambda: slow.renew(old, REPORT),
        lambda: slow.hand_back(old),
        lambda: slow.abandon(old, Notice("x", "y")),
        lambda: slow.fail(old, REPORT, Notice("x", "y")),
        lambda: publish(backend, old),
    ):
        with pytest.raises(LeaseLost):
            write()

    assert queue.get(job.id).history == []
    assert publish(backend, new).version == 1
    with pytest.raises(LeaseLost):
        publish(backend, new)
    assert queue.get(job.id).history == list(REPORT.history)


def test_attempts_are_capped_but_handing_back_is_free(open_backend):
    backend = open_backend(max_attempts=2, **BRIEF_LEASE)
    queue = JobQueue(backend)
    leases, job = Leases(backend), submit(backend, "sea")
    for _ in range(3):
        leases.hand_back(leases.claim())
    leases.claim()
    leases.abandon(wait_until(leases.claim), Notice("store_unavailable", "The store is away."))

    wait_until(lambda: leases.claim() is None and queue.get(job.id).finished)

    job = queue.get(job.id)
    assert (job.status, job.attempts, job.error.code) == ("failed", 5, "attempts_exhausted")
    assert "The store is away." in job.error.detail
    assert blob_keys(backend) == []


@on_each_database
def test_once_a_job_has_succeeded_a_replica_answers_with_its_version(backend, open_backend, queue):
    replica = open_backend().registry
    upload(backend, "sea", "law")
    for version in (2, 3, 4):
        assert replica.get("news").version == version - 1
        job = submit(backend, "sea")
        publish(backend, Leases(backend).claim())
        while not queue.get(job.id).finished:
            time.sleep(0.002)
        assert replica.get("news").version == queue.get(job.id).version == version


@on_each_database
def test_cancelling(backend, queue):
    queued, running, published = (submit(backend, "sea", name=name) for name in "abc")
    assert queue.cancel(queued.id).status == "cancelled"
    lease = Leases(backend).claim()
    assert queue.cancel(running.id).status == queue.cancel(running.id).status == "cancelled"
    with pytest.raises(LeaseLost):
        publish(backend, lease)
    publish(backend, Leases(backend).claim())
    with pytest.raises(ConflictError, match="c@1"):
        queue.cancel(published.id)
    with pytest.raises(NotFoundError):
        queue.cancel("\0")
    assert blob_keys(backend, "jobs") == []


@on_each_database
def test_an_idempotency_key_gives_one_job(open_backend):
    backend = open_backend(max_queued_jobs=1)
    queue = JobQueue(backend)

    def send(documents=("some text",), key="k\0"):
        return queue.submit("news", TrainOptions(), documents=documents, idempotency_key=key)

    with ThreadPoolExecutor(4) as pool:
        assert len({future.result().id for future in [pool.submit(send) for _ in range(4)]}) == 1
    with pytest.raises(InvalidRequestError, match="another body"):
        send(["other text"])
    with pytest.raises(QueueFullError, match="LDA_MAX_QUEUED_JOBS"):
        send(key="new")
    assert len(blob_keys(backend)) == 1
    queue.cancel(send().id)
    assert send().status == "cancelled"


def test_what_cannot_train_is_refused_at_once(backend, queue):
    with pytest.raises(InvalidOptionsError, match="continues from a live model, and there is none"):
        submit(backend, "sea", mode="update")
    with pytest.raises(InvalidDocumentError, match=r"documents\[1\]"):
        queue.submit("news", TrainOptions(), documents=["fine", {"counts": {"a": -1}}])
    with pytest.raises(InvalidDocumentError, match="no documents"):
        queue.submit("news", TrainOptions(), documents=[])
    with pytest.raises(NotFoundError, match="There is no corpus"):
        queue.submit("news", TrainOptions(), corpus_id="0" * 32)
    with pytest.raises(InvalidOptionsError, match="no live version"):
        queue.submit("news", TrainOptions())
    assert (queue.list().total, blob_keys(backend)) == (0, [])


@on_each_database
def test_what_a_job_uses_cannot_be_deleted(backend, queue):
    upload(backend, "sea", "law")
    corpus = backend.corpora.add(documents_on("sea"), filename="a\0.csv")
    job = queue.submit("news", TrainOptions(), corpus_id=corpus.id)
    Leases(backend).claim()
    upload(backend, "sea", "law")
    deletions = [
        lambda: backend.corpora.delete(corpus.id),
        lambda: backend.catalog.delete("news@1"),
        lambda: backend.catalog.delete("news", force=True),
    ]

    for delete in deletions:
        with pytest.raises(ConflictError, match=job.id):
            delete()

    queue.cancel(job.id)
    assert backend.corpora.list() == ([corpus], 1)
    for delete in deletions:
        delete()
    assert blob_keys(backend) == []


@on_each_database
def test_clean_up_removes_only_what_nothing_needs(backend, open_backend, tmp_path, queue):
    upload(backend, "sea", "law")
    backend.corpora.add(["some text"])
    done = submit(backend, "sea", name="done")
    publish(backend, Leases(backend).claim())
    running = submit(backend, "sea", name="running")
    pending_version(backend, Leases(backend).claim())
    backend.blobs.put("notes.txt", b"not the service's")
    needed = blob_keys(backend)
    backend.blobs.put(layout.inline_documents_key(done.id), b"left by a crash")
    upload_under_way = backend.loose_files.put(layout.new_model_key(), b"no row yet").blob_key
    partial = next(backend.settings.data_dir.rglob("models")) / "half.safetensors#1"
    partial.touch()
    ended(backend, done)

    clean_up(backend)
    assert blob_keys(backend) == sorted([*needed, upload_under_way])
    assert (queue.list().total, partial.exists()) == (2, True)

    time.sleep(0.05)
    impatient = {"job_retention_seconds": 0.001, "orphan_retention_seconds": 0.001}
    clean_up(open_backend(database_url=f"sqlite:///{tmp_path}/mistake.sqlite", **impatient))
    clean_up(open_backend(**impatient))
    assert (blob_keys(backend), partial.exists()) == (needed, False)
    assert [job.id for job in queue.list().items] == [running.id]
    assert backend.registry.get("done").version == 1
