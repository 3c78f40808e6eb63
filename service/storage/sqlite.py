"""Connecting to an SQLite file, also on a disk that is full or cannot be written."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Engine, NullPool, create_engine, event

from service.errors import ConfigurationError

_OLDEST = (3, 35)  # for RETURNING
_RESERVE_BYTES = 2**20  # the log's index, and the log of some fifty deletions


def sqlite_engine(file: Path, *, lock_seconds: float) -> Engine:
    if sqlite3.sqlite_version_info < _OLDEST:
        raise ConfigurationError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and the service needs 3.35 or later. "
            "Use a newer build of Python, or set LDA_DATABASE_URL to PostgreSQL."
        )
    file.parent.mkdir(parents=True, exist_ok=True)
    read_only = file.exists() and not (os.access(file, os.W_OK) and os.access(file.parent, os.W_OK))

    def connect() -> sqlite3.Connection:
        # A reader must create the log if there is none, unless it is told that the file will not change.
        log = file.resolve().with_name(f"{file.resolve().name}-wal")
        mode = "mode=rwc" if not read_only else "mode=ro" if log.exists() else "mode=ro&immutable=1"
        # With no isolation level, `Database` begins transactions itself.
        return sqlite3.connect(
            f"{file.as_uri()}?{mode}", lock_seconds, isolation_level=None, check_same_thread=False, uri=True
        )

    # A process with other rights may yet change a read-only file, so each transaction opens that anew.
    # Otherwise unbounded overflow: readers must not queue for a connection behind writers that wait.
    pool: dict[str, Any] = {"poolclass": NullPool} if read_only else {"max_overflow": -1}
    engine = create_engine("sqlite:///file", creator=connect, hide_parameters=True, **pool)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        if not read_only:
            # Without `secure_delete`, an erased correction's text would stay in the file's free pages.
            for pragma in (
                "journal_mode = WAL",
                "synchronous = FULL",
                "foreign_keys = ON",
                "secure_delete = ON",
            ):
                connection.execute(f"PRAGMA {pragma}")

    return engine


@contextmanager
def using_the_reserve(file: Path) -> Iterator[None]:
    """Give up some room that is kept beside the database, since even opening and deleting take a little.

    The caller holds the writers' lock, and afterwards takes back as much as there is.
    """
    reserve = file.with_name(f"{file.name}-reserve")
    with suppress(OSError):
        reserve.unlink()
    try:
        yield
    finally:
        with suppress(OSError):
            reserve.write_bytes(os.urandom(_RESERVE_BYTES))  # Zeros take no room on a disk that compresses.
