"""A request may take memory and time in proportion to its input, whichever library does the work."""

import gzip
import io
import json
import zipfile

import numpy as np
import pytest

from lda_engine import Model
from tests.support.api import helpers_of, infer, problem, upload
from tests.support.server import Server, wait_until

FILE_ROUTES = ["/corpora", "/corpora/preview", "/infer/file"]
# Each paragraph opens all the earlier fonts again.
UNCLOSED_FONTS = "<html>" + "".join(f"<p><font size={n}>goal" for n in range(2000))
DEEPLY_NESTED = "<html>" + "<div>" * 100_000 + "goal"
LIGATURES = "\ufdfa" * 1_000_000


@pytest.fixture(scope="module")
def frugal(tmp_path_factory):
    env = {"LDA_RUN_JOBS": "false", "LDA_REQUEST_MEMORY_BYTES": "40MiB", "LDA_READ_SECONDS": "1.5"}
    with Server(tmp_path_factory.mktemp("frugal"), env=env) as running:
        upload(running, "default", "baking", "football")
        yield running


@pytest.mark.parametrize("route", FILE_ROUTES)
@pytest.mark.parametrize(
    ("page", "setting"),
    [(UNCLOSED_FONTS, "LDA_REQUEST_MEMORY_BYTES"), (DEEPLY_NESTED, "LDA_READ_SECONDS")],
    ids=["memory", "time"],
)
def test_a_costly_file_is_refused_by_name(frugal, route, page, setting):
    assert setting in problem(
        frugal.client.post(route, files={"file": ("a.html", page)}), 422, "limit_exceeded"
    )
    assert frugal.client.post(route, files={"file": ("a.html", "<p>goal")}).is_success
    wait_until(lambda: not any((frugal.data_dir / "scratch").iterdir()))


def test_so_is_a_costly_text_however_it_comes(frugal):
    documents = [{"text": LIGATURES, "category": "sport"}]
    columns = {"category_column": "category"}
    corpus = frugal.client.post(
        "/corpora", files={"file": ("a.json", json.dumps(documents))}, params=columns
    ).json()
    for route, body in [
        ("/infer", {"documents": documents}),
        ("/evaluate", {"documents": documents}),
        ("/evaluate", {"corpus_id": corpus["id"]}),
    ]:
        assert "LDA_REQUEST_MEMORY_BYTES" in problem(
            frugal.client.post(route, json=body), 422, "limit_exceeded"
        )


def test_the_allowance_grows_with_the_input_as_it_is_unpacked(frugal):
    text = "😀" + "goal oven " * 900_000
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", text)
    for file in [("a.zip", zipped.getvalue()), ("a.txt.gz", gzip.compress(text.encode()))]:
        assert frugal.client.post("/infer/file", files={"file": file}).status_code == 200
    assert infer(frugal, "default", [text])["results"][0]["n_known"] == 1_800_000


def test_long_lists_of_topics_and_large_maps_are_made_in_a_helper(frugal):
    model = Model.from_arrays(np.random.default_rng(0).random((120, 200)), 0.1, [f"w{n}" for n in range(200)])
    frugal.client.post("/models/wide/versions", files={"file": ("m", model.to_bytes())}).raise_for_status()

    def answer_of_a_helper(path):
        for helper in helpers_of(frugal):
            helper.kill()
        wait_until(lambda: not helpers_of(frugal))
        response = frugal.client.get(path).raise_for_status()
        assert helpers_of(frugal)
        return response

    topics = answer_of_a_helper("/topics?model=wide&top_n=100").json()["topics"]
    assert topics == [topic.model_dump(mode="json") for topic in model.topics(100)]
    assert len(answer_of_a_helper("/topics?model=wide&top_n=100&format=csv").text.splitlines()) == 121
    points = answer_of_a_helper("/models/wide/map").json()["points"]
    assert np.allclose([[point["x"], point["y"]] for point in points], model.topic_map(), atol=1e-4)


def test_an_idle_helper_ends(frugal):
    infer(frugal, "default", ["goal"] * 5000)
    assert helpers_of(frugal)
    wait_until(lambda: not helpers_of(frugal))
