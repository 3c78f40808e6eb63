"""uvicorn's connection, with the two timeouts that it lacks and that an application cannot have."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.zttp_impl import ZttpProtocol

# Looking now and then costs a request nothing, where a timer for each would.
_LOOKS_A_TIMEOUT = 4


class _WholeAnswers:
    """A transport that sends a head with what follows it. A write costs a tenth of a small request."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._head = transport, b""
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        # Something always follows: uvicorn ends each answer with a write, even an empty one.
        if not self._head and data.startswith(b"HTTP/1.1 200"):
            self._head = data
        else:
            data, self._head = self._head + data, b""
            self._transport.write(data)


class TimedConnection(ZttpProtocol):
    """Drops a client that does not finish a request's headers, or takes no more of its answer."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, _WholeAnswers(transport)))
        self._period = self.app_state["runtime"].settings.client_timeout_seconds / _LOOKS_A_TIMEOUT
        self._seen: object = None
        self._looks = 0
        self._early = b""
        self._look()

    def data_received(self, data: bytes) -> None:
        """The next request may begin before this answer ends, and the parser has no room to keep it."""
        if self.cycle is not None and not (self.cycle.more_body or self.cycle.response_complete):
            self._early += data
            self.flow.pause_reading()
        else:
            super().data_received(data)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        early, self._early = self._early, b""
        if early and not self.transport.is_closing():
            self.data_received(early)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def resume_writing(self) -> None:
        self._seen = None
        super().resume_writing()

    def _look(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        answering = self.cycle is not None and not self.cycle.response_complete
        resting = self.timeout_keep_alive_task is not None
        waiting = (self.cycle, unsent) if unsent or not (answering or resting) else None
        self._looks = self._looks + 1 if waiting and waiting == self._seen else 0
        self._seen = waiting
        self._timer = self.loop.call_later(self._period, self._look)
        if self._looks == _LOOKS_A_TIMEOUT:
            self.transport.abort()

    def _should_upgrade(self) -> bool:
        """Java's client offers HTTP/2 with every request, and uvicorn would log two warnings for each."""
        return False
