import asyncio
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from service.api.tracing import exporting
from tests.support.api import model_of
from tests.support.server import Server, wait_until

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


def logged(server, response):
    mark = f'"request_id":"{response.headers["x-request-id"]}"'
    return json.loads(wait_until(lambda: [line for line in server.log.splitlines() if mark in line])[-1])


def values(attributes):
    return {one.key: getattr(one.value, one.value.WhichOneof("value")) for one in attributes}


@pytest.fixture
def collector():
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            listener.received.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as listener:
        listener.received, listener.url = [], f"http://127.0.0.1:{listener.server_port}"
        threading.Thread(target=listener.serve_forever, args=[0.02]).start()
        yield listener
        listener.shutdown()


@pytest.mark.parametrize(
    ("header", "trace_id"),
    [
        (f"00-{TRACE}-{PARENT}-01", TRACE),
        (f"01-{TRACE}-{PARENT}-00-more", TRACE),
        (f"00-{TRACE}-{PARENT}-01-more", None),
        (f"ff-{TRACE}-{PARENT}-01", None),
        (f"00-{'0' * 32}-{PARENT}-01", None),
        ("some text", None),
    ],
)
def test_the_callers_trace_id_is_logged_with_no_setting(server, header, trace_id):
    response = server.client.get("/models", headers={"traceparent": header}).raise_for_status()
    assert logged(server, response).get("trace_id") == trace_id


def test_spans_continue_the_callers_trace_and_hold_none_of_its_text(collector, tmp_path):
    model_of("baking", "football").save(tmp_path / "model")
    env = {
        "LDA_MODEL_FILES": str(tmp_path / "model"),
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
        "OTEL_SERVICE_NAME": "router",
        "OTEL_BSP_SCHEDULE_DELAY": "600000",  # so that only the shutdown sends them
        "no_proxy": "127.0.0.1",
    }
    with Server(tmp_path, env=env) as server:
        for sampled in ("01", "00"):
            headers = {"traceparent": f"00-{TRACE}-{PARENT}-{sampled}", "baggage": "user=secret"}
            answer = server.client.post("/infer", json={"documents": ["secret dough"]}, headers=headers)
            assert logged(server, answer)["trace_id"] == TRACE
        refused = logged(server, server.client.get("/topics/secret?model=secret"))

    ((path, body),) = collector.received
    assert (path, b"secret" in body) == ("/v1/traces", False)
    (sent,) = ExportTraceServiceRequest.FromString(body).resource_spans
    assert values(sent.resource.attributes)["service.name"] == "router"
    continued, begun = sent.scope_spans[0].spans  # no probe, and not the unsampled request
    assert (continued.trace_id.hex(), continued.parent_span_id.hex()) == (TRACE, PARENT)
    assert (continued.name, continued.kind) == ("POST /infer", continued.SPAN_KIND_SERVER)
    wanted = {"http.response.status_code": 200, "lda.model": "default", "lda.documents": 1}
    assert wanted.items() <= values(continued.attributes).items()
    assert (begun.name, begun.trace_id.hex()) == ("GET /topics/{topic}", refused["trace_id"])
    assert begun.end_time_unix_nano - begun.start_time_unix_nano == pytest.approx(
        refused["ms"] * 1e6, abs=1e4
    )


@pytest.mark.parametrize(
    ("given", "warning"),
    [
        ({"EXPORTER_OTLP_ENDPOINT": ""}, None),
        ({"SDK_DISABLED": "true"}, None),
        ({"TRACES_EXPORTER": "none"}, None),
        ({"TRACES_EXPORTER": "zipkin"}, "must be otlp or none"),
        ({"EXPORTER_OTLP_PROTOCOL": "grpc"}, "must be http/protobuf"),
        ({"EXPORTER_OTLP_ENDPOINT": "127.0.0.1"}, "must start with http://"),
    ],
)
def test_settings_under_which_nothing_is_sent(collector, given, warning, monkeypatch, caplog):
    async def start():
        async with exporting("name", "1") as spans:
            return spans

    settings = {"EXPORTER_OTLP_ENDPOINT": collector.url} | given
    monkeypatch.setattr(os, "environ", {f"OTEL_{name}": value for name, value in settings.items()})
    assert asyncio.run(start()) is None
    assert warning in caplog.text if warning else not caplog.text
