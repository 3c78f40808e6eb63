"""A span for each request, sent by OTLP where the standard `OTEL_*` settings ask for that.

A span is made from the request's log line once it is answered. So it holds no document, query or key.
"""

import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import time_ns
from typing import Any
from urllib.parse import urlsplit

from anyio import move_on_after, to_thread
from starlette.datastructures import Headers
from starlette.types import Scope

logger = logging.getLogger(__name__)

_FLUSH_SECONDS = 2  # a collector that is away must not hold up a shutdown
_STANDARD_NAMES = {
    "method": "http.request.method",
    "route": "http.route",
    "status": "http.response.status_code",
}


class Spans:
    def __init__(self, name: str, version: str) -> None:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import OTELResourceDetector, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        # What is given to `create` would win over the environment.
        about = {"service.name": name, "service.version": version} | {
            **OTELResourceDetector().detect().attributes
        }
        self.provider = TracerProvider(resource=Resource.create(about), shutdown_on_exit=False)
        self.provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self.provider.get_tracer(name, version)

    def add(self, scope: Scope, seconds: float, fields: dict[str, Any], request_id: str) -> str:
        """Returns the id of the trace: the caller's, or a new one."""
        from opentelemetry import propagate, trace

        now = time_ns()
        attributes = {_STANDARD_NAMES.get(name, f"lda.{name}"): value for name, value in fields.items()}
        span = self._tracer.start_span(
            f"{fields['method']} {fields['route']}",
            propagate.extract(Headers(scope=scope)),
            trace.SpanKind.SERVER,
            attributes | {"lda.request_id": request_id, "url.scheme": scope["scheme"]},
            start_time=now - round(seconds * 1e9),
        )
        if fields["status"] >= 500:
            span.set_status(trace.StatusCode.ERROR)
            span.set_attribute("error.type", fields.get("code", str(fields["status"])))
        span.end(now)
        return trace.format_trace_id(span.get_span_context().trace_id)


@asynccontextmanager
async def exporting(name: str, version: str) -> AsyncIterator[Spans | None]:
    """A cluster may give these settings to every pod, so those that cannot be followed stop nothing."""
    spans = None
    try:
        spans = Spans(name, version) if _is_asked_for() else None
    except ImportError:
        logger.warning("No spans are sent: install lda-service with its `tracing` extra.")
    except ValueError as error:
        logger.warning("No spans are sent: %s", error)
    try:
        yield spans
    finally:
        if spans:
            with move_on_after(_FLUSH_SECONDS):
                await to_thread.run_sync(spans.provider.shutdown, abandon_on_cancel=True)


def _is_asked_for() -> bool:
    exporters = os.getenv("OTEL_TRACES_EXPORTER", "").lower().replace(",", " ").split()
    endpoint = _otlp_setting("ENDPOINT")
    if os.getenv("OTEL_SDK_DISABLED", "").lower() == "true" or "none" in exporters:
        return False
    if exporters and "otlp" not in exporters:
        raise ValueError("OTEL_TRACES_EXPORTER must be otlp or none.")
    if endpoint and urlsplit(endpoint).scheme not in ("http", "https"):
        raise ValueError("OTEL_EXPORTER_OTLP_ENDPOINT must start with http:// or https://.")
    if (endpoint or exporters) and _otlp_setting("PROTOCOL") not in (None, "http/protobuf"):
        raise ValueError("OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf, usually on port 4318.")
    return bool(endpoint or exporters)


def _otlp_setting(name: str) -> str | None:
    return os.getenv(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or os.getenv(f"OTEL_EXPORTER_OTLP_{name}") or None
