"""PostgreSQL, PgBouncer and an S3 server on loopback, and the settings that point the service at them."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from uuid import uuid4

import httpx
import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, create_engine, make_url

from service.settings import Settings
from service.storage.backend import Backend
from tests.support.server import free_port, wait_until

DATABASES = ["sqlite", pytest.param("postgresql", marks=pytest.mark.integration)]


def settings_from(env, **overrides):
    """The settings that a process started with `env` would have."""
    named = {
        name.removeprefix("LDA_").lower(): value for name, value in env.items() if name.startswith("LDA_")
    }
    return Settings(**named | overrides)


def postgres_program(name):
    """Debian keeps the server's programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: -float(path.parent.name))
    found = shutil.which(name, path=os.pathsep.join([*map(str, debian), os.environ["PATH"]]))
    assert found, f"PostgreSQL's {name} is not installed"
    return found


class Postgres:
    """A private server. Stopping and starting it keeps its port and its data."""

    def __enter__(self):
        self.port = free_port()
        # Not pytest's folder, which the unprivileged user could not enter.
        self.folder = Path(tempfile.mkdtemp(prefix="lda-postgres-"))
        self._as_user = {"cwd": self.folder, "user": "nobody" if os.geteuid() == 0 else None}
        if self._as_user["user"]:
            shutil.chown(self.folder, "nobody")
        initdb = [
            postgres_program("initdb"),
            "data",
            "-U",
            "lda",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        ]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **self._as_user)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        command = [
            postgres_program("postgres"),
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            "",
            "-F",
        ]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, stderr=log, **self._as_user)
        wait_until(self._ready)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(60)

    def new_database(self):
        name = f"lda_{uuid4().hex}"
        subprocess.run(
            [postgres_program("createdb"), "--maintenance-db", self._url("postgres"), name], check=True
        )
        return self._url(name)

    def _url(self, database):
        return f"postgresql://lda@127.0.0.1:{self.port}/{database}"

    def _ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        return subprocess.call([postgres_program("pg_isready"), "-q", "-d", self._url("postgres")]) == 0


@contextmanager
def pgbouncer(postgres_port):
    """The port of a pooler in transaction mode, which passes its few sessions round between clients."""
    program = shutil.which("pgbouncer", path=f"/usr/sbin:{os.environ['PATH']}")
    assert program, "PgBouncer is not installed"
    port = free_port()
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as settings:
        settings.write(
            f"[databases]\n* = host=127.0.0.1 port={postgres_port} user=lda\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
        )
        settings.flush()
        as_user = ["--user", "nobody"] if os.geteuid() == 0 else []
        with subprocess.Popen([program, "--quiet", *as_user, settings.name]) as process:
            try:
                ready = [
                    postgres_program("pg_isready"),
                    "-q",
                    "-h",
                    "127.0.0.1",
                    "-p",
                    str(port),
                    "-dpostgres",
                ]
                wait_until(lambda: subprocess.call(ready) == 0)
                yield port
            finally:
                process.kill()


def copy_to_postgresql(sqlite_path, url):
    """The fixture's rows, in the tables that its release made there."""
    source = create_engine(f"sqlite:///{sqlite_path}")
    target = create_engine(make_url(url).set(drivername="postgresql+psycopg"))
    with source.connect() as old, target.begin() as new:
        config = Config(attributes={"connection": new})
        config.set_main_option("script_location", "service.storage:migrations")
        command.upgrade(config, old.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one())
        tables = MetaData()
        tables.reflect(old)
        for table in tables.sorted_tables:
            new.execute(table.delete())
            for row in old.execute(table.select()).mappings():
                new.execute(
                    table.insert().values({name: one for name, one in row.items() if one is not None})
                )
    source.dispose()
    target.dispose()


def s3_environment(url, bucket):
    """With keys and an endpoint given, the client looks for them nowhere else."""
    return {
        "LDA_STORE_URL": f"s3://{bucket}/lda",
        "AWS_ENDPOINT_URL": url,
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_REGION": "us-east-1",
        "AWS_ALLOW_HTTP": "true",
        "NO_PROXY": "127.0.0.1",
    }


class S3:
    """moto's server."""

    def __enter__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until(self._ready)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def new_bucket(self):
        """Its environment."""
        bucket = f"lda-{uuid4().hex}"
        httpx.put(f"{self.url}/{bucket}", trust_env=False, timeout=60).raise_for_status()
        return s3_environment(self.url, bucket)

    def _ready(self):
        assert self.process.poll() is None, "moto's server ended; is the `integration` group installed?"
        try:
            return httpx.get(f"{self.url}/moto-api/", trust_env=False).is_success
        except httpx.TransportError:
            return False


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def s3():
    with S3() as server:
        yield server


@pytest.fixture
def env(request, tmp_path):
    """The environment of an empty installation: on SQLite, or on what `on_each_database` chooses."""
    variables = {"LDA_DATA_DIR": str(tmp_path / "data"), "LDA_POLL_SECONDS": "0.05"}
    if getattr(request, "param", "sqlite") == "postgresql":
        variables["LDA_DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
    return variables


@pytest.fixture
def open_backend(env):
    """Each call stands for another process of the installation."""
    with ExitStack() as stack:
        yield lambda **overrides: stack.enter_context(Backend(settings_from(env, **overrides)))


@pytest.fixture
def backend(open_backend):
    return open_backend()


on_each_database = pytest.mark.parametrize("env", DATABASES, indirect=True)
