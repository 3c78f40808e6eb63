"""Bringing a database's tables up to date."""

import threading
from functools import cache

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from service.errors import ConfigurationError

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
