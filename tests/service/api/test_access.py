import http.client
import re
from contextlib import closing

import httpx
import pytest
from starlette.testclient import TestClient

from service.api.access import Access
from service.api.problems import Refusal
from service.app import create_app
from service.cli.serve_commands import check_exposure, serve
from service.errors import ConfigurationError
from service.settings import Settings
from tests.support.api import problem

OPEN = {"GET /health/live", "GET /health/ready"}
READABLE = {
    "POST /infer",
    "POST /infer/file",
    "POST /evaluate",
    "GET /topics",
    "GET /topics/{topic}",
    "GET /models",
    "GET /models/{ref}",
    "GET /models/{ref}/file",
    "GET /models/{ref}/changes",
    "GET /models/{ref}/map",
    "GET /models/{ref}/report",
    "GET /models/{ref}/themes",
    "GET /models/{ref}/suggestions",
    "GET /metrics",
}


def operations(server):
    paths = server.client.get("/openapi.json").json()["paths"]
    found = {
        f"{method.upper()} {path}": (method, server.url + re.sub(r"{\w+}", "absent", path))
        for path, methods in paths.items()
        for method in methods
    }
    assert found.keys() > OPEN | READABLE
    return found


def test_every_route_with_no_key_a_wrong_key_a_read_key_and_a_write_key(strict):
    keys = [None, "read-secre", "read-secret", "first-write-secret"]
    with httpx.Client(trust_env=False) as client:
        for name, request in operations(strict).items():
            none, wrong, read, write = (
                client.request(*request, headers={"Authorization": f"Bearer {key}"} if key else {})
                for key in keys
            )
            assert write.status_code in (200, 404, 415, 422), name
            if name in OPEN:
                assert none.status_code == wrong.status_code == read.status_code == 200
                continue
            problem(none, 401, "missing_api_key")
            problem(wrong, 401, "invalid_api_key")
            assert none.headers["www-authenticate"] == "Bearer"
            if name in READABLE:
                assert read.status_code == write.status_code, name
            else:
                problem(read, 403, "read_only_api_key")
        for page in ("/", "/docs", "/openapi.json", "/swagger/swagger-ui.css"):
            assert client.get(strict.url + page).status_code == 200
        client.get(f"{strict.url}/topics?key=read-secret")
    assert "-secre" not in strict.log


@pytest.mark.parametrize("probe", ["live", "ready"])
def test_uptime_monitors_may_probe_with_head(strict, probe):
    assert httpx.head(f"{strict.url}/health/{probe}", trust_env=False).status_code == 200


@pytest.mark.parametrize("path", ["/train", "/infer", "/corpora"])
def test_the_key_is_checked_before_the_body_is_read(strict, path):
    with closing(http.client.HTTPConnection("127.0.0.1", strict.port, timeout=30)) as connection:
        connection.request("POST", path, headers={"Content-Length": 1000, "Content-Type": "application/json"})
        assert connection.getresponse().status == 401


def test_without_keys_another_site_can_change_nothing(server):
    cross_site = {"Origin": "https://other.example", "Sec-Fetch-Site": "cross-site"}
    rebound = {"Origin": "http://other.example:8000", "Host": "other.example:8000"}
    for method, url in operations(server).values():
        if method != "get":
            for headers in (cross_site, rebound):
                problem(server.client.request(method, url, headers=headers), 403, "untrusted_origin")


def test_without_keys_only_the_probes_answer_under_a_public_name(server):
    for name, request in operations(server).items():
        response = server.client.request(*request, headers={"Host": "other.example:8000"})
        if name in OPEN:
            assert response.status_code == 200
        else:
            assert "LDA_TRUSTED_ORIGINS" in problem(response, 403, "untrusted_origin")


def is_allowed(method, headers, client=("127.0.0.1", 1)):
    access = Access(Settings(api_keys=(), read_api_keys=(), trusted_origins=["http://Listed.example/"]))
    try:
        encoded = {name.encode(): text.encode() for name, text in headers.items()}
        access.check({"method": method, "client": client}, encoded, write=True)
    except Refusal:
        return False
    return True


def test_which_names_are_private():
    machines = ["localhost:8000", "10.1.2.3", "[::1]:8000", "nas.local", "pc.home.arpa", "listed.example:80"]
    compose = ["api:8000", "lda-service-api-1.lda-service_default", "host.docker.internal"]
    kubernetes = ["lda.default", "lda.text-team:80", "lda.prod.svc", "lda.prod.svc.cluster.local."]
    public = [
        "example.com",
        "Example.COM.:80",
        "a..example.com",
        "127.0.0.1.example.org",
        "a.co.za",
        "a.test",
    ]
    names = machines + compose + kubernetes + public
    assert [name for name in names if not is_allowed("GET", {"host": name})] == public


def test_which_callers_are_this_machine():
    local = [("127.0.0.2", 1), ("::1", 1), ("::ffff:127.0.0.1", 1), None]
    remote = [("192.0.2.1", 1), ("10.0.0.1", 1), ("::ffff:192.0.2.1", 1), ("fe80::1%eth0", 1)]
    assert [client for client in local + remote if not is_allowed("GET", {}, client)] == remote


@pytest.mark.parametrize("allow_anonymous", [False, True])
def test_under_any_asgi_server_a_remote_caller_needs_keys_or_consent(tmp_path, monkeypatch, allow_anonymous):
    monkeypatch.setattr("service.app.configure_logging", lambda _: None)
    app = create_app(Settings(data_dir=tmp_path, run_jobs=False, allow_anonymous=allow_anonymous))
    with TestClient(app, client=("192.0.2.1", 1)) as client:
        assert client.get("/health/live").status_code == 200
        response = client.get("/models")
    if allow_anonymous:
        assert response.status_code == 200
    else:
        assert "LDA_ALLOW_ANONYMOUS" in problem(response, 403, "remote_caller")


@pytest.mark.parametrize(
    ("origin", "host", "more", "allowed"),
    [
        ("http://127.0.0.1:8000", "127.0.0.1:8000", {"sec-fetch-site": "same-origin"}, True),
        ("http://[::1]:8000", "[::1]:8000", {}, True),
        ("http://192.168.1.5:8000", "192.168.1.5:8000", {}, True),
        ("http://lda:8000", "lda:8000", {}, True),
        ("http://gateway", "lda:8000", {"x-forwarded-host": "gateway"}, True),
        ("https://topics.corp.example", "lda:8000", {"sec-fetch-site": "same-origin"}, True),
        ("http://listed.example", "lda:8000", {}, True),
        ("http://localhost:3000", "localhost:8000", {"sec-fetch-site": "same-site"}, False),
        ("http://localhost:3000", "localhost:8000", {}, False),
        ("https://other.example", "127.0.0.1:8000", {}, False),
        ("http://localhost.other.example", "localhost.other.example", {}, False),
        ("http://other.example", "other.example", {"x-forwarded-host": "localhost"}, False),
        ("http://other.example", "other.example", {"sec-fetch-site": "same-origin"}, False),
        ("http://other.example", "lda:8000", {"x-forwarded-host": "other.example"}, False),
        ("null", "127.0.0.1:8000", {}, False),
        ("http://[", "127.0.0.1:8000", {}, False),
    ],
)
def test_which_pages_are_the_services_own(origin, host, more, allowed):
    assert is_allowed("POST", {"origin": origin, "host": host, **more}) == allowed


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
def test_other_addresses_need_keys_or_consent(host):
    with pytest.raises(ConfigurationError, match="LDA_ALLOW_ANONYMOUS"):
        check_exposure(Settings(), host)
    check_exposure(Settings(api_keys="secret"), host)
    check_exposure(Settings(allow_anonymous=True), host)


def test_serve_checks_the_address_before_anything_else(tmp_path, monkeypatch):
    monkeypatch.setattr("uvicorn.run", lambda *_, **__: pytest.fail("it went on to listen"))
    monkeypatch.setenv("LDA_DATA_DIR", str(tmp_path / "data"))
    with pytest.raises(ConfigurationError, match="LDA_ALLOW_ANONYMOUS"):
        serve(host="0.0.0.0")
    assert not (tmp_path / "data").exists()
