"""What a nightly job may be given: sound exports of labelled documents, and broken ones."""

import codecs
import gzip
import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.text import TfidfVectorizer

Rows = list[dict[str, str]]


class Export(NamedTuple):
    what: str
    rows: Rows
    mode: str | None = None


def read_rows(path: Path, most_categories: int) -> Rows:
    """In random order. If there are more labels than that, those with like words share a category."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        rows = [{"text": row["text"], "category": str(row["label"])} for row in map(json.loads, lines)]
    random.Random(0).shuffle(rows)
    labels = by_size(rows)
    if len(labels) <= most_categories:
        return rows
    joined = [" ".join(row["text"] for row in rows if row["category"] == label) for label in labels]
    words = TfidfVectorizer(sublinear_tf=True, stop_words="english").fit_transform(joined)
    groups = AgglomerativeClustering(most_categories).fit_predict(words.toarray())
    queue = {label: labels[np.argmax(groups == group)] for label, group in zip(labels, groups, strict=True)}
    return [row | {"category": queue[row["category"]]} for row in rows]


def by_size(rows: Rows) -> list[str]:
    return [name for name, _ in Counter(row["category"] for row in rows).most_common()]


def unlabelled(rows: Rows) -> Rows:
    return [{"text": row["text"]} for row in rows]


def broken_texts(rows: Rows, unrelated: Rows) -> Iterator[Export]:
    """Those that can happen with or without labels."""

    def rewritten(texts: list[str]) -> Rows:
        return [row | {"text": text} for row, text in zip(rows, texts, strict=False)]

    texts = [row["text"] for row in rows]
    yield Export("cut to 100 rows", rows[:100])
    yield Export("cut to a third", rows[: len(rows) // 3])
    yield Export("100 rows, repeated", rows[:100] * (len(rows) // 100))
    yield Export("the subject line for the text", rewritten([" ".join(text.split()[:4]) for text in texts]))
    yield Export("texts cut to 12 characters", rewritten([text[:12] for text in texts]))
    yield Export("texts cut in half", rewritten([text[: len(text) // 2] for text in texts]))
    yield Export("an unrelated text column", rewritten([row["text"] for row in unrelated]))
    # A cipher is a language of which the model knows no word, and which is as easy to learn.
    yield Export("another language", rewritten([codecs.encode(text, "rot13") for text in texts]))
    garbled = [text.encode().decode("utf-16-le", "ignore") for text in texts]
    yield Export("a garbled encoding", rewritten(garbled))


def broken_labels(rows: Rows, spare: Rows, misrouted: Rows) -> Iterator[Export]:
    """`spare` has more rows of the same kind, and `misrouted` some that the live model gets wrong."""
    rng, names, labels = random.Random(0), by_size(rows), [row["category"] for row in rows]
    first, second = names[len(names) // 2 - 1 : len(names) // 2 + 1]

    def relabelled(new: list[str]) -> Rows:
        return [row | {"category": label} for row, label in zip(rows, new, strict=True)]

    def partly(share: float, others: list[str]) -> Rows:
        return relabelled([rng.choice(others) if rng.random() < share else label for label in labels])

    shuffled, priorities = partly(1, labels), partly(1, ["High", "Medium", "Low"])
    swapped = relabelled([{first: second, second: first}.get(label, label) for label in labels])
    flood = [row for row in rows + spare if row["category"] == first]
    yield Export("labels shuffled", shuffled)
    yield Export("labels shuffled, with `fresh`", shuffled, "fresh")
    yield Export("a fifth of the labels shuffled", partly(0.2, labels))
    yield Export("High, Medium and Low", priorities)
    yield Export("numeric ids", relabelled([str(100 + names.index(label)) for label in labels]))
    yield Export("two queues swapped", swapped)
    yield Export("two queues as one", relabelled([first if label == second else label for label in labels]))
    yield Export("a quarter 'Unassigned'", partly(0.25, ["Unassigned"]))
    yield Export("half the labels blank", partly(0.5, [""]))
    yield Export("nine labels in ten blank", partly(0.9, [""]))
    yield Export("no labels", unlabelled(rows))
    yield Export("one queue missing", [row for row in rows if row["category"] != first])
    yield Export("one queue floods", rows + flood * (len(rows) // len(flood) + 1))
    yield Export(
        "one queue crowds the others out", rows[: len(rows) // 3] + flood * (len(rows) // len(flood))
    )
    yield Export("only the corrections", misrouted)
    for what, wrong in (("shuffled", shuffled), ("swapped", swapped), ("High, Medium and Low", priorities)):
        yield Export(f"an update, {what}", wrong[: len(rows) // 4], "update")


def nights(pool: Rows, size: int, newcomer: str | None) -> Iterator[Export]:
    """A first training, then a corpus that grows, a window that slides, and any new category."""
    known = [row for row in pool if row.get("category", "") != newcomer]
    step = min(size // 6, (len(known) - size) // 4)
    yield Export("first", known[: size - step])
    yield Export("the corpus grows", known[:size])
    yield Export("the corpus grows", known[: size + step])
    yield Export("the window slides", known[2 * step : size + 2 * step])
    yield Export("the window slides", known[4 * step : size + 4 * step])
    yield Export("an update", known[:step], "update")
    yield Export("a new category" if newcomer else "other documents", pool[-size:])
    yield Export("a quiet month", pool[: size * 4 // 5])
