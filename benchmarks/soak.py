"""The serving process's memory and open files over a long run of requests.

    python -m benchmarks.soak ap.txt.gz

Needs `wrk`. Between bursts of /infer come a batch, a file, a scrape, a new label and some errors.
"""

import argparse
import tempfile
from pathlib import Path

import psutil

from benchmarks.http_load import run_wrk, split_corpus
from tests.support.server import Server

BURST_SECONDS = 2


def other_traffic(server: Server, texts: list[str], turn: int) -> None:
    client = server.client
    file = "\n".join(" ".join(text.split()) for text in texts).encode()
    client.post("/infer", json={"documents": texts[:20], "include": ["explain"]}).raise_for_status()
    client.post("/infer", json={"documents": texts}).raise_for_status()
    client.post("/infer/file", files={"file": ("texts.txt", file)}).raise_for_status()
    client.patch("/topics/0", json={"label": f"Label {turn}"}).raise_for_status()
    client.get("/topics").raise_for_status()
    client.get("/metrics").raise_for_status()
    # Names that never repeat would show up any table keyed by them.
    for number in range(20):
        client.get(f"/nowhere/{turn}/{number}")
        client.post("/infer", json={"model": f"absent-{turn}-{number}", "documents": []})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a file of documents")
    parser.add_argument("--documents", type=int, default=2_000, help="how many to train on")
    parser.add_argument("--topics", type=int, default=100)
    parser.add_argument("--requests", type=int, default=500_000)
    args = parser.parse_args()
    training, asked = split_corpus(args.corpus, args.documents)

    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        server.train(training, n_topics=args.topics)
        process, sent, turn, samples = psutil.Process(server.process.pid), 0, 0, []
        print(f"{'requests':>10}{'server MiB':>12}{'helpers MiB':>13}{'open files':>12}")
        while sent < args.requests:
            other_traffic(server, asked, turn := turn + 1)
            sent += run_wrk(server, asked, BURST_SECONDS)[0]
            if sent >= (len(samples) + 1) * args.requests / 10:
                resident = process.memory_info().rss / 2**20
                helpers = sum(child.memory_info().rss for child in process.children()) / 2**20
                samples.append((sent, resident))
                print(f"{sent:>10,}{resident:>12.1f}{helpers:>13.1f}{process.num_fds():>12}", flush=True)
    (first_sent, first), (_, last) = samples[0], samples[-1]
    print(f"From request {first_sent:,} to {sent:,}: {last - first:+.1f} MiB ({last / first - 1:+.1%})")


if __name__ == "__main__":
    main()
