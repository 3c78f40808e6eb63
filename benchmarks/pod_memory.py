"""The memory behind the Kubernetes manifests' requests and limits.

    python -m benchmarks.pod_memory newsgroups.jsonl.gz [--topics 100]

Needs Linux. A worker trains on the file. Then a replica, and a server of the model's file, each get small
requests and score that file twice at once. A figure is the resident memory of a pod's processes: the pages
of libraries count once and in full, as they do in a container that has them to itself.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import psutil

from lda_engine import read_documents
from tests.support.server import PROGRAM, ROOT, Server, wait_until


def held_mib(pid: int) -> float:
    root, own, of_files = psutil.Process(pid), 0, 0
    for process in (root, *root.children(recursive=True)):
        with suppress(OSError, KeyError, psutil.NoSuchProcess):
            lines = Path(f"/proc/{process.pid}/smaps_rollup").read_text().splitlines()[1:]
            own += {name: int(kib) for name, kib, _ in map(str.split, lines)}["Pss_Anon:"] * 1024
            of_files = max(of_files, process.memory_info().shared)
    return (own + of_files) / 2**20


def measure(name: str, pid: int, *loads: Callable[[], object]) -> None:
    peak = idle = held_mib(pid)
    with ThreadPoolExecutor() as threads:
        running = [threads.submit(load) for load in loads]
        while not all(load.done() for load in running):
            peak = max(peak, held_mib(pid))
            time.sleep(0.05)
    for load in running:
        load.result()
    print(f"{name:<20}{idle:>6.0f}{peak:>6.0f}", flush=True)


def measure_serving(name: str, server: Server, corpus: Path) -> None:
    def ask() -> None:
        for document in islice(read_documents(corpus), 200):
            server.client.post("/infer", json={"documents": [document.text]}).raise_for_status()

    def score() -> None:
        with corpus.open("rb") as file:
            server.client.post("/infer/file", files={"file": file}).raise_for_status()

    server.client.get("/topics").raise_for_status()
    measure(name, server.process.pid, ask, score, score)


def train_in_a_worker(replica: Server, corpus: Path, n_topics: int) -> None:
    def train(**options: object) -> None:
        job = replica.client.post("/train", json=options).raise_for_status().json()
        path, unfinished = f"/jobs/{job['id']}", ("queued", "running")
        wait_until(lambda: replica.client.get(path).json()["status"] not in unfinished, seconds=3600)
        if error := replica.client.get(path).json()["error"]:
            raise SystemExit(error["detail"])

    with corpus.open("rb") as file:
        stored = (
            replica.client.post("/corpora?category_column=", files={"file": file}).raise_for_status().json()
        )
    with subprocess.Popen([*PROGRAM, "worker"], cwd=ROOT, env=replica.env) as worker:
        try:
            train(model="first", documents=["wheat barley", "harbour anchor"] * 10, n_topics=2)
            measure("Worker", worker.pid, partial(train, corpus_id=stored["id"], n_topics=n_topics))
        finally:
            worker.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--topics", type=int, default=100)
    args = parser.parse_args()
    print(f"{'MiB':<20}  idle  peak")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        with Server(folder, env={"LDA_RUN_JOBS": "false", "LDA_LOG_LEVEL": "WARNING"}) as replica:
            train_in_a_worker(replica, args.corpus, args.topics)
            model.write_bytes(replica.client.get("/models/default/file").raise_for_status().content)
        with replica:
            measure_serving("Replica", replica, args.corpus)
        with Server(folder, arguments=[f"--model={model}"]) as server:
            measure_serving("Server of a file", server, args.corpus)
        print(f"The model's file has {model.stat().st_size / 2**20:.0f} MiB.")


if __name__ == "__main__":
    main()
