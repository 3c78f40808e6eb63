"""SQLite or PostgreSQL behind two kinds of transaction, with one clock and one set of errors."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from pydantic import BaseModel, ConfigDict
from sqlalchemy import (
    URL,
    Connection,
    Double,
    Engine,
    Row,
    Select,
    create_engine,
    event,
    exc,
    func,
    literal_column,
    make_url,
    select,
)

from service.errors import ConfigurationError, CorruptDataError, DiskFullError, ServiceError, UnavailableError
from service.settings import Settings
from service.storage import tables
from service.storage.disk import locked

_WRITE_LOCK = int.from_bytes(b"lda-svc")
_LOCK_WAIT_SECONDS = 30  # writes take milliseconds, so a wait this long means that the holder is stuck
# The system calls would otherwise wait for minutes on a host that has vanished.
_POSTGRES_TIMEOUTS = {"connect_timeout": "5", "keepalives_idle": "5", "tcp_user_timeout": "10000"}
# Alembic keeps its context in a module global.
_MIGRATING = threading.Lock()

Item = TypeVar("Item")


class Page(NamedTuple, Generic[Item]):
    items: list[Item]
    total: int


class RowModel(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True)


class Database:
    """Writers take turns under one lock.

    They are short and few, so this costs little, and every check-then-write in the service is atomic
    in the same way on both databases. Readers see a snapshot and wait for nobody.
    """

    def __init__(self, settings: Settings) -> None:
        url = _database_url(settings)
        self._is_sqlite = url.get_backend_name() == "sqlite"
        self._engine = _sqlite_engine(url) if self._is_sqlite else _postgres_engine(url)
        self._lease_ms = round(settings.lease_seconds * 1000)
        self.now = literal_column(
            "((julianday('now') - 2440587.5) * 86400)"
            if self._is_sqlite
            else "extract(epoch FROM statement_timestamp())::float8",
            Double[float](),
        )
        try:
            # Switching a new SQLite file to WAL fails, without waiting, if another process is at it too.
            with _MIGRATING, locked(Path(str(url.database)).parent) if self._is_sqlite else nullcontext():
                self.installation_id = self._migrate()
        except BaseException:
            self.disconnect()
            raise

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with _named_failures(), self._engine.connect() as connection:
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with _named_failures(), self._engine.begin() as connection:
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                # A process that is paused while it holds the lock is thrown out when its lease ends.
                idle = func.set_config("idle_in_transaction_session_timeout", str(self._lease_ms), True)
                wait = func.set_config("lock_timeout", f"{_LOCK_WAIT_SECONDS}s", True)
                connection.execute(select(idle, wait))
                connection.execute(select(func.pg_advisory_xact_lock(_WRITE_LOCK)))
            yield connection

    def disconnect(self) -> None:
        """The next transaction, if there is one, connects again."""
        self._engine.dispose()

    def _migrate(self) -> str:
        config = Config()
        config.set_main_option("script_location", "service.storage:migrations")
        with self.write() as connection:
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise ConfigurationError(
                    f"The database was written by a newer release or by another program ({error}). "
                    "Upgrade lda-service, or restore the backup made before the upgrade.",
                    "unknown_schema",
                ) from error
            return str(connection.scalar(select(tables.installation.c.id)))


def read_page(connection: Connection, query: Select[Any], limit: int, offset: int) -> Page[Row[Any]]:
    total = connection.execute(select(func.count()).select_from(query.order_by(None).subquery())).scalar_one()
    # Clamped, because an integer from a request may be wider than the database's.
    return Page(list(connection.execute(query.limit(min(limit, total)).offset(min(offset, total)))), total)


def _database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir.absolute() / "lda.sqlite"))
    try:
        url = make_url(settings.database_url)
    except (exc.ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg", query={**_POSTGRES_TIMEOUTS, **url.query})
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise ConfigurationError(
        "LDA_DATABASE_URL must look like postgresql://user:password@host/database or sqlite:////path/to/file."
    )


def _sqlite_engine(url: URL) -> Engine:
    Path(str(url.database)).parent.mkdir(parents=True, exist_ok=True)
    # Unbounded overflow: readers must not queue for a connection behind writers that wait for the lock.
    engine = create_engine(
        url, hide_parameters=True, max_overflow=-1, connect_args={"timeout": _LOCK_WAIT_SECONDS}
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.isolation_level = None  # `Database` begins transactions itself.
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres_engine(url: URL) -> Engine:
    try:
        return create_engine(url, hide_parameters=True, pool_pre_ping=True, pool_timeout=10)
    except ImportError as error:
        raise ConfigurationError(
            "LDA_DATABASE_URL names PostgreSQL, whose driver is not installed. Install the `postgres` extra."
        ) from error


@contextmanager
def _named_failures() -> Iterator[None]:
    try:
        yield
    except exc.TimeoutError as error:
        raise _away("every connection is busy") from error
    except exc.DBAPIError as error:
        named = _name_failure(error)
        if named is None:
            raise
        raise named from error


def _name_failure(error: exc.DBAPIError) -> ServiceError | None:
    code = getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", None)
    if code in ("SQLITE_FULL", "53100"):
        return DiskFullError("The database's disk is full. Free some space, then try again.")
    if code in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
        return CorruptDataError("The database file is corrupt. Restore it from a backup.", "corrupt_database")
    if isinstance(error, exc.OperationalError | exc.InterfaceError) or error.connection_invalidated:
        return _away(str(error.orig).partition("\n")[0])
    return None


def _away(reason: str) -> UnavailableError:
    return UnavailableError(
        f"The database is unavailable ({reason}). Try again shortly; if it lasts, check the database "
        "and LDA_DATABASE_URL.",
        "database_unavailable",
    )
