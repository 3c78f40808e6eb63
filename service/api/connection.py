"""uvicorn's connection over httptools, with what that lacks and an application cannot add.

That is: a body beside an offer of HTTP/2, a limit on headers, timeouts, and closing without losing an answer.
"""

import asyncio
import socket
from collections.abc import Sized
from contextlib import suppress
from typing import Any, cast

import httptools
from uvicorn.protocols.http.flow_control import CLOSE_HEADER, FlowControl
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_MOST_HEADERS = 100
_HEAD_BYTES = (_MOST_HEADERS + 1) * 16 * 2**10
# Looking now and then costs a request nothing, where a timer for each would.
_LOOKS_A_TIMEOUT = 4
_PROBE_SECONDS = 0.1


class _Transport:
    """Sends an answer's head with its body, and closes in stages (RFC 9112, 9.6)."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop = transport, loop
        self._held = b""
        self._sent_ahead = 0
        self.mid_request = self.lingers = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def is_closing(self) -> bool:
        return self.lingers or self._transport.is_closing()

    def write(self, data: bytes) -> None:
        """A write costs a tenth of a small request, so it waits a turn of the event loop for a second."""
        if self._held:
            self._flush(data)
        else:
            self._held, self._sent_ahead = data[self._sent_ahead :], 0
            self._loop.call_soon(self._flush)

    def _flush(self, more: bytes = b"") -> None:
        held, self._held = self._held, b""
        if held and not self.is_closing():
            self._transport.writelines((held, more))

    def send_first_byte(self) -> None:
        """Every answer begins with the same one, so it can go ahead of the rest."""
        self._flush()
        self._transport.write(b"H")
        self._sent_ahead = 1

    def close(self) -> None:
        """With a request still arriving, a plain close is a reset, and the client may lose the answer."""
        self._flush()
        if self.mid_request and not self.is_closing():
            self.lingers = True
            self._transport.write_eof()
            self._transport.resume_reading()
        else:
            self._transport.close()


class _Flow(FlowControl):
    """Reads no more while requests wait their turn. uvicorn would queue as many as a client can send."""

    def __init__(self, transport: asyncio.Transport, waiting: Sized) -> None:
        super().__init__(transport)
        self._waiting = waiting

    def resume_reading(self) -> None:
        if self.read_paused and not self._waiting:
            super().resume_reading()


class Connection(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._wire = _Transport(transport, self.loop)
        super().connection_made(cast(asyncio.Transport, self._wire))
        self.flow = _Flow(transport, self.pipeline)
        self._head_bytes = 0
        self._patience = self.app_state["runtime"].settings.client_timeout_seconds
        self._seen: object = None
        self._since = 0.0
        self._look()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._wire.lingers:
            return
        self._unset_keepalive_if_required()
        self._head_bytes += len(data)
        try:
            self._feed(data)
            self._check_head()
        except httptools.HttpParserError:
            self.logger.warning("Invalid HTTP request received.")
            self.send_400_response("The request is not valid HTTP, or its headers are too many or too long.")

    def _feed(self, data: bytes) -> None:
        while True:
            try:
                return self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                # Java's client offers HTTP/2 with each request, and the parser stops short of such a body.
                data = self._head_without_upgrade() + data[upgrade.args[0] :]
                self.parser = httptools.HttpRequestParser(self)
                self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn does

    def _head_without_upgrade(self) -> bytes:
        if (method := self.parser.get_method()) == b"CONNECT":
            raise httptools.HttpParserError
        start = b"%b %b HTTP/%b" % (method, self.url, self.parser.get_http_version().encode())
        headers = (b"%b: %b" % header for header in self.headers if header[0] != b"upgrade")
        return b"\r\n".join([start, *headers, b"\r\n"])

    def _should_upgrade(self) -> bool:
        """Makes uvicorn leave a request with an offer alone, until it comes again without."""
        return True

    def _check_head(self) -> None:
        if self._head_bytes > _HEAD_BYTES or len(self.headers or ()) > _MOST_HEADERS:
            raise httptools.HttpParserError

    def on_message_begin(self) -> None:
        self._wire.mid_request = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        self._check_head()
        super().on_headers_complete()
        if self.expect_100_continue and not self.parser.should_upgrade():
            # If it is refused, the body may or may not follow, so no next request could be told from it.
            self.cycle.default_headers = [*self.cycle.default_headers, CLOSE_HEADER]

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._wire.mid_request = False
        if self.expect_100_continue and not self.parser.should_upgrade():
            self.cycle.default_headers = self.server_state.default_headers
        super().on_message_complete()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self.flow.resume_reading()  # The last request that waited may have its turn now.

    def eof_received(self) -> bool:  # type: ignore[override]
        """A client that has only stopped sending gets its answer. One that has gone resets the connection."""
        if self._wire.mid_request or not self._is_answering:
            self._wire.mid_request = False
            self._wire.close()
            return False
        self.cycle.keep_alive = False
        if not self.cycle.response_started:
            self._wire.send_first_byte()
            self._drop_if_reset()
        return True

    def _drop_if_reset(self) -> None:
        with suppress(OSError):
            if self.transport.is_closing():
                return
            if self.transport.get_extra_info("socket").getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
                self.transport.abort()
            else:
                self.loop.call_later(_PROBE_SECONDS, self._drop_if_reset)

    def resume_writing(self) -> None:
        self._seen = None
        super().resume_writing()

    @property
    def _is_answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _look(self) -> None:
        """Drops a client that does not finish a request, or takes no more of its answer."""
        unsent, now = self.transport.get_write_buffer_size(), self.loop.time()
        state = self.cycle, unsent, self._wire.mid_request
        if state != self._seen or (self._is_answering and not unsent):
            self._seen, self._since = state, now
        resting = self.cycle is not None and not unsent and not self._wire.mid_request
        self._timer = self.loop.call_later(self._patience / _LOOKS_A_TIMEOUT, self._look)
        if now - self._since >= (self.timeout_keep_alive if resting else self._patience):
            self.transport.abort()
