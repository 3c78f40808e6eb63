"""What the HTTP benchmarks share: a corpus, and load from `wrk` on loopback."""

import json
import subprocess
from pathlib import Path

from lda_engine import read_documents

_SCRIPT = """
local requests, turn, headers = {}, 0, {["Content-Type"] = "application/json"}
function init(args)
  for body in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format(args[2], nil, headers, args[2] == "POST" and body or nil)
  end
end
function request()
  turn = turn % #requests + 1
  return requests[turn]
end
function done(summary)
  local e = summary.errors
  print(summary.requests, summary.duration, e.connect + e.read + e.write + e.status + e.timeout)
end
"""


def split_corpus(path: Path, n_training: int) -> tuple[list[str], list[str]]:
    """The first texts to train on, and up to 500 of the rest to ask about."""
    texts = [document.text for document in read_documents(path) if document.text]
    if len(texts) <= n_training:
        raise SystemExit(f"{path} has {len(texts)} texts. Give a smaller --documents, to leave some over.")
    return texts[:n_training], texts[n_training : n_training + 500]


def infer_body(texts: list[str], **options) -> bytes:
    return json.dumps({"documents": texts, **options}).encode()


def run_wrk(
    server, texts: list[str], seconds: int, connections: int = 16, route: str = "POST /infer", **options
) -> tuple[int, float]:
    """Send the texts in turn, one a request. Returns the requests answered and the seconds taken."""
    script, bodies = server.folder / "load.lua", server.folder / "bodies.jsonl"
    script.write_text(_SCRIPT)
    bodies.write_bytes(b"\n".join(infer_body([text], **options) for text in texts))
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", "-s", script]
    method, path = route.split()
    output = subprocess.check_output([*command, server.url + path, "--", bodies, method], text=True)
    requests, microseconds, errors = map(float, output.splitlines()[-1].split())
    if errors or not requests:
        raise SystemExit(f"{errors:.0f} of {requests:.0f} requests failed:\n{output}")
    return int(requests), microseconds / 1e6
