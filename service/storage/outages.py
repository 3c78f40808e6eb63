"""Background work outlives failures, and logs a run of them once."""

import logging
from types import TracebackType

from service.errors import ServiceError


class Outage:
    """A reusable context that swallows exceptions. It logs the first of a run, and the recovery."""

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
