"""One JSON object a line on standard error."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

# Whatever else a record holds was passed as `extra`. uvicorn adds the message again in colour.
_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "color_message"}
_encode = json.JSONEncoder(default=str, separators=(",", ":")).encode


class RemoteError(Exception):
    """Holds `describe_exception` of a failure in another process, since a traceback cannot be pickled."""


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if current := request_id.get():
            line["request_id"] = current
        line.update({name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS})
        if record.exc_info and (error := record.exc_info[1]):
            line["exception"] = describe_exception(error)
        return _encode(line)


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
    for name in ("service", "uvicorn", "uvicorn.error", "uvicorn.access"):
        logger = logging.getLogger(name)
        logger.handlers.clear()
        logger.setLevel(level.upper())
        # uvicorn's own request line repeats ours, and holds the query string.
        logger.propagate = name != "uvicorn.access"
