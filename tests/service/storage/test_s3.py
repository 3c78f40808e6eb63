"""S3 on a slow link, and as stores other than Amazon's speak it."""

import os
import socket
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

from service.errors import ConfigurationError, UnavailableError
from service.storage.blobs import Blob, Blobs
from tests.support.infrastructure import s3_environment


@contextmanager
def serving(kind, handler):
    with kind(("127.0.0.1", 0), handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def slow_link(port, bytes_a_second):
    """A proxy to `port`, all of whose connections share one rate."""
    link = threading.Lock()

    def carry(source, target):
        with suppress(OSError):
            while data := source.recv(2**18):
                with link:
                    time.sleep(len(data) / bytes_a_second)
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    class Proxy(BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as store:
                threading.Thread(target=carry, args=[store, self.request], daemon=True).start()
                carry(self.request, store)

    return serving(ThreadingTCPServer, Proxy)


def refusing_store(status, code):
    """A store that refuses all but the deletion of one object, and the paths that it deleted."""
    deleted = []

    class Store(BaseHTTPRequestHandler):
        def refuse(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(status)
            self.end_headers()
            if self.command != "HEAD":
                error = f"<Error><Code>{code}</Code><Message>It says why</Message></Error>"
                self.wfile.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{error}'.encode())

        do_GET = do_HEAD = do_POST = do_PUT = refuse

        def do_DELETE(self):
            deleted.append(self.path)
            self.send_response(204)
            self.end_headers()

    return serving(HTTPServer, Store), deleted


def blobs_at(environment, monkeypatch):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    return Blobs(environment["LDA_STORE_URL"])


@pytest.mark.integration
def test_a_file_may_take_longer_to_travel_than_a_request_may(s3, monkeypatch):
    """To scale: twelve parts need a fifth more than the timeout, and one part a tenth of it."""
    content = os.urandom(60 * 2**20)
    with slow_link(s3.port, len(content) / 4.8) as url:
        blobs = blobs_at(s3.new_bucket() | {"AWS_ENDPOINT_URL": url, "AWS_TIMEOUT": "4s"}, monkeypatch)
        blobs.put("jobs/shard", content)
        assert blobs.get_unchecked("jobs/shard") == content


@pytest.mark.parametrize(("status", "code"), [(403, "SignatureDoesNotMatch"), (404, "NoSuchBucket")])
def test_the_stores_own_code_is_in_the_error(monkeypatch, status, code):
    store, _ = refusing_store(status, code)
    with store as url:
        blobs = blobs_at(s3_environment(url, "bucket"), monkeypatch)
        for use in (
            lambda: blobs.put("models/one", b"content"),
            lambda: list(blobs.chunks(Blob("models/one", "", 7), what="It", code="corrupt_model")),
            lambda: list(blobs.list()),
        ):
            with pytest.raises(UnavailableError, match=f"{code}: It says why"):
                use()


def test_a_store_needs_no_bulk_delete(monkeypatch):
    store, deleted = refusing_store(501, "NotImplemented")
    with store as url:
        blobs_at(s3_environment(url, "bucket"), monkeypatch).delete("models/one")
    assert deleted == ["/bucket/lda/models/one"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AWS_ACCESS_KEY_ID", "secret\n"),
        ("AWS_SECRET_ACCESS_KEY", "secret\r\n"),
        ("AWS_SESSION_TOKEN", "secret\n"),
        ("AWS_REGION", "eu west"),
        ("AWS_ENDPOINT_URL", "127.0.0.1:{port}"),
        ("AWS_ENDPOINT_URL", "http://127.0.0.1:{port} "),
        ("AWS_TIMEOUT", "soon"),
        ("LDA_STORE_URL", "s3://my bucket"),
    ],
)
def test_a_bad_setting_is_named_at_the_start(open_backend, monkeypatch, name, value):
    store, _ = refusing_store(403, "AccessDenied")
    with store as url:
        bad = {name: value.format(port=url.rpartition(":")[2])}
        for variable, text in (s3_environment(url, "bucket") | bad).items():
            monkeypatch.setenv(variable, text)
        with pytest.raises(ConfigurationError, match=value if name == "AWS_TIMEOUT" else name) as caught:
            open_backend()
    assert "secret" not in caught.value.detail


def test_a_panic_of_the_client_is_an_ordinary_error(monkeypatch):
    monkeypatch.setattr("service.storage.s3._FORMS", ())
    store, _ = refusing_store(403, "AccessDenied")
    with store as url:
        blobs = blobs_at(s3_environment(url, "bucket") | {"AWS_ACCESS_KEY_ID": "key\n"}, monkeypatch)
        with pytest.raises(UnavailableError, match="these settings"):
            blobs.put("models/one", b"content")
