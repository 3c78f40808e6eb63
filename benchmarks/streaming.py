"""Train on a file of a million documents and score it, each in a process of its own.

    python -m benchmarks.streaming CORPUS [--documents N] [--peer-share 0.3]

The file is made from stretches of the corpus's texts. The product's figures are those of the whole
`lda-service` command, start-up included. The peer is CountVectorizer and scikit-learn's `transform`
with the same topics, on all cores; its time covers reading, scoring and writing only.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from lda_engine import load, read_documents

PEER_BATCH = 10_000
MEMORY_TARGET_MB = 1000
SPEED_TARGET = 5


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def write_file(corpus: Path, path: Path, n_documents: int, max_words: int) -> None:
    texts = [document.text.split() for document in read_documents(corpus) if document.text]
    generator = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        for number in range(n_documents):
            words = generator.choice(texts)
            start = generator.randrange(max(len(words) - max_words, 0) + 1)
            file.write(
                json.dumps({"id": f"d{number}", "text": " ".join(words[start : start + max_words])}) + "\n"
            )


def measure(*arguments: object) -> Usage:
    started = time.perf_counter()
    command = [sys.executable, "-m", "service", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"`lda-service {arguments[0]}` failed.")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def score_with_peer(model_path: Path, path: Path, output: Path, n_documents: int) -> float:
    from sklearn.decomposition import LatentDirichletAllocation
    from sklearn.feature_extraction.text import CountVectorizer

    model = load(model_path)
    vectorizer = CountVectorizer(vocabulary=model.vocabulary)
    peer = LatentDirichletAllocation(model.n_topics, n_jobs=-1)
    peer.components_ = peer.exp_dirichlet_component_ = model.beta.copy()
    # scikit-learn has one alpha for all topics.
    peer.doc_topic_prior_ = float(model.alpha.mean())
    peer.n_features_in_ = len(model.vocabulary)
    # Starts its worker processes.
    peer.transform(vectorizer.transform(model.vocabulary[:100]))

    started = time.perf_counter()
    with path.open(encoding="utf-8") as lines, output.open("w", newline="") as scores:
        records = map(json.loads, islice(lines, n_documents))
        writer = csv.writer(scores)
        writer.writerow(["id", "topic_id", "probability"])
        while batch := list(islice(records, PEER_BATCH)):
            theta = peer.transform(vectorizer.transform([record["text"] for record in batch]))
            ids = [record["id"] for record in batch]
            writer.writerows(zip(ids, theta.argmax(axis=1).tolist(), theta.max(axis=1).tolist(), strict=True))
    return time.perf_counter() - started


def topic_ids(path: Path) -> np.ndarray:
    with path.open(encoding="utf-8", newline="") as file:
        return np.array([int(row["topic_id"] or -1) for row in csv.DictReader(file)])


def report(step: str, usage: Usage) -> None:
    verdict = "met" if usage.peak_mb < MEMORY_TARGET_MB else "MISSED"
    print(
        f"{step:<14}{usage.seconds:8.1f} s ({usage.cpu_seconds:.1f} s of CPU), "
        f"peak {usage.peak_mb:.0f} MB (under {MEMORY_TARGET_MB}: {verdict})",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="any file that the reader takes")
    parser.add_argument("--documents", type=int, default=1_000_000)
    parser.add_argument("--max-words", type=int, default=100, help="a document's greatest length")
    parser.add_argument("--topics", type=int, default=50)
    parser.add_argument(
        "--peer-share", type=float, default=0.3, help="the share of the file that the peer scores"
    )
    arguments = parser.parse_args()
    n_documents = arguments.documents
    n_peer = min(n_documents, max(1, round(n_documents * arguments.peer_share)))

    with TemporaryDirectory(prefix="lda-streaming-") as name:
        folder = Path(name)
        path, model = folder / "documents.jsonl", folder / "model.safetensors"
        ours, theirs = folder / "scores.csv", folder / "peer.csv"
        training = ["--topics", arguments.topics, "--output", model]

        # Fills the cache of compiled kernels, as any earlier use would have.
        write_file(arguments.corpus, path, 2000, arguments.max_words)
        measure("train", path, *training)
        measure("infer", path, "--model", model, "--output", ours)

        write_file(arguments.corpus, path, n_documents, arguments.max_words)
        print(
            f"{n_documents:,} documents, {path.stat().st_size / 1e6:,.0f} MB, K = {arguments.topics}",
            flush=True,
        )
        report("train", measure("train", path, *training))
        scoring = measure("infer", path, "--model", model, "--output", ours)
        report("score", scoring)

        peer_seconds = score_with_peer(model, path, theirs, n_peer)
        our_ids, their_ids = topic_ids(ours), topic_ids(theirs)

    if len(our_ids) != n_documents:
        sys.exit(f"Only {len(our_ids):,} documents were scored.")
    our_rate, their_rate = n_documents / scoring.seconds, n_peer / peer_seconds
    ratio = our_rate / their_rate
    print(f"{'scikit-learn':<14}{peer_seconds:8.1f} s for the first {n_peer:,} documents")
    print(
        f"documents a second: {our_rate:,.0f} against {their_rate:,.0f}, {ratio:.1f}x "
        f"(at least {SPEED_TARGET}x: {'met' if ratio >= SPEED_TARGET else 'MISSED'})"
    )
    print(f"same topic id: {np.mean(our_ids[:n_peer] == their_ids):.1%} (the tokenisers and priors differ)")


if __name__ == "__main__":
    main()
