"""Bringing a database's tables up to date, or reading them as if they were."""

import threading
from functools import cache
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Column, Connection, DefaultClause, cast, inspect, literal, null, select, table
from sqlalchemy.sql import ColumnElement, column

from service.errors import ConfigurationError
from service.storage import tables

# Alembic keeps its context in a module global.
_MIGRATING = threading.Lock()


def _config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "service.storage:migrations")
    return config


@cache
def _revisions() -> list[str]:
    """Newest first."""
    return [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()]


def is_current(connection: Connection) -> bool:
    found = MigrationContext.configure(connection).get_current_heads()
    if unknown := set(found).difference(_revisions()):
        raise ConfigurationError(
            f"The database was written by a newer release or by another program (schema {min(unknown)!r}). "
            "Upgrade lda-service, or restore the backup made before the upgrade.",
            "unknown_schema",
        )
    return _revisions()[0] in found


def migrate(connection: Connection) -> None:
    """The connection holds the write lock."""
    with _MIGRATING:
        if not is_current(connection):
            command.upgrade(_config(connection), "head")


def stand_ins(connection: Connection) -> str | None:
    """A WITH clause that hides each outdated table behind a query with the missing columns' defaults.

    None if a whole table is missing.
    """
    inspector, queries = inspect(connection), []
    for name, declared in tables.metadata.tables.items():
        if not inspector.has_table(name):
            return None
        present = {found["name"] for found in inspector.get_columns(name)}
        if present.issuperset(declared.c.keys()):
            continue
        columns = (
            column(one.name) if one.name in present else _default(one, connection) for one in declared.c
        )
        # In SQLite a bare name would mean the stand-in itself.
        source = table(name, schema="main" if connection.dialect.name == "sqlite" else None)
        query = select(*columns).select_from(source)
        queries.append(f"{name} AS ({query.compile(connection, compile_kwargs={'literal_binds': True})})")
    return f"WITH {', '.join(queries)} " if queries else ""


def _default(missing: Column[object], connection: Connection) -> ColumnElement[object]:
    default: Any = missing.server_default.arg if isinstance(missing.server_default, DefaultClause) else null()
    value: ColumnElement[Any] = literal(default) if isinstance(default, str) else default
    # SQLite has no such types, and would cast JSON to a number.
    typed = value if connection.dialect.name == "sqlite" else cast(value, missing.type)
    return typed.label(missing.name)
