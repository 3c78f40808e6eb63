"""The sentence encoder of `guide`: what it knows, and how it is fetched."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from lda_engine import InvalidOptionsError, OutageError, TrainingError, TrainOptions, loads, train
from lda_engine.embeddings import DEFAULT_MODEL
from service.jobs.failures import MAY_PASS

TEXTS = ["wheat barley harvest field", "harbour anchor sailor voyage"] * 10
UNRELATED_WORDS = {
    "animals": "puppy kitten hamster rabbit horse parrot goat sheep donkey squirrel",
    "instruments": "violin trumpet piano guitar flute cello clarinet saxophone trombone banjo",
    "countries": "Norway Brazil Kenya Japan Canada Peru Egypt Poland Vietnam Portugal",
}


@pytest.mark.integration
def test_the_real_encoder_groups_texts_that_share_no_word():
    texts = " ".join(UNRELATED_WORDS.values()).split()
    one, two = (train(texts, TrainOptions(n_topics=3, guide="embeddings"), n_threads=n) for n in (1, 2))
    by_subject = loads(one.to_bytes()).infer(texts).topic_id.reshape(3, 10)
    assert sorted(map(set, by_subject.tolist()), key=min) == [{0}, {1}, {2}]
    np.testing.assert_array_equal(one.beta, two.beta)


@pytest.mark.integration
def test_a_missing_encoder_names_the_setting(tmp_path):
    with pytest.raises(TrainingError, match=r"found no tokenizer\.json.*Set LDA_EMBEDDING_MODEL"):
        train(TEXTS, TrainOptions(guide="embeddings"), embedding_model=str(tmp_path))
    with pytest.raises(InvalidOptionsError, match="some documents are tokens"):
        train([["some", "tokens"]], TrainOptions(guide="embeddings"))


def test_a_guide_that_cannot_work_names_the_cure(monkeypatch):
    with pytest.raises(InvalidOptionsError, match="`guide` works only with"):
        train(TEXTS, TrainOptions(guide="embeddings", fit_for="likelihood"))
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(TrainingError, match=r"Install `lda-service\[embeddings\]`"):
        train(TEXTS, TrainOptions(guide="embeddings"))


@pytest.mark.integration
def test_the_english_encoder_refuses_german():
    texts = ["Die Rechnung ist falsch und ich möchte mein Geld zurück", "Das Paket ist nicht angekommen"] * 10
    with pytest.raises(InvalidOptionsError, match=r"English only.*language de"):
        train(texts, TrainOptions(n_topics=2, guide="embeddings"))


class Hub(BaseHTTPRequestHandler):
    """One repository, whose files hold their own names. Those that `server.failing` names answer 503."""

    FILES = ("tokenizer.json", "onnx/model.onnx", "onnx/model.onnx_data", "onnx/model_fp16.onnx")
    COMMIT = DEFAULT_MODEL.partition("@")[2]

    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.asked.append(path)
        if "/tree/" in path:
            listing = [{"type": "file", "path": name, "size": len(name), "oid": "0"} for name in self.FILES]
            body = json.dumps(listing).encode()
        else:
            body = path.partition(f"{self.COMMIT}/")[2].encode()
        self.send_response(503 if self.server.failing in path else 200)
        self.send_header("X-Repo-Commit", self.COMMIT)
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


LOAD_ENCODER = """
import os, time
from lda_engine.embeddings import SentenceEncoder
time.sleep = lambda _: None  # the hub's client waits between its own attempts
try:
    SentenceEncoder()
except Exception as error:
    print(type(error).__name__, os.environ["ORT_DISABLE_TELEMETRY"])
"""


@pytest.mark.integration
def test_the_hub_is_asked_for_one_revision_and_its_outage_may_pass(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path)}
        env["HF_HUB_CACHE"], hub.asked, outcomes = str(tmp_path), [], []
        for hub.failing in ("/", "model.onnx_data", "nothing"):
            outcomes.append(subprocess.check_output([sys.executable, "-c", LOAD_ENCODER], env=env, text=True))
        hub.shutdown()

    # The last fails for good, since the files are no model.
    assert outcomes == ["OutageError 1\n", "OutageError 1\n", "TrainingError 1\n"]
    assert all(Hub.COMMIT in path for path in hub.asked if "MiniLM" in path)
    assert {path.name for path in tmp_path.glob("*/snapshots/*/onnx/*")} == {"model.onnx", "model.onnx_data"}


def test_a_job_is_tried_again_after_an_outage():
    assert issubclass(OutageError, MAY_PASS)
    assert not issubclass(TrainingError, MAY_PASS)
