"""Is the answer right? The service beside a linear SVM, fastText, a sentence encoder and other topic models.

    python -m benchmarks.routing tickets.csv --label-column queue
    python -m benchmarks.routing a.jsonl:16000:20 b.jsonl:728 --cases all ten --methods default svm

A corpus is FILE[:TRAINING DOCUMENTS[:TOPICS]], in random order. By default, the first 85% train, and there
are as many topics as labels. Each method gets the raw training texts and what the case allows:

    all      every label               k        the number of topics
    three    three labels a category, and the names
    ten      ten labels a category     nothing  nothing else
    names    the categories' names

Accuracy is the share of the other documents that get their label. Without labels or names, a topic stands for
the commonest label of its training documents; `one_to_one` lets only one topic stand for each label.
The other corpora are a corpus's off-topic text. Prints each run, then the means as Markdown tables.
"""

import argparse
import random
import re
import statistics
import tempfile
from collections import Counter, defaultdict
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import roc_auc_score
from sklearn.metrics.cluster import contingency_matrix

from benchmarks.peers import line
from benchmarks.routers import ROUTERS, Corpus, Task, Trained, timed
from benchmarks.small_job import server_from
from benchmarks.workload import read_labels
from lda_engine import read_documents
from tests.support.server import ROOT

CASES = {
    "all": "All labels",
    "ten": "Ten labels",
    "three": "Three labels and names",
    "names": "Names only",
    "k": "No labels, K given",
    "nothing": "Nothing given",
}
TABLES = {
    "accuracy": ("Accuracy", ".3f"),
    "one_to_one": ("One to one", ".3f"),
    "topics": ("Topics", ".0f"),
    "calibration": ("Calibration error", ".3f"),
    "off_topic": ("Off-topic AUROC", ".3f"),
    "seconds": ("Seconds to train", ",.1f"),
    "speed": ("Texts a second", ",.0f"),
}
_OFF_TOPIC = 1_500  # from the end of each file, so that all weigh the same
_BINS = 10
_TURNS = 7  # the fastest counts
_WARM_UP_DOCUMENTS = 300


def accuracy(training_ids: list[int], held_out_ids: list[int], labels: list[str]) -> float:
    """`labels` has the training documents' first. To have no topic counts as one more topic."""
    n_training, stands_for = len(training_ids), {}
    for (topic_id, label), _ in Counter(zip(training_ids, labels[:n_training], strict=True)).most_common():
        stands_for.setdefault(topic_id, label)
    answers = zip(held_out_ids, labels[n_training:], strict=True)
    return statistics.fmean(stands_for.get(topic_id) == label for topic_id, label in answers)


def one_to_one(ids: list[int], labels: list[str]) -> float:
    table = contingency_matrix(labels, ids)
    return table[linear_sum_assignment(table, maximize=True)].sum() / len(labels)


def calibration_error(chances: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between the stated chance and the share that is right, over bins of equal width."""
    bins = np.minimum(chances * _BINS, _BINS - 1).astype(int)
    return np.abs(np.bincount(bins, chances - right)).sum() / len(right)


def few_labels(labels: list[str], n: int, seed: int) -> list[str | None]:
    """`n` random documents of each category keep their label."""
    order, kept, seen = list(range(len(labels))), [None] * len(labels), Counter()
    random.Random(seed).shuffle(order)
    for at in order:
        seen[labels[at]] += 1
        if seen[labels[at]] <= n:
            kept[at] = labels[at]
    return kept


def given(case: str, task: Task, labels: list[str], n_topics: int) -> Task:
    """The task, with all that the case tells a method."""
    names = {label: re.sub(r"[_.-]", " ", label) for label in sorted(set(labels))}
    told = {
        "all": {"labels": labels},
        "ten": {"labels": few_labels(labels, 10, task.seed)},
        "three": {"labels": few_labels(labels, 3, task.seed), "names": names},
        "names": {"names": names},
        "k": {"n_topics": n_topics},
        "nothing": {},
    }
    return replace(task, **told[case])


def judge(trained: Trained, task: Task, labels: list[str], off_topic: list[str]) -> dict[str, float]:
    texts, held_out, truth = task.corpus.texts, task.corpus.held_out, labels[len(task.corpus.texts) :]
    answers, figures = trained.route(held_out), {"seconds": trained.seconds}
    if trained.ask:
        results = trained.ask(held_out)
        answers = task.answers(results)
    if task.is_taught:
        right = np.array(answers, object) == np.array(truth, object)
        figures["accuracy"] = right.mean()
    else:
        route = (lambda texts: task.answers(trained.ask(texts))) if trained.ask else trained.route
        training_ids = trained.training_ids or route(texts)
        figures["accuracy"] = accuracy(training_ids, answers, labels)
        figures |= {"one_to_one": one_to_one(answers, truth), "topics": len(set(training_ids) - {-1})}
    if trained.ask and task.is_taught:
        chances = np.array([result.get("category_probability") or 0 for result in results])
        figures["calibration"] = calibration_error(chances, right)
    if trained.ask and off_topic:
        confidence = [result["confidence"] or 0 for result in results + trained.ask(off_topic)]
        figures["off_topic"] = roc_auc_score([True] * len(results) + [False] * len(off_topic), confidence)
    return figures


def speeds(routers: list[Trained], texts: list[str]) -> np.ndarray:
    """Texts a second. The routers take turns, so that a slow moment of the machine meets them all."""
    turns = [[timed(each.route, texts)[1] for each in routers] for _ in range(_TURNS)]
    return len(texts) / (np.min(turns, axis=0) + [each.embedding_seconds for each in routers])


def table(runs: dict, corpora: list[str], figure: str) -> str:
    title, style = TABLES[figure]
    rows = [[title, "", *corpora]]
    for (case, name), by_corpus in runs.items():
        values = [[run[figure] for run in by_corpus[corpus] if figure in run] for corpus in corpora]
        if any(values):
            rows.append([case, name, *(format(statistics.fmean(v), style) if v else "" for v in values)])
    header, *body = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join([header, "|---" * len(rows[0]) + "|", *body]) if body else ""


def load(spec: str, column: str, encoder: str) -> tuple[str, Corpus, list[str], int]:
    """The corpus with its name, its labels and its number of topics."""
    file, n_training, n_topics = [*spec.split(":"), 0, 0][:3]
    texts, labels = [document.text for document in read_documents(file)], read_labels(Path(file), column)
    n_training = int(n_training) or len(texts) * 85 // 100
    if len(texts) <= n_training:
        raise SystemExit(f"{file} has {len(texts)} texts. Train on fewer, to leave some over.")
    corpus = Corpus(texts[:n_training], texts[n_training:], encoder)
    return Path(file).name.partition(".")[0], corpus, labels, int(n_topics) or len(set(labels))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", nargs="+", metavar="CORPUS")
    parser.add_argument("--label-column", default="label", help="the column with each right answer")
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--methods", nargs="+", choices=list(ROUTERS), default=list(ROUTERS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--encoder", default="Xenova/all-MiniLM-L6-v2", help="a name or a folder")
    parser.add_argument("--beside", type=Path, help="another checkout, for the method `beside`")
    args = parser.parse_args()
    loaded = [load(spec, args.label_column, args.encoder) for spec in args.corpora]
    methods = [ROUTERS[name] for name in args.methods if name != "beside" or args.beside]
    runs = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        servers = [
            stack.enter_context(server_from(checkout, Path(folder, str(number))))
            for number, checkout in enumerate(filter(None, [ROOT, args.beside]))
        ]
        _, first, labels, _ = loaded[0]
        for server in servers:  # Imports and compilation.
            some = zip(first.texts[:_WARM_UP_DOCUMENTS], labels, strict=False)
            server.train([{"text": text, "category": label} for text, label in some])
        for name, corpus, labels, n_topics in loaded:
            others = [each.texts + each.held_out for _, each, _, _ in loaded if each is not corpus]
            off_topic = [text for texts in others for text in texts[-_OFF_TOPIC:]]
            for case in args.cases:
                done = []
                for title, cases, router in methods:
                    for seed in range(args.seeds if case in cases else 0):
                        task = given(case, Task(corpus, servers, seed), labels[: len(corpus.texts)], n_topics)
                        trained = router(task)
                        done.append((trained, figures := judge(trained, task, labels, off_topic)))
                        runs[CASES[case], title][name].append(figures)
                        print(line(f"{name}, {case}, {title}", figures), flush=True)
                for (_, figures), speed in zip(
                    done, speeds([one for one, _ in done], corpus.held_out), strict=True
                ):
                    figures["speed"] = speed
    names = [name for name, *_ in loaded]
    print("", *filter(None, (table(runs, names, figure) for figure in TABLES)), sep="\n\n")


if __name__ == "__main__":
    main()
