"""/infer beside plain FastAPI and scikit-learn: requests a second, and a lone caller's p99 under load.

    python -m benchmarks.http_infer ap.txt.gz

Needs `wrk`. Each server is one process on loopback, with this service's logs and metrics on.
"""

import argparse
import http.client
import itertools
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import joblib
import numpy as np
import psutil
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.http_load import infer_body, run_wrk, split_corpus
from tests.support.server import Server, wait_until

MAX_FEATURES = 3_000


def baseline_server(folder: Path, texts: list[str], n_topics: int) -> Server:
    vectorizer = CountVectorizer(stop_words="english", min_df=2, max_df=0.95, max_features=MAX_FEATURES)
    lda = LatentDirichletAllocation(n_topics, random_state=0).fit(vectorizer.fit_transform(texts))
    server = Server(folder, env={"BASELINE_MODEL": str(folder / "model.joblib")})
    joblib.dump((vectorizer, lda), folder / "model.joblib")
    factory = ["--factory", "benchmarks.http_baseline:create_app"]
    server.command = [
        sys.executable,
        "-m",
        "uvicorn",
        *factory,
        "--no-access-log",
        "--port",
        str(server.port),
    ]
    return server


def throughput(server: Server, texts: list[str], seconds: int) -> tuple[float, float]:
    """Requests a second, and the server's CPU microseconds a request."""
    process = psutil.Process(server.process.pid)
    before = sum(process.cpu_times()[:2])
    requests, elapsed = run_wrk(server, texts, seconds)
    return requests / elapsed, (sum(process.cpu_times()[:2]) - before) / requests * 1e6


def connect(server: Server) -> closing:
    return closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=600))


def post(connection: http.client.HTTPConnection, body: bytes) -> None:
    connection.request("POST", "/infer", body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    while response.read(2**20):
        pass
    if response.status != 200:
        raise SystemExit(f"/infer answered {response.status}")


def latencies(server: Server, texts: list[str], seconds: int) -> np.ndarray:
    """Milliseconds for each request of one caller who asks about one text after another."""
    bodies, taken = itertools.cycle([infer_body([text]) for text in texts]), []
    end = time.perf_counter() + seconds
    with connect(server) as connection:
        while (began := time.perf_counter()) < end:
            post(connection, next(bodies))
            taken.append(time.perf_counter() - began)
    return np.array(taken) * 1000


@contextmanager
def beside_batches(server: Server, texts: list[str], size: int):
    """Another caller sends one large request after another. Yields the seconds that each took."""
    body, stop, taken = (
        infer_body(list(itertools.islice(itertools.cycle(texts), size))),
        threading.Event(),
        [],
    )

    def send() -> None:
        with connect(server) as connection:
            while not stop.is_set():
                began = time.perf_counter()
                post(connection, body)
                taken.append(time.perf_counter() - began)

    with ThreadPoolExecutor(1) as pool:
        sender = pool.submit(send)
        try:
            yield taken
        finally:
            stop.set()
            sender.result()


@contextmanager
def during_training(server: Server, texts: list[str], n_topics: int):
    request = {"model": "busy", "documents": texts, "n_topics": n_topics, "max_iter": 1_000_000, "tol": 0}
    job = server.client.post("/train", json=request).raise_for_status().headers["Location"]
    wait_until(lambda: server.client.get(job).json()["progress"]["stage"] == "training", seconds=300)
    yield
    if server.client.get(job).json()["status"] != "running":
        raise SystemExit("The training job ended before the measurement did.")
    server.client.post(f"{job}/cancel").raise_for_status()


def report(situation: str, taken: np.ndarray, idle: np.ndarray, note: str = "") -> None:
    p50, p99, worst = np.percentile(taken, [50, 99, 100])
    ratio = p99 / np.percentile(idle, 99)
    print(
        f"{situation:<42}{len(taken):>9,}{p50:>9.2f}{p99:>9.2f}{worst:>9.1f}{ratio:>11.1f}x  {note}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a file of documents")
    parser.add_argument("--documents", type=int, default=2_000, help="how many to train on")
    parser.add_argument("--topics", type=int, default=100)
    parser.add_argument("--seconds", type=int, default=8, help="for each measurement")
    parser.add_argument("--rounds", type=int, default=3, help="of throughput; the median counts")
    parser.add_argument("--batch", type=int, default=10_000, help="documents in the large request")
    args = parser.parse_args()
    training, asked = split_corpus(args.corpus, args.documents)

    with (
        tempfile.TemporaryDirectory() as folder,
        baseline_server(Path(folder, "plain"), training, args.topics) as plain,
        Server(Path(folder, "ours")) as ours,
    ):
        ours.train(
            training, n_topics=args.topics, text={"min_df": 2, "max_df": 0.95, "max_features": MAX_FEATURES}
        )
        servers = {"lda-service": ours, "plain": plain}
        rounds = {name: [] for name in servers}
        for seconds in [1] + [args.seconds] * args.rounds:
            for name, server in servers.items():
                rounds[name].append(throughput(server, asked, seconds))
        print(f"{'One text a request, 16 connections':<42}{'requests/s':>11}{'CPU us each':>13}")
        rates = {}
        for name, (_, *measured) in rounds.items():
            rates[name], cpu = map(statistics.median, zip(*measured, strict=True))
            print(f"{name:<42}{rates[name]:>11,.0f}{cpu:>13,.0f}")
        print(f"{'ratio':<42}{rates['lda-service'] / rates['plain']:>10.1f}x\n")

        print(f"{'One caller, ms':<42}{'requests':>9}{'p50':>9}{'p99':>9}{'worst':>9}{'p99 / idle':>12}")
        for name, server in servers.items():
            idle = latencies(server, asked, args.seconds)
            report(f"{name}, idle", idle, idle)
            with beside_batches(server, training, args.batch) as batches:
                taken = latencies(server, asked, args.seconds)
            note = f"({len(batches)} of them, median {statistics.median(batches):.1f} s)"
            report(f"{name}, beside {args.batch:,} documents", taken, idle, note)
            if server is ours:
                with during_training(server, training, args.topics):
                    report(f"{name}, during training", latencies(server, asked, args.seconds), idle)


if __name__ == "__main__":
    main()
