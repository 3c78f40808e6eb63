"""Running and trying out a copy of the service that was installed away from the checkout."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urljoin

import httpx

from tests.support.server import ROOT, wait_until

DOCUMENTS = [
    "The judge and the jury heard the trial in court.",
    "Stocks and bonds fell in heavy trading.",
] * 5
CATEGORIES = ["law", "markets"] * 5


def clean_environment():
    """Without whatever could lead back to the checkout or its environment."""
    prefixes = ("LDA_", "PYTHON", "VIRTUAL_ENV", "UV_PROJECT", "NUMBA_", "PYTEST_")
    return {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}


def find_uv():
    found = shutil.which("uv", path=ROOT / ".tools" / "bin") or shutil.which("uv")
    assert found, "uv is missing: run `make test-integration`, which installs it"
    return found


def run(command, **options):
    options.setdefault("env", clean_environment())
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout}\n{result.stderr}"
    return result.stdout


@contextmanager
def serving(command, port, log, **options):
    """A client of the server that `command` starts."""
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output, **options) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=240, trust_env=False) as client,
    ):

        def ready():
            assert process.poll() is None, log.read_text()
            try:
                return client.get("/health/ready").is_success
            except httpx.TransportError:
                return False

        try:
            wait_until(ready, seconds=240)
            yield client
        finally:
            process.terminate()
            process.wait(60)


def check_it_routes(client, model):
    answer = client.post("/infer", json={"model": model, "documents": ["jury trial", "bonds fell"]})
    assert [result["category"] for result in answer.raise_for_status().json()["results"]] == CATEGORIES[:2]


def check_it_works(client):
    """Training, word vectors, the reader's libraries, migrations and the static files all came along."""
    upload = {"file": ("news.txt", "\n".join(DOCUMENTS))}
    corpus = client.post("/corpora", files=upload).raise_for_status().json()
    job = client.post("/train?wait=200", json={"corpus_id": corpus["id"], "n_topics": 2}).json()
    assert job["status"] == "succeeded", job
    court, market = client.post("/infer", json={"documents": ["jury trial", "bonds fell"]}).json()["results"]
    assert {court["topic_id"], market["topic_id"]} == {0, 1}

    taught = [{"text": text, "category": name} for text, name in zip(DOCUMENTS, CATEGORIES, strict=True)]
    job = client.post("/train?wait=200", json={"model": "taught", "documents": taught}).json()
    assert job["status"] == "succeeded", job
    check_it_routes(client, "taught")
    assert b"<html" in client.get("/models/taught/report").raise_for_status().content

    for page in ("/", "/docs"):
        scripts = re.findall(r'<script[^>]* src="([^"]+)"', client.get(page).raise_for_status().text)
        assert scripts
        for script in scripts:
            assert not script.startswith(("http:", "https:", "//"))
            client.get(urljoin(page, script)).raise_for_status()
