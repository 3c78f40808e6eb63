"""kill -9 at each stage of a job. The stages are held open from outside, by locks and triggers."""

import signal
import sqlite3
from contextlib import closing, contextmanager

from sqlalchemy import text

from service.jobs.cleanup import clean_up
from service.jobs.queue import JobQueue
from service.storage.references import Reference
from tests.durability.processes import is_dead, trainer_of, wait_for_training, worker_process
from tests.support.infrastructure import on_each_database
from tests.support.server import Server, wait_until
from tests.support.stored import blob_keys, documents_on, ended, submit, working

BRIEF_LEASE = {"LDA_LEASE_SECONDS": "2"}
HOLDING = {
    "sqlite": (
        "CREATE TRIGGER hold BEFORE INSERT ON versions BEGIN SELECT json('malformed'); END",
        "DROP TRIGGER hold",
    ),
    "postgresql": (
        "CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE lock_not_available; END'; "
        "CREATE TRIGGER hold BEFORE INSERT ON versions EXECUTE FUNCTION hold()",
        "DROP TRIGGER hold ON versions",
    ),
}


def assert_published_once(backend, job, *, attempts):
    job = ended(backend, job)
    assert (job.status, job.version, job.attempts, job.error) == ("succeeded", 1, attempts, None)
    assert [version.job_id for version in backend.catalog.get("news").versions] == [job.id]
    iterations = [entry.iteration for entry in job.history]
    assert iterations == sorted(set(iterations)) != []
    assert sorted(backend.registry.get("news").model.infer([["seaa"], ["lawa"]]).topic_id) == [0, 1]
    clean_up(backend)
    assert blob_keys(backend) == [backend.registry.fetch(Reference("news"))[0].blob.blob_key]
    assert list((backend.settings.data_dir / "scratch").iterdir()) == []


def assert_finished_by_another_worker(backend, job, *, attempts):
    assert not JobQueue(backend).get(job.id).finished
    assert backend.catalog.list().total == 0
    with working(backend):
        assert_published_once(backend, job, attempts=attempts)


@contextmanager
def holding_it_after_the_blob_is_written(backend, open_backend):
    """A trigger makes publishing fail as an outage does. Then the test takes the write lock instead."""
    database = open_backend(lease_seconds=600).database
    with database.write() as connection:
        hold, release = HOLDING[connection.dialect.name]
        connection.exec_driver_sql(hold)
    wait_until(lambda: blob_keys(backend, "models"), seconds=240)
    with database.write() as connection:
        connection.exec_driver_sql(release)
        yield


@on_each_database
def test_a_server_killed_with_a_job_queued(env, backend, tmp_path):
    with Server(tmp_path, env=env | {"LDA_RUN_JOBS": "false"}) as server:
        body = {"model": "news", "documents": documents_on("sea", "law"), "n_topics": 2}
        response = server.client.post("/train", json=body)
        server.kill()
    assert response.status_code == 202
    assert_finished_by_another_worker(backend, JobQueue(backend).get(response.json()["id"]), attempts=1)


@on_each_database
def test_a_server_killed_while_training(env, backend, tmp_path):
    with Server(tmp_path, env=env | BRIEF_LEASE) as server:
        job = submit(backend, "sea", "law", max_iter=3000, tol=0)
        trainer = trainer_of(server.process.pid)
        wait_for_training(backend, job.id)
        server.kill()
    wait_until(lambda: is_dead(trainer))
    assert_finished_by_another_worker(backend, job, attempts=2)


@on_each_database
def test_a_worker_killed_with_the_blob_written(env, backend, open_backend, tmp_path):
    job = submit(backend, "sea", "law")
    with (
        worker_process(env | BRIEF_LEASE, tmp_path / "log") as worker,
        holding_it_after_the_blob_is_written(backend, open_backend),
    ):
        worker.kill()
    assert_finished_by_another_worker(backend, job, attempts=2)


@contextmanager
def stalling_sqlite(backend):
    def is_stalled():
        with closing(sqlite3.connect(backend.settings.data_dir / "lda.sqlite", timeout=1.5)) as connection:
            try:
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                return True
        return False

    with backend.database.write() as connection:
        connection.exec_driver_sql(
            "CREATE TRIGGER stall BEFORE UPDATE ON jobs WHEN NEW.status = 'succeeded' BEGIN "
            "SELECT (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n); END"
        )
    yield is_stalled
    with backend.database.write() as connection:
        connection.exec_driver_sql("DROP TRIGGER stall")


@contextmanager
def stalling_postgres(backend):
    with backend.database.write() as connection:
        connection.exec_driver_sql(
            "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS "
            "'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END'; "
            "CREATE TRIGGER stall BEFORE UPDATE ON jobs FOR EACH ROW WHEN (NEW.status = 'succeeded') "
            "EXECUTE FUNCTION stall()"
        )
    with backend.database.read() as connection:
        connection.execute(text("SELECT pg_advisory_xact_lock(1)"))
        yield lambda: connection.scalar(text("SELECT count(*) FROM pg_locks WHERE objid = 1 AND NOT granted"))


@on_each_database
def test_a_worker_killed_while_publishing(env, backend, tmp_path):
    """The version's row is written and the job's is not, in a transaction that never commits."""
    job = submit(backend, "sea", "law")
    stalling = stalling_postgres if "LDA_DATABASE_URL" in env else stalling_sqlite
    with stalling(backend) as is_stalled, worker_process(env | BRIEF_LEASE, tmp_path / "log"):
        wait_until(lambda: blob_keys(backend, "models") and is_stalled(), seconds=240)
    assert_finished_by_another_worker(backend, job, attempts=2)


@on_each_database
def test_a_paused_worker_that_wakes_up_cannot_publish(env, backend, open_backend, tmp_path):
    """On PostgreSQL it is even granted the write lock while paused, and must be thrown out."""
    job, log = submit(backend, "sea", "law"), tmp_path / "log"
    with worker_process(env | BRIEF_LEASE, log) as paused:
        with holding_it_after_the_blob_is_written(backend, open_backend):
            paused.send_signal(signal.SIGSTOP)
        with working(backend):
            wait_until(lambda: JobQueue(backend).get(job.id).attempts == 2)
            # Woken while the job is still running, so that only the attempt's number can stop it.
            paused.send_signal(signal.SIGCONT)
            wait_until(lambda: "taken over" in log.read_text())
            assert_published_once(backend, job, attempts=2)
