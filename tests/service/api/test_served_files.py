"""`serve --model FILE`."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import psutil
import pytest

from service.app import create_app
from service.settings import Settings
from tests.support.api import model_of
from tests.support.server import PROGRAM, ROOT, Server, wait_until


def mount(folder, name, *themes):
    """As Kubernetes updates a volume: a new folder, then one rename of the link to it."""
    (folder / name).mkdir()
    model_of(*themes).save(folder / name / "model")
    (folder / "..new").symlink_to(name)
    (folder / "..new").replace(folder / "..data")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for name in ("a=b, c", "replaced"):
        model_of("baking", "football").save(folder / name)
    mount(folder, "..1", "baking", "football")
    (folder / "linked").symlink_to("..data/model")
    given = [folder / "a=b, c", f"replaced={folder / 'replaced'}", f"linked={folder / 'linked'}"]
    arguments = [f"--model={one}" for one in given]
    with Server(folder, arguments=arguments, env={"LDA_REFRESH_SECONDS": "0.02"}) as running:
        running.children_at_start = psutil.Process(running.process.pid).children()
        yield running


def infer(server, model="default", documents=("flour and dough",)):
    return (
        server.client.post("/infer", json={"model": model, "documents": documents}).raise_for_status().json()
    )


def test_one_process_answers_as_the_file_does_and_stores_nothing(files):
    expected = model_of("baking", "football").infer(["flour and dough"]).gamma[0].tolist()
    answer = infer(files)
    assert answer["results"][0]["gamma"] == expected
    assert infer(files, f"default@{answer['version']}") == answer
    assert files.children_at_start == []

    assert [result["gamma"] for result in infer(files, documents=["flour and dough"] * 900)["results"]] == [
        expected
    ] * 900
    assert not files.data_dir.exists()


def test_the_reading_routes_and_pages_are_there(files):
    listed = files.client.get("/models").json()["models"]
    assert [model["name"] for model in listed] == ["default", "linked", "replaced"]
    of_a_model = [f"/models/default{part}" for part in ("", "/map", "/themes", "/changes", "/file")]
    for path in ("/", "/docs", "/topics", "/topics/1", "/health/live", *of_a_model):
        files.client.get(path).raise_for_status()
    metrics = files.client.get("/metrics").text
    assert "lda_http_requests_total" in metrics
    assert "lda_database_up" not in metrics
    assert files.client.get("/topics?model=other").json()["code"] == "model_not_found"
    assert files.client.get("/infer").json()["code"] == "method_not_allowed"


def test_every_other_route_of_a_full_server_is_refused_by_name(files):
    def operations(document):
        return {(verb, path): one for path, verbs in document["paths"].items() for verb, one in verbs.items()}

    served = operations(files.client.get("/openapi.json").json())
    assert not [place for place, one in served.items() if one["security"] == [{"ApiKey": ["write"]}]]
    others = operations(create_app(Settings()).openapi()).keys() - served.keys()
    assert {("post", "/train"), ("patch", "/topics/{topic}"), ("get", "/jobs")} <= others
    for verb, path in others:
        response = files.client.request(verb, path.replace("{", "").replace("}", ""))
        assert response.json()["code"] == "serves_files_only", (verb, path)
    assert files.client.post("/evaluate", json={"corpus_id": "c1"}).json()["code"] == "serves_files_only"


@pytest.mark.parametrize("name", ["replaced", "linked"])
def test_a_new_file_is_swapped_in_with_no_failed_request(files, name):
    def topics_now():
        return len(infer(files, name)["results"][0]["gamma"])

    def keep_asking():
        while not done.is_set():
            topics_now()

    done, before = Event(), infer(files, name)["version"]
    with ThreadPoolExecutor() as threads:
        asking = threads.submit(keep_asking)
        try:
            new = model_of("baking", "football", "space").to_bytes()
            for harm in (lambda path: path.write_bytes(new[: len(new) // 2]), lambda path: path.unlink()):
                logged = len(files.log)
                harm((files.folder / name).resolve())
                wait_until(lambda start=logged: "Could not load a changed file" in files.log[start:])
                assert topics_now() == 2
            if name == "linked":
                mount(files.folder, "..2", "baking", "football", "space")
            else:
                (files.folder / name).write_bytes(new)
            wait_until(lambda: topics_now() == 3)
        finally:
            done.set()
        asking.result()
    assert files.client.get(f"/topics?model={name}@{before}").json()["code"] == "version_not_found"


@pytest.mark.parametrize(
    ("given", "cause"),
    [("missing", "missing: No such file"), ("README.md", "README.md. "), ("one, two", "as NAME=FILE")],
)
def test_a_server_does_not_start_on_files_that_it_cannot_serve(given, cause, monkeypatch):
    monkeypatch.setenv("LDA_MODEL_FILES", given)
    ended = subprocess.run([*PROGRAM, "serve"], cwd=ROOT, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1
    assert ended.stderr.startswith("Error: ")
    assert cause in ended.stderr
