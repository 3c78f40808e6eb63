"""PostgreSQL as it is deployed: with other defaults, behind a pooler, and with few rights."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import psycopg
import pytest
from sqlalchemy import make_url

from service.errors import UnavailableError
from service.jobs.cleanup import clean_up
from service.storage import database, layout
from service.storage.versions import change_model
from tests.support.infrastructure import copy_to_postgresql, pgbouncer
from tests.support.server import ROOT, free_port
from tests.support.stored import blob_keys, upload

pytestmark = [pytest.mark.integration, pytest.mark.parametrize("env", ["postgresql"], indirect=True)]


@pytest.fixture
def url(env):
    return make_url(env["LDA_DATABASE_URL"])


def execute(url, statements):
    with psycopg.connect(str(url), autocommit=True) as connection:
        connection.execute(statements)


def as_new_role(url, rights):
    role = f"role_{uuid4().hex}"
    execute(url, f"CREATE ROLE {role} LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    execute(url, f"GRANT {rights} ON ALL TABLES IN SCHEMA public TO {role}")
    return str(url.set(username=role))


def assert_writers_take_turns(backends):
    with ThreadPoolExecutor(8) as threads:
        added = threads.map(lambda backend: upload(backend, "sea", "law").version, backends * 12)
        assert sorted(added) == list(range(1, 12 * len(backends) + 1))
    assert backends[0].catalog.list().total == 1


def assert_refused(change):
    with pytest.raises(UnavailableError, match="write access to the database") as caught:
        change()
    assert caught.value.code == "storage_read_only"


def test_the_servers_default_isolation_level_does_not_matter(url, open_backend):
    execute(url, f"ALTER DATABASE {url.database} SET default_transaction_isolation = 'serializable'")
    assert_writers_take_turns([open_backend(), open_backend()])


def test_it_works_behind_pgbouncer_in_transaction_mode(url, open_backend):
    with pgbouncer(url.port) as port:
        pooled = str(url.set(port=port))
        backends = [open_backend(database_url=pooled) for _ in range(2)]
        assert_writers_take_turns(backends)
        # The driver would prepare a statement that is repeated with no rollback between, as a heartbeat is.
        for backend in backends * 40:
            with backend.database.write() as connection:
                change_model(connection, "news")


def test_a_role_that_cannot_create_tables_needs_them_made_once(url, open_backend):
    assert_refused(lambda: open_backend(database_url=as_new_role(url, "ALL")))
    open_backend()
    backend = open_backend(database_url=as_new_role(url, "SELECT, INSERT, UPDATE, DELETE"))
    assert upload(backend, "sea", "law").promoted


@pytest.mark.parametrize("limit", ["role", "transactions"])
def test_a_read_only_database_serves_what_it_has(url, backend, open_backend, limit):
    upload(backend, "sea", "law")
    unknown = backend.blobs.put(
        layout.inline_documents_key(layout.new_id()), b"newer than a copy of the database"
    )
    if limit == "role":
        url = as_new_role(url, "SELECT")
    else:
        execute(url, f"ALTER DATABASE {url.database} SET default_transaction_read_only = on")
    reader = open_backend(database_url=str(url), orphan_retention_seconds=1e-6)
    assert reader.registry.get("news").version == 1
    assert_refused(lambda: reader.catalog.delete("news", force=True))
    assert_refused(lambda: clean_up(reader))
    assert unknown.blob_key in blob_keys(backend)


def test_older_tables_are_refused_until_their_owner_migrates_them(url, env, open_backend):
    shutil.copytree(ROOT / "tests/fixtures/data-v1", env["LDA_DATA_DIR"])
    copy_to_postgresql(f"{env['LDA_DATA_DIR']}/lda.sqlite", url)
    assert_refused(lambda: open_backend(database_url=as_new_role(url, "ALL")))
    open_backend()
    backend = open_backend(database_url=as_new_role(url, "SELECT"))
    assert list(backend.registry.get("news").model.labels.values()) == ["Sailing"]


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_the_databases_encoding_does_not_matter(url, open_backend, encoding):
    name = f"lda_{uuid4().hex}"
    execute(url, f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0")
    backend = open_backend(database_url=str(url.set(database=name)))
    upload(backend, "sea", "law")
    key = backend.registry.get("news").model.topic_keys[0]
    assert backend.catalog.name_topic("news", key, label="航海 é ⛵").model.label(0) == "航海 é ⛵"


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://lda:pass,word@127.0.0.1:{away},127.0.0.1:{port}/{name}?target_session_attrs=read-write",
        "postgres://lda@[::1]:{away},127.0.0.1:{port}/{name}",
        "postgresql://lda@/{name}?host=127.0.0.1,127.0.0.1&port={away},{port}",
    ],
)
def test_a_url_may_list_several_hosts(url, backend, open_backend, form):
    listed = form.format(away=free_port(), port=url.port, name=url.database)
    assert open_backend(database_url=listed).database.installation_id == backend.database.installation_id


def test_a_statement_that_gets_no_answer_is_given_up(open_backend, monkeypatch):
    monkeypatch.setattr(database, "_SILENCE_SECONDS", 2)
    backend = open_backend()
    with pytest.raises(UnavailableError, match="no answer"), backend.database.read() as connection:
        connection.exec_driver_sql("SELECT pg_sleep(60)")
    assert backend.catalog.list().total == 0
