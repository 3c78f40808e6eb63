"""The classic experiment over HTTP: train on the first articles of a corpus and classify the rest.

    python -m benchmarks.http_reference ap.txt.gz [--vocabulary WORDS.txt] [--output FOLDER]

Digits are removed. The articles are sent as text or, with a vocabulary, as `counts` documents.
Prints the largest topics. The folder gets the topics as CSV and LaTeX, the classified articles,
a chart of the change in gamma, the job and the model.
"""

import argparse
import csv
import io
import json
import re
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from sklearn.feature_extraction.text import CountVectorizer

from lda_engine import read_documents
from tests.support.server import Server

TEXT = {"stop_list": "sklearn", "min_df": 2, "max_df": 0.95, "max_features": 3_000}


def as_counts(texts: list[str], vocabulary: list[str]) -> list[dict[str, Any]]:
    return [
        {"counts": {vocabulary[word]: int(n) for word, n in zip(row.indices, row.data, strict=True)}}
        for row in CountVectorizer(vocabulary=vocabulary).transform(texts)
    ]


def draw_convergence(job: dict[str, Any], path: Path) -> None:
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    history = job["history"]
    axes.semilogy([entry["iteration"] for entry in history], [entry["gamma_change"] for entry in history])
    axes.axhline(job["progress"]["tol"], color="grey", linestyle="--", label="threshold")
    axes.set(xlabel="EM iteration", ylabel="Root-mean-square change of gamma")
    axes.legend()
    figure.savefig(path, dpi=150)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a file of documents")
    parser.add_argument("--vocabulary", type=Path, help="a word a line; sends counts of these, not text")
    parser.add_argument("--documents", type=int, default=2_000, help="how many to train on")
    parser.add_argument("--topics", type=int, default=100)
    parser.add_argument("--output", type=Path, help="a folder for the results")
    args = parser.parse_args()
    texts = [re.sub(r"\d+", "", document.text or "") for document in read_documents(args.corpus)]
    if len(texts) <= args.documents:
        parser.error(f"the corpus has {len(texts)} texts; give a smaller --documents, to leave some over")
    if args.vocabulary:
        documents, options = as_counts(texts, args.vocabulary.read_text(encoding="utf-8").split()), {}
    else:
        documents, options = texts, {"text": TEXT}
    training, asked = documents[: args.documents], documents[args.documents :]

    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        began = time.perf_counter()
        job = server.train(training, n_topics=args.topics, **options)
        seconds = time.perf_counter() - began
        client, upload = server.client, {"file": ("articles.json", json.dumps(asked))}
        topics = client.get("/topics").json()["topics"]
        quality = client.get("/models/default").json()["quality"]
        responses = {
            "classified.csv": client.post("/infer/file?include=text", files=upload),
            "topics.csv": client.get("/topics?format=csv"),
            "topics.tex": client.get("/topics?format=latex"),
            "job.json": client.get(f"/jobs/{job['id']}"),
            "model.safetensors": client.get("/models/default/file"),
        }
        files = {name: response.raise_for_status().content for name, response in responses.items()}

    print(f"{len(training):,} documents, K = {args.topics}: {seconds:.1f} s from request to answer")
    print(f"coherence {quality['coherence']:.3f}, diversity {quality['diversity']:.2f}")
    for topic in sorted(topics, key=lambda topic: -topic["share"])[:15]:
        print(f"{topic['share']:>7.1%}  {', '.join(word['word'] for word in topic['words'])}")
    rows = csv.DictReader(io.StringIO(files["classified.csv"].decode("utf-8-sig")))
    print(f"{len(asked):,} classified:", dict(Counter(row["status"] for row in rows)))
    if args.output:
        args.output.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (args.output / name).write_bytes(content)
        draw_convergence(job, args.output / "convergence.png")


if __name__ == "__main__":
    main()
