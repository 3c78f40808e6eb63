"""Each tool's way from raw text to a category or a topic id.

A router trains, and returns the call that routes on one thread. Options not named are the tool's defaults.
"""

import re
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import regex
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF, LatentDirichletAllocation, TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import LinearSVC

from lda_engine import loads
from tests.support.server import Server, wait_until

NO_TOPIC = -1
WORDS = {"stop_words": "english", "min_df": 2, "max_df": 0.95}
_LSA_DIMENSIONS = 100
_LONG_TEXT = 500  # characters; from here, pairs of words make the SVM worse
_DOCUMENTS_A_REQUEST = 1_000


def timed(call, *arguments):
    began = time.perf_counter()
    return call(*arguments), time.perf_counter() - began


@dataclass(frozen=True)
class Corpus:
    """The held-out texts are here only to be embedded once."""

    texts: list[str]
    held_out: list[str]
    encoder_name: str

    @cached_property
    def encoder(self):
        from lda_engine.embeddings import SentenceEncoder

        return SentenceEncoder(self.encoder_name)

    @cached_property
    def embeddings(self) -> list[tuple[np.ndarray, float]]:
        """The vectors, and the seconds that they took: for the training texts, then for those held out."""
        return [timed(self.encoder.embed, self.texts, None), timed(self.encoder.embed, self.held_out, 1)]

    @cached_property
    def has_spaces(self) -> bool:
        some = "".join(self.texts[:100])
        return len(regex.findall(r"\p{Han}", some)) < len(some) / 2


@dataclass(frozen=True)
class Task:
    """All that a router may know."""

    corpus: Corpus
    servers: list[Server]
    """This checkout's, and then any other's."""
    seed: int
    labels: list[str | None] | None = None
    names: dict[str, str] | None = None
    n_topics: int | None = None

    @property
    def is_taught(self) -> bool:
        return bool(self.labels or self.names)

    @property
    def labelled(self) -> tuple[list[int], list[str]]:
        """The places of the labelled texts, and their labels."""
        rows = [row for row, label in enumerate(self.labels) if label]
        return rows, [self.labels[row] for row in rows]

    def answers(self, results: list[dict]) -> list:
        if self.is_taught:
            return [result.get("category") for result in results]
        return [NO_TOPIC if result["topic_id"] is None else result["topic_id"] for result in results]


@dataclass(frozen=True)
class Trained:
    route: Callable[[list[str]], list]
    seconds: float
    training_ids: list[int] | None = None
    """For a tool that gives its training documents other topics than it would route them to."""
    embedding_seconds: float = 0
    """What `route` is spared for the held-out texts, because they are embedded once for all runs."""
    ask: Callable[[list[str]], list[dict]] | None = None
    """The results of /infer, by which the service is judged."""


def _call(server: Server, method: str, path: str, **request):
    response = server.client.request(method, path, **request)
    if response.is_error:
        raise SystemExit(f"{path} answered {response.status_code}: {response.text}")
    return response


def train_over_http(server: Server, documents: list, **options) -> float:
    """Replaces the default model. Returns the seconds taken."""

    def train():
        job = _call(server, "POST", "/train?wait=200", json={"documents": documents, **options}).json()
        return wait_until(lambda: ended(job["id"]), seconds=np.inf)

    def ended(job_id):
        job = _call(server, "GET", f"/jobs/{job_id}").json()
        return job["status"] not in ("queued", "running") and job

    # Otherwise this would be a retraining, whose topics are matched with the last run's.
    if server.client.get("/models/default").is_success:
        _call(server, "DELETE", "/models/default?force=true")
    job, seconds = timed(train)
    if job["status"] != "succeeded":
        raise SystemExit(f"Training failed: {job['error']}")
    return seconds


def infer_over_http(server: Server, texts: list[str], **options) -> list[dict]:
    results = []
    for first in range(0, len(texts), _DOCUMENTS_A_REQUEST):
        body = {"documents": texts[first : first + _DOCUMENTS_A_REQUEST], **options}
        results += _call(server, "POST", "/infer", json=body).json()["results"]
    return results


def ours(task: Task, which: int = 0, **options) -> Trained:
    server, documents = task.servers[which], task.corpus.texts
    if task.labels:
        pairs = zip(documents, task.labels, strict=True)
        documents = [{"text": text, "category": label} for text, label in pairs]
    told = {"categories": task.names, "n_topics": task.n_topics}
    options |= {name: value for name, value in told.items() if value}
    seconds = train_over_http(server, documents, seed=task.seed, **options)
    model = loads(_call(server, "GET", "/models/default/file").content)

    def route(texts):
        result = model.infer(texts, n_threads=1)
        return result.category if task.is_taught else result.topic_id

    return Trained(route, seconds, ask=partial(infer_over_http, server, include=["confidence"]))


def svm(task: Task) -> Trained:
    """Its idf comes from all the training texts, as ours may."""
    texts, (rows, labels) = task.corpus.texts, task.labelled
    vectorizer = TfidfVectorizer(
        sublinear_tf=True,
        analyzer="word" if task.corpus.has_spaces else "char",
        ngram_range=(1, 1 if np.mean([*map(len, texts)]) > _LONG_TEXT else 2),
    )
    fitted, seconds = timed(lambda: LinearSVC(C=0.5).fit(vectorizer.fit_transform(texts)[rows], labels))
    return Trained(make_pipeline(vectorizer, fitted).predict, seconds)


def fast_text(task: Task) -> Trained:
    """With pairs, 25 epochs and a rate of 1, as its tutorial advises."""
    from fasttext import train_supervised

    word, (rows, labels) = re.compile(r"\w+" if task.corpus.has_spaces else r"\w"), task.labelled
    names = {f"__label__{number}": label for number, label in enumerate(sorted(set(labels)))}
    tags = {label: tag for tag, label in names.items()}

    def lines(texts):
        return [" ".join(word.findall(text.lower())) for text in texts]

    def train():
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            texts = lines(task.corpus.texts[row] for row in rows)
            file.writelines(f"{tags[label]} {text}\n" for label, text in zip(labels, texts, strict=True))
            file.flush()
            return train_supervised(file.name, wordNgrams=2, epoch=25, lr=1, seed=task.seed, verbose=0)

    model, seconds = timed(train)
    return Trained(lambda texts: [names[tag] for (tag,) in model.predict(lines(texts))[0]], seconds)


def encoder(task: Task) -> Trained:
    """On its vectors: logistic regression, or the nearest name, or k-means."""
    (training, training_seconds), (held_out, held_out_seconds) = task.corpus.embeddings
    vector_of = dict(zip(task.corpus.texts + task.corpus.held_out, [*training, *held_out], strict=True))

    def train():
        if task.labels:
            rows, labels = task.labelled
            return LogisticRegression(C=10, max_iter=1000).fit(training[rows], labels).predict
        if task.names:
            names, vectors = np.array([*task.names]), task.corpus.encoder.embed([*task.names.values()], None)
            return lambda texts: names[(texts @ vectors.T).argmax(axis=1)]
        return KMeans(task.n_topics, random_state=task.seed).fit(training).predict

    def route(texts):
        return predict(np.array([vector_of[text] for text in texts])).tolist()

    predict, seconds = timed(train)
    return Trained(route, seconds + training_seconds, embedding_seconds=held_out_seconds)


def _largest_component(task: Task, *steps) -> Trained:
    pipeline, seconds = timed(make_pipeline(*steps).fit, task.corpus.texts)
    return Trained(lambda texts: pipeline.transform(texts).argmax(axis=1).tolist(), seconds)


def nmf(task: Task) -> Trained:
    factors = NMF(task.n_topics, random_state=task.seed)
    return _largest_component(task, TfidfVectorizer(sublinear_tf=True, **WORDS), factors)


def scikit_learn(task: Task) -> Trained:
    lda = LatentDirichletAllocation(task.n_topics, max_iter=30, random_state=task.seed)
    return _largest_component(task, CountVectorizer(**WORDS), lda)


def k_means(task: Task) -> Trained:
    pipeline = make_pipeline(
        TfidfVectorizer(sublinear_tf=True, **WORDS),
        TruncatedSVD(_LSA_DIMENSIONS, random_state=task.seed),
        Normalizer(),
        KMeans(task.n_topics, random_state=task.seed),
    )
    _, seconds = timed(pipeline.fit, task.corpus.texts)
    return Trained(lambda texts: pipeline.predict(texts).tolist(), seconds)


def tomotopy(task: Task) -> Trained:
    from tomotopy import LDAModel

    lda, words_of = (
        LDAModel(k=task.n_topics, min_df=2, seed=task.seed),
        CountVectorizer(**WORDS).build_analyzer(),
    )

    def train():
        for words in filter(None, map(words_of, task.corpus.texts)):
            lda.add_doc(words)
        lda.train(1000)
        return set(lda.used_vocabs)

    def route(texts):
        documents = [[word for word in words_of(text) if word in known] for text in texts]
        mixtures, _ = lda.infer([lda.make_doc(words) for words in documents if words], workers=1)
        ids = iter(np.argmax(mixtures, axis=1).tolist())
        return [next(ids) if words else NO_TOPIC for words in documents]

    known, seconds = timed(train)
    return Trained(route, seconds)


def bertopic(task: Task) -> Trained:
    from bertopic import BERTopic

    (training, training_seconds), (held_out, held_out_seconds) = task.corpus.embeddings
    vector_of = dict(zip(task.corpus.held_out, held_out, strict=True))
    # One more topic, for its outliers. With no language it loads no encoder of its own.
    # It gets no seed, which would hold UMAP to one thread.
    model = BERTopic(nr_topics=task.n_topics and task.n_topics + 1, language=None)

    def without_outliers(texts, ids, vectors):
        if NO_TOPIC in ids:
            ids = model.reduce_outliers(texts, ids, strategy="embeddings", embeddings=vectors)
        return [int(topic_id) for topic_id in ids]

    def train():
        return without_outliers(
            task.corpus.texts, model.fit_transform(task.corpus.texts, training)[0], training
        )

    def route(texts):
        vectors = np.array([vector_of[text] for text in texts])
        return without_outliers(texts, model.transform(texts, vectors)[0], vectors)

    ids, seconds = timed(train)
    return Trained(route, seconds + training_seconds, training_ids=ids, embedding_seconds=held_out_seconds)


_EVERY_CASE = ("all", "ten", "three", "names", "k", "nothing")
ROUTERS = {  # the title, the cases, and the router
    "default": ("lda-service", _EVERY_CASE, ours),
    "guide": ('lda-service, `"guide": "embeddings"`', _EVERY_CASE, partial(ours, guide="embeddings")),
    "likelihood": ('lda-service, `"fit_for": "likelihood"`', ("k",), partial(ours, fit_for="likelihood")),
    "beside": ("The other checkout", ("all", "ten", "k", "nothing"), partial(ours, which=1)),
    "svm": ("Linear SVM", ("all", "ten"), svm),
    "fasttext": ("fastText", ("all", "ten"), fast_text),
    "encoder": ("Sentence encoder", ("all", "ten", "names", "k"), encoder),
    "nmf": ("NMF on tf-idf", ("k",), nmf),
    "k-means": ("k-means on LSA", ("k",), k_means),
    "scikit-learn": ("scikit-learn's LDA", ("k",), scikit_learn),
    "tomotopy": ("tomotopy's LDA", ("k",), tomotopy),
    "bertopic": ("BERTopic", ("k", "nothing"), bertopic),
}
