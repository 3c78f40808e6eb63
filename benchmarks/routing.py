"""Is the topic id right? The service beside NMF, k-means, two other LDAs and BERTopic, on raw text.

    python -m benchmarks.routing tickets.csv --label-column queue --train 16000 --topics 20

Each method trains on the first documents, without their labels. A topic then stands for the commonest
label of its training documents, and accuracy is the share of the other documents that get their own.
Prints each run, then the medians as a Markdown table.

With --categories, the service trains on all the labels, on ten a category and on none, beside logistic
regression on tf-idf. It also measures `confidence`, and /infer's speed with it, which needs `wrk`.
"""

import argparse
import statistics
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from benchmarks import trust
from benchmarks.peers import Runs, line
from benchmarks.routers import ROUTERS, Task, Trained, timed
from benchmarks.workload import read_labels
from lda_engine import Model, as_documents, read_documents
from lda_engine.evaluation.measures import coherence
from tests.support.server import Server

COLUMNS = {
    "accuracy": ("Accuracy", ".3f"),
    "largest": ("Largest topic", ".0%"),
    "seconds": ("Seconds to train", ",.1f"),
    "speed": ("Documents a second", ",.0f"),
    "http": ("Over HTTP", ",.0f"),
    "npmi": ("NPMI", ".3f"),
}
_WARM_UP_DOCUMENTS = 1_000
_OFF_TOPIC = 1_500  # from the end of each file, so that all weigh the same


def accuracy(training_ids: list[int], held_out_ids: list[int], labels: list[str]) -> float:
    """`labels` has the training documents' first. To have no topic counts as one more topic."""
    n_training, stands_for = len(training_ids), {}
    for (topic_id, label), _ in Counter(zip(training_ids, labels[:n_training], strict=True)).most_common():
        stands_for.setdefault(topic_id, label)
    answers = zip(held_out_ids, labels[n_training:], strict=True)
    return statistics.fmean(stands_for.get(topic_id) == label for topic_id, label in answers)


def npmi(model: Model, top_words: list[list[str]], texts: list[str]) -> float:
    """Of the words as shown. Each stands for the term that the model reads it as."""
    encoder = model.parameters.encoder
    counts = encoder.encode(list(as_documents(texts))).counts
    terms = np.array([[encoder.word_ids(word)[0] for word in words] for words in top_words])
    return float(coherence(terms, len(model.vocabulary), [counts]).mean())


def judge(trained: Trained, task: Task, labels: list[str]) -> dict[str, float]:
    training_ids = trained.training_ids or (trained.route_over_http or trained.route)(task.texts)
    trained.route(task.held_out[:1])  # Tables and indexes that are built on first use.
    ids, seconds = timed(trained.route, task.held_out)
    figures = {"seconds": trained.seconds, "speed": len(ids) / (seconds + trained.embedding_seconds)}
    if trained.model:
        ids, seconds = timed(trained.route_over_http, task.held_out)
        figures |= {"http": len(ids) / seconds, "npmi": npmi(trained.model, trained.top_words, task.texts)}
    largest = np.unique_counts(ids).counts.max() / len(ids)
    return {"accuracy": accuracy(training_ids, ids, labels), "largest": largest} | figures


def table(runs: Runs, columns: dict[str, tuple[str, str]]) -> str:
    rows = [["Method", *(title for title, _ in columns.values())]]
    for name, results in runs.items():
        medians = {key: statistics.median(result[key] for result in results) for key in results[0]}
        cells = (format(medians[key], style) if key in medians else "" for key, (_, style) in columns.items())
        rows.append([name, *cells])
    header, *body = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join([header, "|---" * len(rows[0]) + "|", *body])


def without_labels(task: Task, labels: list[str], methods: list[str], n_seeds: int, n_peer_seeds: int) -> str:
    runs = defaultdict(list)
    some = task.texts[:_WARM_UP_DOCUMENTS]
    small = Task(some, some[:10], task.n_topics, task.n_threads, task.encoder, task.server)
    for method in methods:
        name, router = ROUTERS[method]
        router(small, 0).route(small.held_out)  # Warm-up: imports, downloads and compilation.
        for seed in range(n_seeds if name.startswith("lda-service") else n_peer_seeds):
            runs[name].append(judge(router(task, seed), task, labels))
            print(line(f"{method}, seed {seed}", runs[name][-1]), flush=True)
    return table(runs, COLUMNS)


def with_labels(task: Task, labels: list[str], off_topic: list[Path], n_seeds: int) -> str:
    runs, known, answers = defaultdict(list), labels[: len(task.texts)], labels[len(task.texts) :]
    sources = [[d.text for d in read_documents(path) if d.text.strip()][-_OFF_TOPIC:] for path in off_topic]
    for seed in range(n_seeds):
        few, none = trust.few_labels(known, seed), [None] * len(known)
        for name, given in (("All labels", known), ("Ten a category", few), ("No labels", none)):
            runs[name].append(trust.judge(task, given, answers, sources, seed))
            print(line(f"{name}, seed {seed}", runs[name][-1]), flush=True)
    return table(runs, trust.COLUMNS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a file of labelled documents, in random order")
    parser.add_argument("--label-column", required=True, help="the column with each document's right answer")
    parser.add_argument("--train", type=int, help="how many documents to train on (default: the first 85%%)")
    parser.add_argument("--topics", type=int, help="default: as many as there are labels")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--peer-seeds", type=int, default=1, help="for the other tools, which take longer")
    parser.add_argument("--methods", nargs="+", choices=list(ROUTERS), default=list(ROUTERS))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--encoder", default="Xenova/all-MiniLM-L6-v2", help="BERTopic's: a name or a folder")
    parser.add_argument("--categories", action="store_true", help="train from labels, and judge `confidence`")
    parser.add_argument("--off-topic", nargs="+", type=Path, default=[], metavar="FILE", help="other corpora")
    args = parser.parse_args()
    if args.off_topic and not args.categories:
        parser.error("--off-topic needs --categories")
    texts = [document.text for document in read_documents(args.corpus)]
    labels, n_training = read_labels(args.corpus, args.label_column), args.train or len(texts) * 85 // 100
    if len(texts) <= n_training:
        parser.error(f"the corpus has {len(texts)} texts; give a smaller --train, to leave some over")
    training, held_out = texts[:n_training], texts[n_training:]
    n_topics = args.topics or len(set(labels))
    print(
        f"{len(training):,} documents, {len(held_out):,} held out, {len(set(labels))} labels, K = {n_topics}"
    )

    settings = {"LDA_TRAINING_THREADS": str(args.threads)}
    with tempfile.TemporaryDirectory() as folder, Server(folder, env=settings) as server:
        task = Task(training, held_out, n_topics, args.threads, args.encoder, server)
        if args.categories:
            print("\n" + with_labels(task, labels, args.off_topic, args.seeds))
        else:
            print("\n" + without_labels(task, labels, args.methods, args.seeds, args.peer_seeds))


if __name__ == "__main__":
    main()
