"""A client that a standard generator makes from the OpenAPI document does the main job."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

from tests.support.tickets import tickets


def generate_client(server, folder):
    (folder / "openapi.json").write_bytes(server.client.get("/openapi.json").content)
    (folder / "config.json").write_text('{"post_hooks": []}')
    generator = Path(sys.executable).with_name("openapi-python-client")
    options = ["--path=openapi.json", "--config=config.json", "--meta=none", "--output-path=lda_client"]
    # A warning means that a route or a schema was left out of the client.
    run = subprocess.run(
        [generator, "generate", "--fail-on-warning", *options], cwd=folder, capture_output=True
    )
    assert run.returncode == 0, os.fsdecode(run.stdout + run.stderr)


def test_a_generated_client_trains_and_infers(server, tmp_path, monkeypatch):
    generate_client(server, tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    from lda_client import Client, models

    def operation(name):
        (path,) = (tmp_path / "lda_client" / "api").glob(f"*/{name}.py")
        return importlib.import_module(f"lda_client.api.{path.parent.name}.{name}").sync

    with Client(server.url, raise_on_unexpected_status=True, httpx_args={"trust_env": False}) as client:
        training = models.TrainRequest(model="generated", documents=tickets("billing", "login"), n_topics=2)
        job = operation("train")(client=client, body=training, wait=200)
        assert job.status == "succeeded"

        topics = operation("list_topics")(client=client, model="generated").topics
        question = models.InferRequest(model="generated", documents=["Refund my invoice.", "zzz"])
        known, unknown = operation("infer")(client=client, body=question).results
        assert "invoice" in [word.word for word in topics[known.topic_id].words]
        assert (unknown.status, unknown.topic_id) == ("no_known_words", None)

        problem = operation("get_model")(client=client, ref="absent")
        assert (problem.status, problem.code) == (404, "model_not_found")
