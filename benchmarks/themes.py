"""Do themes sort documents as well as a flat model, and do edits leave the other topics alone? Over HTTP.

    python -m benchmarks.themes tickets.csv --label-column queue --train 16000

Training never sees the labels. A theme or a topic stands for the commonest label of its training documents,
and every figure is of the other documents. The two closest topics are merged, and the topics that most
clearly hold two labels are split; purity is of the documents with those two labels.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.routers import infer_over_http
from benchmarks.routing import accuracy
from benchmarks.workload import read_labels
from lda_engine import read_documents
from tests.support.server import Server

_SECOND_LABEL = 0.25  # of a topic's documents, for it to hold two labels


@dataclass(frozen=True)
class Trial:
    server: Server
    corpus_id: str
    texts: list[str]
    labels: np.ndarray
    n_training: int

    def get(self, path: str) -> dict:
        return self.server.client.get(path).raise_for_status().json()

    def train(self, model: str, **options: object) -> tuple[str, float]:
        """The version's reference, and the job's seconds."""
        began = time.perf_counter()
        job = self.server.train(None, model=model, **options)
        return f"{model}@{job['version']}", time.perf_counter() - began

    def keys(self, reference: str, first: int = 0) -> np.ndarray:
        results = infer_over_http(self.server, self.texts[first:], model=reference)
        return np.array([result["topic_key"] or "" for result in results])

    def accuracy(self, groups: list) -> float:
        return accuracy(groups[: self.n_training], groups[self.n_training :], self.labels.tolist())


def themes(trial: Trial, keys: np.ndarray, n: int) -> Iterator[str]:
    found = trial.get(f"/models/edited/themes?n={n}")["themes"]
    theme_of = {key: theme["label"] for theme in found for key in theme["topic_keys"]}
    flat = trial.keys(trial.train("flat", corpus_id=trial.corpus_id, n_topics=n)[0])
    yield (
        f"{len(found)} themes from {len(theme_of)} topics: {trial.accuracy([*map(theme_of.get, keys)]):.3f}; "
        f"a flat model of {n}: {trial.accuracy(flat.tolist()):.3f} (target: within 0.02)"
    )


def edits(trial: Trial, keys: np.ndarray, n_splits: int) -> Iterator[str]:
    n, held_out = trial.n_training, keys[trial.n_training :]

    def edit(named: list[str], **options: object) -> tuple[np.ndarray, str]:
        reference, seconds = trial.train("edited", promote="never", **options)
        after, others = trial.keys(reference, n), ~np.isin(held_out, named)
        kept = np.mean(after[others] == held_out[others])
        return after, f"{kept:.1%} of the others keep their key (target: 95%), in {seconds:.1f} s"

    n_topics = trial.get("/models/edited")["n_topics"]
    groups = (theme["topic_keys"] for theme in trial.get(f"/models/edited/themes?n={n_topics - 1}")["themes"])
    twins = max(groups, key=len)
    yield f"Merge: {edit(twins, merge=[twins])[1]}"

    mixed = []
    for key in sorted(set(keys[:n]) - {""}):
        counts = Counter(trial.labels[:n][keys[:n] == key].tolist())
        if len(two := counts.most_common(2)) == 2 and two[1][1] >= _SECOND_LABEL * counts.total():
            mixed.append((two[1][1] / counts.total(), key, [label for label, _ in two]))
    for _, key, pair in sorted(mixed, reverse=True)[:n_splits]:
        after, figures = edit([key], corpus_id=trial.corpus_id, split={key: 2})
        rows = (held_out == key) & np.isin(trial.labels[n:], pair)
        parts = [Counter(trial.labels[n:][rows & (after == part)]) for part in set(after[rows])]
        purity = sum(max(part.values()) for part in parts) / max(rows.sum(), 1)
        yield f"Split of {' and '.join(pair)}: purity {purity:.0%} of {rows.sum()} (target: 80%); {figures}"
    yield f"Refit: {trial.train('edited', corpus_id=trial.corpus_id, promote='never')[1]:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a file of labelled documents, in random order")
    parser.add_argument("--label-column", required=True, help="the column with each document's right answer")
    parser.add_argument("--cut-label-at", help="a separator: only what comes before it counts as the label")
    parser.add_argument("--train", type=int, help="how many documents to train on (default: the first 85%%)")
    parser.add_argument("--topics", type=int, help="default: the service's choice")
    parser.add_argument("--splits", type=int, default=3, help="the most topics to split")
    parser.add_argument("--only", choices=["themes", "edits", "labels"])
    args = parser.parse_args()
    texts = [document.text for document in read_documents(args.corpus)]
    labels = read_labels(args.corpus, args.label_column)
    if args.cut_label_at:
        labels = [label.partition(args.cut_label_at)[0] for label in labels]
    n_training = args.train or len(texts) * 85 // 100
    if len(texts) <= n_training:
        parser.error(f"the corpus has {len(texts)} texts; give a smaller --train, to leave some over")

    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        lines = "\n".join(json.dumps({"text": text}) for text in texts[:n_training])
        stored = server.client.post("/corpora", files={"file": ("training.jsonl", lines)}).raise_for_status()
        trial = Trial(server, stored.json()["id"], texts, np.array(labels), n_training)
        trial.train("edited", corpus_id=trial.corpus_id, n_topics=args.topics or "auto")
        print("Labels:", "; ".join(topic["label"] for topic in trial.get("/topics?model=edited")["topics"]))
        print("Themes:", "; ".join(theme["label"] for theme in trial.get("/models/edited/themes")["themes"]))
        if args.only == "labels":
            return
        keys = trial.keys("edited")
        parts = {"themes": themes(trial, keys, len(set(labels))), "edits": edits(trial, keys, args.splits)}
        for name in [args.only] if args.only else parts:
            for line in parts[name]:
                print(line, flush=True)


if __name__ == "__main__":
    main()
