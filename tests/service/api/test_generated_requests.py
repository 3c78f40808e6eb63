"""Schemathesis derives valid and invalid requests from the OpenAPI document."""

import subprocess
import sys
from pathlib import Path

from tests.support.api import upload
from tests.support.server import Server

CHECKS = "not_a_server_error,content_type_conformance,response_schema_conformance"
# Half of the requests go to a model that exists, so that they get past the 404.
CONFIG = """
[dictionaries.models]
values = ["default"]
[dictionaries.topics]
values = ["0", "1"]
[parameters]
"query.model" = { dictionary = "models", probability = 0.5 }
"body.model" = { dictionary = "models", probability = 0.5 }
"path.ref" = { dictionary = "models", probability = 0.5 }
"path.name" = { dictionary = "models", probability = 0.5 }
"path.topic" = { dictionary = "topics", probability = 0.5 }
[[operations]]
include-operation-id = "train"
parameters = { wait = 0 }
[[operations]]
include-operation-id = "delete_model"
parameters = { force = false }
"""


def test_no_request_gets_a_500_or_an_undocumented_answer(tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    with Server(tmp_path, env={"LDA_RUN_JOBS": "false", "LDA_MAX_QUEUED_JOBS": "10000"}) as server:
        for name in ("default", "example"):
            upload(server, name, "baking", "law")
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
        options = ["--url", server.url, "--checks", CHECKS, "--phases", "examples,fuzzing", "--seed", "1"]
        options += ["--max-examples", "25", "--generation-database", "none", "--suppress-health-check", "all"]
        run = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr
    assert '"route":"/infer","status":200' in server.log
    assert '"route":"/train","status":202' in server.log
    assert '"status":500' not in server.log
