"""/infer beside an empty route, and beside plain FastAPI and scikit-learn: requests a second, the first
large request against the next, and a lone caller's p99 under load.

    python -m benchmarks.http_infer ap.txt.gz

Needs `wrk`. Each server is one process on loopback, with this service's logs and metrics on.
The empty route is a FastAPI route that the router finds first. It is sent the same articles, and is logged.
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
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import joblib
import numpy as np
import psutil
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.http_load import infer_body, run_wrk, split_corpus
from tests.support.server import PROGRAM, Server, wait_until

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


def throughput(server: Server, route: str, texts: list[str], seconds: int) -> tuple[float, float]:
    """Requests a second, and the server's CPU microseconds a request."""
    process = psutil.Process(server.process.pid)
    before = sum(process.cpu_times()[:2])
    requests, elapsed = run_wrk(server, texts, seconds, route=route)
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


def report_first_request(server: Server, texts: list[str], size: int) -> None:
    """The server must have answered no large request yet."""
    body, taken = infer_body(list(itertools.islice(itertools.cycle(texts), size))), []
    with connect(server) as connection:
        for _ in range(4):
            began = time.perf_counter()
            post(connection, body)
            taken.append(time.perf_counter() - began)
    first, later = taken[0], statistics.median(taken[1:])
    print(f"{size:,} documents: {first:.2f} s at first, {later:.2f} s later: {first / later:.1f}x\n")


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
    parser.add_argument("--seconds", type=int, default=5, help="for each measurement")
    parser.add_argument("--rounds", type=int, default=3, help="of throughput; the median counts")
    parser.add_argument("--batch", type=int, default=10_000, help="documents in the large request")
    args = parser.parse_args()
    training, asked = split_corpus(args.corpus, args.documents)

    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        ours = Server(Path(folder, "ours"))
        ours.command[: len(PROGRAM)] = [sys.executable, "-m", "benchmarks.http_empty_route"]
        text = {"min_df": 2, "max_df": 0.95, "max_features": MAX_FEATURES}
        with ours:
            ours.train(training, n_topics=args.topics, text=text)
        plain = stack.enter_context(baseline_server(Path(folder, "plain"), training, args.topics))
        report_first_request(stack.enter_context(ours), training, args.documents)

        servers = {"lda-service": ours, "plain": plain}
        routes = {
            "lda-service, POST /infer": (ours, "POST /infer"),
            "lda-service, an empty route": (ours, "POST /empty"),
            "lda-service, GET /health/live": (ours, "GET /health/live"),
            "plain, POST /infer": (plain, "POST /infer"),
        }
        rounds = {name: [] for name in routes}
        for _ in range(1 + args.rounds):  # The first only warms up.
            for name, (server, route) in routes.items():
                rounds[name].append(throughput(server, route, asked, args.seconds))
        print(f"{'16 connections':<42}{'requests/s':>11}{'CPU us each':>13}{'/infer is':>11}")
        rates = []
        for name, (_, *measured) in rounds.items():
            rate, cpu = map(statistics.median, zip(*measured, strict=True))
            rates.append(rate)
            print(f"{name:<42}{rate:>11,.0f}{cpu:>13,.0f}{rates[0] / rate:>10.2f}x")
        print()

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
