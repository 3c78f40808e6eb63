"""A guard on real text: the standard library's docstrings, each labelled with its module.

The docstrings differ between Python versions, and another CPU rounds its way to another model. So each
accuracy is a mean over seeds, and each bar is about three points from what the trainers reach.
"""

import ast
import random
import sysconfig
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.cluster import contingency_matrix

from lda_engine import LDA, Document, TrainOptions, train

MODULES = [
    "asyncio",
    "email",
    "logging",
    "tkinter",
    "unittest",
    "importlib",
    "xml",
    "http",
    "_pydecimal",
    "tarfile",
    "turtle",
    "typing",
]
MOST_A_MODULE, LEAST_WORDS = 200, 8
SEEDS = range(4)
DOCUMENTED = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


def docstrings_of(module):
    """The first paragraphs, which are about as long as a ticket, and have no example code."""
    path = Path(sysconfig.get_path("stdlib"), module)
    for file in sorted(path.rglob("*.py")) or path.parent.glob(f"{module}.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            text = ast.get_docstring(node) if isinstance(node, DOCUMENTED) else None
            if text and len(words := text.split(">>>")[0].split()) >= LEAST_WORDS:
                yield " ".join(words[:40])


@pytest.fixture(scope="module")
def docstrings():
    """Texts and their modules. A slim installation may lack a module or two."""
    rng, pairs = random.Random(0), []
    for module in MODULES:
        texts = sorted(set(docstrings_of(module)))
        pairs += [(text, module) for text in rng.sample(texts, min(len(texts), MOST_A_MODULE))]
    assert len(pairs) > 1000
    texts, modules = zip(*pairs, strict=True)
    return np.array(texts, object), np.array(modules, object)


def halves(texts, seed):
    return np.array_split(np.random.default_rng(seed).permutation(len(texts)), 2)


def test_topics_sort_the_docstrings_by_module(docstrings):
    texts, modules = docstrings
    purities = []
    for seed in SEEDS:
        model = train(list(texts), TrainOptions(n_topics=len(set(modules)), seed=seed), n_threads=1)
        table = contingency_matrix(modules, model.infer(list(texts)).topic_id)
        purities.append(table.max(axis=0).sum() / len(texts))
    assert np.mean(purities) > 0.73


@pytest.mark.parametrize(("n_texts", "n_topics"), [(60, "auto"), (300, 50), (500, 100)])
def test_small_topics_settle_within_a_few_iterations(docstrings, n_texts, n_topics):
    texts, _ = docstrings
    for seed in SEEDS:
        some = list(texts[halves(texts, seed)[0][:n_texts]])
        info = train(some, TrainOptions(n_topics=n_topics, seed=seed), n_threads=1).info
        assert info.converged
        assert len(info.history) < 50


def test_a_refit_on_a_few_other_docstrings_keeps_the_small_topics(docstrings):
    texts, _ = docstrings
    kept = []
    for seed in SEEDS:
        first, second = (list(texts[half[:500]]) for half in halves(texts, seed))
        parent = train(first, TrainOptions(n_topics=30, seed=seed), n_threads=1)
        model = train(second, parent=parent, n_threads=1)
        kept.append(len(set(parent.topic_keys) & set(model.topic_keys)) / 30)
    assert np.mean(kept) > 0.9


@pytest.mark.parametrize(
    ("labels_a_module", "least", "gap"), [(5, 0.755, 0.13), (MOST_A_MODULE, 0.875, 0.03)]
)
def test_categories_route_new_docstrings(docstrings, labels_a_module, least, gap):
    texts, modules = docstrings
    right, chances = [], []
    for seed in SEEDS:
        (known, new), seen, documents = halves(texts, seed), Counter(), []
        for text, module in zip(texts[known], modules[known], strict=True):
            seen[module] += 1
            documents.append(
                Document(text=text, category=module if seen[module] <= labels_a_module else None)
            )
        model = train(documents, TrainOptions(seed=seed), n_threads=1)
        answers = model.infer(list(texts[new]))
        right += [*(np.array(answers.category, object) == modules[new])]
        chances += [*np.nan_to_num(answers.category_probability)]
    assert np.mean(right) > least
    gaps = np.bincount((np.array(chances) * 5).astype(int), np.subtract(chances, right, dtype=float))
    assert np.abs(gaps).sum() / len(right) < gap


@pytest.mark.parametrize(("algorithm", "most"), [("vem", 0.69), ("gibbs", 0.65), ("online", 0.69)])
def test_a_fit_for_likelihood_predicts_new_docstrings_better_than_one_topic(docstrings, algorithm, most):
    texts, _ = docstrings
    counts = CountVectorizer(stop_words="english", min_df=5).fit_transform(texts)
    known, new = (counts[rows] for rows in halves(texts, 0))
    one, many = (LDA(n, algorithm=algorithm, random_state=0, n_jobs=1).fit(known) for n in (1, 12))
    assert many.perplexity(new) / one.perplexity(new) < most
