"""Connecting to PostgreSQL, directly or through a pooler. Imported late: psycopg is an extra."""

import re
import time
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from sqlalchemy import URL, Engine, create_engine, event, make_url

Result = TypeVar("Result")

# The system calls would otherwise wait for minutes on a host that has vanished.
_TIMEOUTS = {"connect_timeout": "5", "keepalives_idle": "5", "tcp_user_timeout": "10000"}


class _Connection(psycopg.Connection[Any]):
    """Gives up on a server that hangs. Its host still acknowledges packets, so no timeout of libpq's does."""

    silence_seconds: float

    def wait(self, gen: PQGen[Result], *arguments: Any, **options: Any) -> Result:
        return super().wait(self._until_silent(gen), *arguments, **options)

    def _until_silent(self, exchange: PQGen[Result]) -> PQGen[Result]:
        heard_at = time.monotonic()
        try:
            wanted = next(exchange)
            while True:
                if ready := (yield wanted):
                    heard_at = time.monotonic()
                elif time.monotonic() - heard_at > self.silence_seconds:
                    self.close()
                    raise psycopg.OperationalError(f"no answer in {self.silence_seconds:g} seconds")
                wanted = exchange.send(ready)
        except StopIteration as end:
            result: Result = end.value
            return result


def _parsed(text: str) -> URL:
    """libpq lists several hosts before the path, and SQLAlchemy in the query."""
    several = re.fullmatch(r"([^/]+//(?:[^@]*@)?)([^/?@]*,[^/?@]*)([/?][^@]*)?", text)
    if several is None:
        return make_url(text)
    places = [make_url(f"postgresql://{place}") for place in several[2].split(",")]
    hosts = {
        "host": ",".join(place.host or "" for place in places),
        "port": ",".join(str(place.port or "") for place in places),
    }
    return make_url(several[1] + (several[3] or "")).update_query_dict(hosts)


def postgres_engine(address: str, *, silence_seconds: float) -> Engine:
    url = _parsed(address)
    # Whatever the database's encoding: with SQL_ASCII, the driver would otherwise give bytes for text.
    query = {**_TIMEOUTS, **url.query, "client_encoding": "utf8"}
    engine = create_engine(
        url.set(drivername="postgresql+psycopg", query=query),
        # Whatever the server's default: a writer must see what was committed while it waited for the lock.
        isolation_level="READ COMMITTED",
        hide_parameters=True,
        pool_pre_ping=True,
        pool_timeout=0.1,  # `Database` decides whether to wait longer.
    )

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: Any, _record: Any, arguments: Any, options: Any) -> _Connection:
        # A pooler may run each transaction in another session, which lacks what was prepared in the last.
        connection = _Connection.connect(*arguments, **options | {"prepare_threshold": None})
        connection.silence_seconds = silence_seconds
        return connection

    return engine
