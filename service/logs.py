"""One JSON object a line on standard error."""

import json
import logging
import os
import traceback
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from types import TracebackType
from typing import Any

from pydantic_core import to_json

from service.errors import ServiceError

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

# Whatever else a record holds was passed as `extra`. uvicorn adds the message again in colour.
_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "color_message"}


class RemoteError(Exception):
    """Holds `describe_exception` of a failure in another process, since a traceback cannot be pickled."""


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS}
        if record.exc_info and (error := record.exc_info[1]):
            fields["exception"] = describe_exception(error)
        # Unlike pydantic's encoder, this one takes any object and any string.
        return json.dumps(
            _line(record.name, record.levelno, record.getMessage(), fields),
            default=str,
            separators=(",", ":"),
        )


def log_directly(logger: logging.Logger, level: int, message: str, fields: dict[str, Any]) -> None:
    """The line that `logger.log` would write, without a log record, which costs as much as an E-step."""
    if logger.isEnabledFor(level):
        # As in `logging`, a full disk or a closed pipe must not fail the request.
        with suppress(OSError):
            os.write(2, to_json(_line(logger.name, level, message, fields)) + b"\n")


def _line(logger: str, level: int, message: str, fields: dict[str, Any]) -> dict[str, Any]:
    line = {
        "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "level": logging.getLevelName(level).lower(),
        "logger": logger,
        "message": message,
    }
    if current := request_id.get():
        line["request_id"] = current
    return line | fields


def describe_exception(error: BaseException) -> dict[str, Any]:
    """Where an exception arose, without its message, which may quote a document."""
    if isinstance(error, RemoteError):
        return dict(error.args[0])
    frames = traceback.extract_tb(error.__traceback__)
    described: dict[str, Any] = {
        "type": type(error).__name__,
        "frames": [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames],
    }
    if isinstance(error, OSError):
        described["reason"] = error.strerror
    if error.__cause__:
        described["cause"] = describe_exception(error.__cause__)
    return described


def configure_logging(level: str = "INFO") -> None:
    """Send every logger of this process through the JSON formatter. Other libraries only warn."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in ("service", "lda_engine", "uvicorn", "uvicorn.error", "uvicorn.access"):
        logger = logging.getLogger(name)
        logger.handlers.clear()
        logger.setLevel(level.upper())
        # uvicorn's own request line repeats ours, and holds the query string.
        logger.propagate = name != "uvicorn.access"


class Outage:
    """A reusable context for background work. It swallows failures, and logs the start and end of a run."""

    def __init__(self, logger: logging.Logger, message: str, **fields: object) -> None:
        self._logger = logger
        self._message = message
        self._fields = fields
        self.ongoing = False

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        if isinstance(error, Exception):
            self.report(error)
            return True
        if error is None and self.ongoing:
            self.ongoing = False
            self._logger.info("Recovered", extra={**self._fields, "problem": self._message})
        return False

    def report(self, error: Exception) -> None:
        if self.ongoing:
            return
        self.ongoing = True
        if isinstance(error, ServiceError):
            self._logger.warning(
                self._message, extra={**self._fields, "code": error.code, "detail": error.detail}
            )
        else:
            self._logger.error(self._message, extra=self._fields, exc_info=error)
