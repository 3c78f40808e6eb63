"""Do signatures and templates sway the topic id? A corpus as it is, and with one added to most documents.

    python -m benchmarks.boilerplate tickets.csv --label-column queue --train 10000 --topics 77

Prints the accuracy on the other documents with and without labels, and the time of `Model.infer`.
"""

import argparse
import random
import statistics
import time
from collections import Counter
from pathlib import Path

from benchmarks.workload import read_labels
from lda_engine import Model, TrainOptions, read_documents, train
from tests.support.signatures import signed


def accuracy(model: Model, texts: list[str], labels: list[str], n_training: int) -> float:
    """A topic with no category stands for the commonest label of its training documents."""
    answers = [result.category or result.topic_id for result in model.infer(texts)]
    stands_for: dict[object, str] = {label: label for label in labels}
    for (answer, label), _ in Counter(zip(answers[:n_training], labels, strict=False)).most_common():
        stands_for.setdefault(answer, label)
    held_out = zip(answers[n_training:], labels[n_training:], strict=True)
    return statistics.fmean(stands_for.get(answer) == label for answer, label in held_out)


def microseconds(model: Model, texts: list[str], batch: int) -> float:
    """For each document, in CPU time: the best of five passes."""
    times = []
    for _ in range(5):
        started = time.process_time()
        for start in range(0, len(texts), batch):
            model.infer(texts[start : start + batch], n_threads=1)
        times.append(time.process_time() - started)
    return min(times) / len(texts) * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--label-column", required=True)
    parser.add_argument("--train", type=int, required=True, help="how many documents to train on")
    parser.add_argument("--topics", type=int, required=True)
    parser.add_argument("--share", type=float, default=0.7, help="of the documents that get boilerplate")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    clean = [document.text or "" for document in read_documents(arguments.corpus)]
    labels, n = read_labels(arguments.corpus, arguments.label_column), arguments.train
    noisy = signed(clean, arguments.share, random.Random(arguments.seed))

    print("| Corpus | No labels | All labels | µs, 1 a call | µs, 1,000 a call |\n|---|---|---|---|---|")
    for name, texts in {"Clean": clean, "With boilerplate": noisy}.items():
        found = train(texts[:n], TrainOptions(n_topics=arguments.topics, seed=arguments.seed))
        labelled = [{"text": text, "category": label} for text, label in zip(texts[:n], labels, strict=False)]
        taught = train(labelled, TrainOptions(seed=arguments.seed))
        scores = (f"{accuracy(model, texts, labels, n):.3f}" for model in (found, taught))
        # Both models read the same texts, so the difference is the cost of looking for boilerplate.
        times = (f"{microseconds(found, noisy[n:], batch):.1f}" for batch in (1, 1000))
        print("|", " | ".join([name, *scores, *times]), "|", flush=True)


if __name__ == "__main__":
    main()
