"""Kept documents at scale: each question's time, the server's memory, and small /infer requests meanwhile.

    python -m benchmarks.documents --documents 1000000 --topics 20

The complaints are made up: 40 words on two planted themes, a time to the second, a product and a customer.
"""

import argparse
import csv
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, product
from pathlib import Path

import httpx
import numpy as np
import psutil

from benchmarks.http_infer import latencies
from tests.support.api import helpers_of
from tests.support.server import Server

BREAKDOWN = "/models/default/breakdown?by="
QUESTIONS = {
    "typical documents": "/topics/0/documents",
    "random documents": "/topics/0/documents?order=random&offset=1000",
    "documents of a point": "/topics/0/documents?where=received=2024-Q3&where=product=product 1",
    "by product": f"{BREAKDOWN}product",
    "by month": f"{BREAKDOWN}received&interval=month",
    "by day, as CSV": f"{BREAKDOWN}received&interval=day&format=csv",
    "by quarter across product": f"{BREAKDOWN}received&interval=quarter&across=product",
    "by customer, nearly unique": f"{BREAKDOWN}customer",
}


def write_complaints(path: Path, n_documents: int, n_topics: int) -> list[str]:
    """Returns some of the texts."""
    random = np.random.default_rng(0)
    words = np.array(["".join(letters) + "ing" for letters in product("bdfgklmnpr", "aeiou", repeat=3)])
    themes = random.choice(words, (n_topics, 200), replace=False)
    with path.open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["id", "received", "product", "customer", "text"])
        for start in range(0, n_documents, 10_000):
            size = min(10_000, n_documents - start)
            topics = random.integers(n_topics, size=(size, 2)).repeat([30, 10], axis=1)
            texts = list(map(" ".join, themes[topics, random.zipf(1.3, (size, 40)) % 200].tolist()))
            times = np.datetime64("2023-01-01T00:00:00") + random.integers(730 * 86_400, size=size)
            products = [f"product {number}" for number in random.zipf(1.5, size) % 12]
            customers = [f"c{number}" for number in random.integers(10 * n_documents, size=size)]
            writer.writerows(zip(range(start, start + size), times, products, customers, texts, strict=True))
    return texts[:500]


def seconds_to_answer(client: httpx.Client, path: str) -> float:
    began = time.perf_counter()
    client.get(path).raise_for_status()
    return time.perf_counter() - began


def megabytes(server: Server) -> str:
    """The most that each process has held, as Linux counts it."""

    def peak(process: psutil.Process) -> float:
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    main = psutil.Process(server.process.pid)
    return (
        f"server {peak(main):.0f} MB, largest helper {max(map(peak, helpers_of(server)), default=0):.0f} MB"
    )


def infer_meanwhile(server: Server, texts: list[str], seconds: int) -> np.ndarray:
    done = threading.Event()

    def keep_asking() -> None:
        for path in cycle(QUESTIONS.values()):
            if done.is_set():
                return
            seconds_to_answer(server.client, path)

    with ThreadPoolExecutor() as pool:
        asking = pool.submit(keep_asking)
        try:
            return latencies(server, texts, seconds)
        finally:
            done.set()
            asking.result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--documents", type=int, default=1_000_000)
    parser.add_argument("--topics", type=int, default=20)
    parser.add_argument("--seconds", type=int, default=10, help="of each measurement of /infer")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "complaints.csv")
        texts = write_complaints(file, args.documents, args.topics)
        with Server(folder) as server, file.open("rb") as stream:
            began = time.perf_counter()
            corpus = server.client.post(
                "/corpora?keep_columns=*", files={"file": stream}, timeout=None
            ).json()
            # One pass: the topics' quality does not matter here.
            options = {"n_topics": args.topics, "algorithm": "online", "max_iter": 1, "keep_documents": True}
            request = {"corpus_id": corpus["id"], **options}
            job = server.client.post("/train?wait=86400", json=request, timeout=None).json()
            if job["status"] != "succeeded":
                raise SystemExit(job["error"])
        (kept,) = server.data_dir.rglob("*.parquet")
        print(f"{args.documents:,} documents ({file.stat().st_size / 1e6:.0f} MB), {args.topics} topics")
        print(f"Uploaded, trained and kept in {time.perf_counter() - began:.0f} s")
        print(f"The kept file has {kept.stat().st_size / 1e6:.0f} MB")

        # Started anew, so that the memory is that of the questions alone.
        with server:
            idle = latencies(server, texts, args.seconds)
            print(f"Before any question: {megabytes(server)}")
            first = seconds_to_answer(server.client, QUESTIONS["by product"])
            print(f"{'the first question':<34}{first:6.2f} s")
            for name, path in QUESTIONS.items():
                taken = statistics.median(seconds_to_answer(server.client, path) for _ in range(5))
                print(f"{name:<34}{taken:6.2f} s")
            for name, taken in (("alone", idle), ("meanwhile", infer_meanwhile(server, texts, args.seconds))):
                print(
                    f"/infer {name}: median {np.median(taken):.1f} ms, p99 {np.percentile(taken, 99):.1f} ms"
                )
            print(f"After: {megabytes(server)}")


if __name__ == "__main__":
    main()
