"""The classic experiment over HTTP: train on the first articles of a corpus and classify the rest.

    python -m benchmarks.http_reference ap.txt.gz [--output FOLDER]

Prints the largest topics. The folder gets the topics as CSV and LaTeX, the classified articles,
the training history and the model.
"""

import argparse
import csv
import io
import json
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.http_load import split_corpus
from tests.support.server import Server

TEXT = {"stop_list": "sklearn", "min_df": 2, "max_df": 0.95, "max_features": 3_000}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a file of documents")
    parser.add_argument("--documents", type=int, default=2_000, help="how many to train on")
    parser.add_argument("--topics", type=int, default=100)
    parser.add_argument("--output", type=Path, help="a folder for the results")
    args = parser.parse_args()
    training, asked = split_corpus(args.corpus, args.documents)

    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        began = time.perf_counter()
        job = server.train(training, n_topics=args.topics, text=TEXT)
        seconds = time.perf_counter() - began
        client, upload = server.client, {"file": ("articles.json", json.dumps(asked))}
        topics = client.get("/topics").json()["topics"]
        quality = client.get("/models/default").json()["quality"]
        files = {
            "classified.csv": client.post("/infer/file?include=text", files=upload).raise_for_status(),
            "topics.csv": client.get("/topics?format=csv"),
            "topics.tex": client.get("/topics?format=latex"),
            "job.json": client.get(f"/jobs/{job['id']}"),
            "model.safetensors": client.get("/models/default/file"),
        }

    print(f"{len(training):,} documents, K = {args.topics}: {seconds:.1f} s from request to answer")
    print(f"coherence {quality['coherence']:.3f}, diversity {quality['diversity']:.2f}")
    for topic in sorted(topics, key=lambda topic: -topic["share"])[:15]:
        print(f"{topic['share']:>7.1%}  {', '.join(word['word'] for word in topic['words'])}")
    rows = csv.DictReader(io.StringIO(files["classified.csv"].content.decode("utf-8-sig")))
    print(f"{len(asked):,} classified:", dict(Counter(row["status"] for row in rows)))
    if args.output:
        args.output.mkdir(parents=True, exist_ok=True)
        for name, response in files.items():
            (args.output / name).write_bytes(response.content)


if __name__ == "__main__":
    main()
