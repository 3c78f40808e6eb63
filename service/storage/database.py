"""SQLite or PostgreSQL behind two kinds of transaction, with one clock and one set of errors."""

import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import (
    Connection,
    Double,
    Engine,
    Row,
    Select,
    exc,
    func,
    literal_column,
    make_url,
    select,
)

from service.errors import ConfigurationError, CorruptDataError, DiskFullError, ServiceError, UnavailableError
from service.settings import Settings
from service.storage import schema, tables
from service.storage.disk import check_writable, locked, read_only
from service.storage.records import Page
from service.storage.sqlite import sqlite_engine, using_the_reserve

_WRITE_LOCK = int.from_bytes(b"lda-svc")
_LOCK_WAIT_SECONDS = 30  # writes take milliseconds, so a wait this long means that the holder is stuck
_SILENCE_SECONDS = _LOCK_WAIT_SECONDS + 5  # by then a server that works has answered, or refused the lock
_QUEUE_SECONDS = 2  # a queue for connections that has not moved for this long is behind a server that hangs
_URL_FORMS = (
    "LDA_DATABASE_URL must look like postgresql://user:password@host/database or sqlite:////path/to/file."
)


class Database:
    """Writers take turns under one lock.

    They are short and few, so this costs little, and every check-then-write in the service is atomic
    in the same way on both databases. Readers see a snapshot and wait for nobody.
    """

    def __init__(self, settings: Settings) -> None:
        self._file = _sqlite_file(settings)
        self._engine = (
            sqlite_engine(self._file, lock_seconds=_LOCK_WAIT_SECONDS)
            if self._file
            else _postgres_engine(str(settings.database_url))
        )
        self._lease_ms = round(settings.lease_seconds * 1000)
        self._unanswered_since: float | None = None
        self._closed = False
        self.now = literal_column(
            "((julianday('now') - 2440587.5) * 86400)"
            if self._file
            else "extract(epoch FROM statement_timestamp())::float8",
            Double[float](),
        )
        try:
            # Switching a new file to WAL fails at once if another process is at it.
            with self._turn(frees_room=True):
                self._migrate()
                with self.read() as connection:
                    self.installation_id = str(connection.scalar(select(tables.installation.c.id)))
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._connection() as connection:
            if self._file:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self, *, frees_room: bool = False) -> Iterator[Connection]:
        """One that `frees_room`, itself or by what it lets the caller delete, works on a full disk."""
        with self._turn(frees_room=frees_room), self._transaction() as connection:
            yield connection

    def empty_log(self) -> None:
        """After an erasure, since SQLite's log still holds the rows as they were."""
        if self._file:
            with self._turn(frees_room=True), self._connection() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()

    def disconnect(self) -> None:
        """The next transaction, if there is one, connects again."""
        self._engine.pool.dispose()

    def close(self) -> None:
        """A thread that is still at work may finish, and leaves no connection open."""
        self._closed = True
        self.disconnect()

    @contextmanager
    def _turn(self, *, frees_room: bool) -> Iterator[None]:
        """SQLite's own lock ends before the checkpoint that follows a commit. This one covers both.

        Without that, a commit during another's checkpoint can corrupt the file: the WAL-reset bug, which
        was fixed only in SQLite 3.44.6, 3.50.7 and 3.51.3.
        """
        with ExitStack() as stack:
            if self._file:
                try:
                    stack.enter_context(locked(self._file.parent, seconds=_LOCK_WAIT_SECONDS))
                except BlockingIOError:
                    raise _away("another process holds its lock") from None
                if frees_room:
                    stack.enter_context(using_the_reserve(self._file))
            yield

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._connection() as connection:
            if self._file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                # A process that is paused while it holds the lock is thrown out when its lease ends.
                idle = func.set_config("idle_in_transaction_session_timeout", str(self._lease_ms), True)
                wait = func.set_config("lock_timeout", f"{_LOCK_WAIT_SECONDS}s", True)
                connection.execute(select(idle, wait))
                connection.execute(select(func.pg_advisory_xact_lock(_WRITE_LOCK)))
            yield connection
            connection.commit()

    def _migrate(self) -> None:
        with self.read() as connection:
            if schema.is_current(connection):
                return
        try:
            with self._transaction() as connection:
                schema.migrate(connection)
        except (UnavailableError, DiskFullError) as error:
            detail = f"The database's tables must be created or upgraded first. {error.detail}"
            raise type(error)(detail, error.code) from error

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._connect() as connection:
                yield connection
        except exc.DBAPIError as error:
            named = self._name_failure(error)
            if named is None:
                raise
            raise named from error
        finally:
            if self._closed:
                self.disconnect()

    def _connect(self) -> Connection:
        """Callers of a database that hangs are turned away, or they would hold all of a server's threads."""
        while True:
            since = self._unanswered_since = self._unanswered_since or time.monotonic()
            try:
                connection = self._engine.connect()
            except exc.TimeoutError as error:
                if time.monotonic() - since > _QUEUE_SECONDS:
                    raise _away("every connection is waiting for an answer") from error
            else:
                self._unanswered_since = None
                return connection

    def _name_failure(self, error: exc.DBAPIError) -> ServiceError | None:
        code = getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", None) or ""
        reason = str(error.orig).partition("\n")[0]
        if code in ("SQLITE_FULL", "53100"):
            return DiskFullError(
                "The database's disk is full. Free some space, for example by deleting old versions and "
                "corpora, then try again."
            )
        if code in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
            return CorruptDataError(
                "The database file is corrupt. Restore it from a backup.", "corrupt_database"
            )
        # PostgreSQL's: a read-only transaction, a missing privilege, and no schema that the role may use.
        if code.startswith("SQLITE_READONLY") or code in ("25006", "42501", "3F000"):
            return read_only(
                f"The database refuses ({reason})",
                "the database, and for a first start or an upgrade the right to create and alter its tables",
            )
        if self._file and code.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN")):
            check_writable(self._file.parent)  # SQLite does not pass on the system's reason.
        if isinstance(error, exc.OperationalError | exc.InterfaceError) or error.connection_invalidated:
            return _away(reason)
        return None


def read_page(connection: Connection, query: Select[Any], limit: int, offset: int) -> Page[Row[Any]]:
    total = connection.execute(select(func.count()).select_from(query.order_by(None).subquery())).scalar_one()
    # Clamped, because an integer from a request may be wider than the database's.
    return Page(list(connection.execute(query.limit(min(limit, total)).offset(min(offset, total)))), total)


def _sqlite_file(settings: Settings) -> Path | None:
    """None for PostgreSQL."""
    if settings.database_url is None:
        return settings.data_dir.absolute() / "lda.sqlite"
    if re.match(r"postgres(ql)?(\+\w+)?://", settings.database_url):
        return None
    with suppress(exc.ArgumentError, ValueError):
        url = make_url(settings.database_url)
        if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
            return Path(str(url.database)).absolute()
    raise ConfigurationError(_URL_FORMS)


def _postgres_engine(url: str) -> Engine:
    try:
        from service.storage.postgres import postgres_engine
    except ImportError as error:
        raise ConfigurationError(
            "LDA_DATABASE_URL names PostgreSQL, whose driver is not installed. Install the `postgres` extra."
        ) from error
    try:
        return postgres_engine(url, silence_seconds=_SILENCE_SECONDS)
    except (exc.ArgumentError, ValueError):
        raise ConfigurationError(_URL_FORMS) from None  # The cause may quote the password.


def _away(reason: str) -> UnavailableError:
    return UnavailableError(
        f"The database is unavailable ({reason}). Try again shortly; if it lasts, check the database "
        "and LDA_DATABASE_URL.",
        "database_unavailable",
    )
