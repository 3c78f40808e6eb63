"""The second mode of `benchmarks.routing`: training from labels, and whether `confidence` can be trusted."""

import itertools
import random
import statistics
from collections import Counter

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from benchmarks.http_load import run_wrk
from benchmarks.routers import WORDS, Task, infer_over_http, train_over_http

COLUMNS = {
    "accuracy": ("Accuracy", ".3f"),
    "regression": ("Logistic regression", ".3f"),
    "half": ("Confident half", ".3f"),
    "auroc": ("Off-topic AUROC", ".3f"),
    "matched": ("At the same lengths", ".3f"),
    "plain": ("Requests a second", ",.0f"),
    "confident": ("With `confidence`", ",.0f"),
}
_FEW = 10
_ROUNDS, _SECONDS = 3, 2


def few_labels(labels: list[str], seed: int) -> list[str | None]:
    """Ten random documents of each category keep their label."""
    kept, seen = [None] * len(labels), Counter()
    for at in random.Random(seed).sample(range(len(labels)), len(labels)):
        seen[labels[at]] += 1
        if seen[labels[at]] <= _FEW:
            kept[at] = labels[at]
    return kept


def at_lengths_of(texts: list[str], sources: list[list[str]]) -> list[str]:
    """For each text, as many words from one of the sources, whose documents are cut or joined."""
    generator, matched = random.Random(0), []
    for text, source in zip(texts, itertools.cycle(sources)):
        words, length = [], max(len(text.split()), 1)
        while len(words) < length:
            words += generator.choice(source).split()
        matched.append(" ".join(words[:length]))
    return matched


def regression(task: Task, known: list[str | None], answers: list[str]) -> float:
    """Its idf comes from all the training documents, as ours may."""
    vectorizer = TfidfVectorizer(sublinear_tf=True, **WORDS).fit(task.texts)
    texts, labels = zip(*(pair for pair in zip(task.texts, known, strict=True) if pair[1]), strict=True)
    fitted = LogisticRegression(C=10, max_iter=1000).fit(vectorizer.transform(texts), labels)
    return make_pipeline(vectorizer, fitted).score(task.held_out, answers)


def speeds(task: Task) -> dict[str, float]:
    """One document a request. The two kinds take turns, so that a busy spell slows both."""
    rates = {"plain": [], "confident": []}
    for _ in range(_ROUNDS):
        for name, options in (("plain", {}), ("confident", {"include": ["confidence"]})):
            requests, seconds = run_wrk(task.server, task.held_out[:500], _SECONDS, **options)
            rates[name].append(requests / seconds)
    return {name: statistics.median(values) for name, values in rates.items()}


def judge(
    task: Task, known: list[str | None], answers: list[str], off_topic: list[list[str]], seed: int
) -> dict[str, float]:
    """`known` has the labels that training may see, and `answers` those of the held-out documents."""

    def ask(texts):
        results = infer_over_http(task.server, texts, include=["confidence"])
        return [result.get("category") for result in results], [result["confidence"] for result in results]

    documents = [{"text": text, "category": label} for text, label in zip(task.texts, known, strict=True)]
    train_over_http(task.server, documents, seed=seed, **({} if any(known) else {"n_topics": task.n_topics}))
    categories, confidence = ask(task.held_out)
    figures = speeds(task)
    if any(known):
        right = np.array(categories, object) == np.array(answers, object)
        figures["accuracy"], figures["regression"] = right.mean(), regression(task, known, answers)
        figures["half"] = right[np.argsort(confidence)[len(right) // 2 :]].mean()
    if off_topic:
        plain = [text for source in off_topic for text in source]
        for name, texts in (("auroc", plain), ("matched", at_lengths_of(task.held_out, off_topic))):
            on_topic = [True] * len(confidence) + [False] * len(texts)
            figures[name] = roc_auc_score(on_topic, confidence + ask(texts)[1])
    return figures
