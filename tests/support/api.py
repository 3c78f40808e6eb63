"""What the tests of the routes share."""

import subprocess
import threading
from contextlib import contextmanager, suppress

import numpy as np
import psutil
from prometheus_client.parser import text_string_to_metric_families

from lda_engine import Model
from tests.support.server import children_named

THEMES = {
    "baking": ["flour", "dough", "oven", "butter", "sugar", "yeast", "bread", "cake", "pastry", "icing"],
    "football": [
        "goal",
        "striker",
        "penalty",
        "league",
        "coach",
        "match",
        "referee",
        "corner",
        "fans",
        "pitch",
    ],
    "space": [
        "orbit",
        "rocket",
        "planet",
        "galaxy",
        "telescope",
        "moon",
        "comet",
        "launch",
        "star",
        "crater",
    ],
    "law": ["court", "judge", "trial", "jury", "verdict", "lawyer", "appeal", "witness", "bail", "statute"],
}


def texts_on(*themes, seed=0):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(THEMES[theme], 25)) for theme in themes for _ in range(40)]


def model_of(*themes):
    """One topic for each theme, in order, with its first word heaviest."""
    beta = np.kron(np.eye(len(themes)), np.arange(20.0, 10.0, -1)) + 0.01
    return Model.from_arrays(beta, 0.1, [word for theme in themes for word in THEMES[theme]])


def upload(server, name, *themes, **params):
    """Publish a model without the wait for a training job."""
    file = {"file": ("model.safetensors", model_of(*themes).to_bytes())}
    response = server.client.post(f"/models/{name}/versions", files=file, params=params)
    assert response.status_code == 201, response.text
    return response.json()


def infer(server, model, documents, **options):
    response = server.client.post("/infer", json={"model": model, "documents": documents, **options})
    assert response.status_code == 200, response.text
    return response.json()


def problem(response, status, code):
    """Checks that the response is that problem, and returns its detail."""
    assert response.headers["content-type"] == "application/problem+json", response.text[:300]
    body = response.json()
    assert (response.status_code, body["status"], body["code"]) == (status, status, code), body
    assert body["request_id"] == response.headers["x-request-id"]
    return body["detail"]


def curl_offering_http2(url, body):
    command = ["curl", "-sS", "--noproxy", "*", "--http2", "-H", "Content-Type: application/json"]
    return subprocess.check_output([*command, "--data-binary", "@-", url], input=body)


def helpers_of(server):
    return children_named("lda-helper", server.process.pid)


@contextmanager
def watching_memory(server):
    """Gives a list that fills with the bytes that all the server's processes hold together. For Linux."""

    def total():
        held = 0
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                held += process.memory_full_info().pss
        return held

    def watch():
        while not over.wait(0.05):
            totals.append(total())

    root, over = psutil.Process(server.process.pid), threading.Event()
    totals, watcher = [total()], threading.Thread(target=watch)
    watcher.start()
    try:
        yield totals
    finally:
        over.set()
        watcher.join()


def samples(server, name, **labels):
    """The samples of a metric that have these labels."""
    response = server.client.get("/metrics").raise_for_status()
    found = (sample for family in text_string_to_metric_families(response.text) for sample in family.samples)
    return [sample for sample in found if sample.name == name and labels.items() <= sample.labels.items()]
