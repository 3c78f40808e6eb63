"""Each tool's way from raw text to a topic id, given only the number of topics.

A router trains, and returns the call that routes. Options not named are the tool's defaults.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF, LatentDirichletAllocation, TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from lda_engine import Model, loads
from tests.support.server import Server, wait_until

Route = Callable[[list[str]], list[int]]

NO_TOPIC = -1
WORDS = {"stop_words": "english", "min_df": 2, "max_df": 0.95}
_LSA_DIMENSIONS = 100
_DOCUMENTS_A_REQUEST = 1_000


def timed(call, *arguments):
    began = time.perf_counter()
    return call(*arguments), time.perf_counter() - began


@dataclass(frozen=True)
class Task:
    """All that a router may know. The held-out texts are here only to be embedded once."""

    texts: list[str]
    held_out: list[str]
    n_topics: int
    n_threads: int
    encoder: str
    server: Server

    @cached_property
    def embeddings(self) -> list[tuple[np.ndarray, float]]:
        """The vectors, and the seconds that they took: for the training texts, then for those held out."""
        from lda_engine.embeddings import SentenceEncoder

        encoder = SentenceEncoder(self.encoder)
        return [timed(encoder.embed, texts, self.n_threads) for texts in (self.texts, self.held_out)]


@dataclass(frozen=True)
class Trained:
    route: Route
    seconds: float
    training_ids: list[int] | None = None
    """For a tool that gives its training documents other topics than it would route them to."""
    embedding_seconds: float = 0
    """What `route` is spared for the held-out texts, because they are embedded once for all seeds."""
    route_over_http: Route | None = None
    model: Model | None = None
    top_words: list[list[str]] = field(default_factory=list)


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


def ours(options: dict[str, str], task: Task, seed: int) -> Trained:
    def over_http(texts):
        ids = [result["topic_id"] for result in infer_over_http(task.server, texts)]
        return [NO_TOPIC if topic_id is None else topic_id for topic_id in ids]

    call = partial(_call, task.server)
    seconds = train_over_http(task.server, task.texts, n_topics=task.n_topics, seed=seed, **options)
    model = loads(call("GET", "/models/default/file").content)
    return Trained(
        lambda texts: model.infer(texts, n_threads=task.n_threads).topic_id.tolist(),
        seconds,
        route_over_http=over_http,
        model=model,
        top_words=[[w["word"] for w in topic["words"]] for topic in call("GET", "/topics").json()["topics"]],
    )


def _largest_component(task: Task, *steps) -> Trained:
    pipeline, seconds = timed(make_pipeline(*steps).fit, task.texts)
    return Trained(lambda texts: pipeline.transform(texts).argmax(axis=1).tolist(), seconds)


def nmf(task: Task, seed: int) -> Trained:
    factors = NMF(task.n_topics, random_state=seed)
    return _largest_component(task, TfidfVectorizer(sublinear_tf=True, **WORDS), factors)


def scikit_learn(task: Task, seed: int) -> Trained:
    lda = LatentDirichletAllocation(task.n_topics, max_iter=30, n_jobs=task.n_threads, random_state=seed)
    return _largest_component(task, CountVectorizer(**WORDS), lda)


def k_means(task: Task, seed: int) -> Trained:
    pipeline = make_pipeline(
        TfidfVectorizer(sublinear_tf=True, **WORDS),
        TruncatedSVD(_LSA_DIMENSIONS, random_state=seed),
        Normalizer(),
        KMeans(task.n_topics, random_state=seed),
    )
    _, seconds = timed(pipeline.fit, task.texts)
    return Trained(lambda texts: pipeline.predict(texts).tolist(), seconds)


def tomotopy(task: Task, seed: int) -> Trained:
    from tomotopy import LDAModel

    lda, words_of = LDAModel(k=task.n_topics, min_df=2, seed=seed), CountVectorizer(**WORDS).build_analyzer()

    def train():
        for words in filter(None, map(words_of, task.texts)):
            lda.add_doc(words)
        lda.train(1000, workers=task.n_threads)
        return set(lda.used_vocabs)

    def route(texts):
        documents = [[word for word in words_of(text) if word in known] for text in texts]
        mixtures, _ = lda.infer([lda.make_doc(words) for words in documents if words], workers=task.n_threads)
        ids = iter(np.argmax(mixtures, axis=1).tolist())
        return [next(ids) if words else NO_TOPIC for words in documents]

    known, seconds = timed(train)
    return Trained(route, seconds)


def bertopic(task: Task, seed: int) -> Trained:
    from bertopic import BERTopic

    (training, training_seconds), (held_out, held_out_seconds) = task.embeddings
    vector_of = dict(zip(task.held_out, held_out, strict=True))
    # One more topic, for its outliers. With no language it loads no encoder of its own.
    # It gets no seed, which would hold UMAP to one thread.
    model = BERTopic(nr_topics=task.n_topics + 1, language=None)

    def without_outliers(texts, ids, vectors):
        if NO_TOPIC in ids:
            ids = model.reduce_outliers(texts, ids, strategy="embeddings", embeddings=vectors)
        return [int(topic_id) for topic_id in ids]

    def train():
        return without_outliers(task.texts, model.fit_transform(task.texts, training)[0], training)

    def route(texts):
        vectors = np.array([vector_of[text] for text in texts])
        return without_outliers(texts, model.transform(texts, vectors)[0], vectors)

    ids, seconds = timed(train)
    return Trained(route, seconds + training_seconds, training_ids=ids, embedding_seconds=held_out_seconds)


ROUTERS = {
    "default": ("lda-service", partial(ours, {})),
    "guide": ('lda-service, `"guide": "embeddings"`', partial(ours, {"guide": "embeddings"})),
    "likelihood": ('lda-service, `"fit_for": "likelihood"`', partial(ours, {"fit_for": "likelihood"})),
    "nmf": ("NMF on tf-idf", nmf),
    "k-means": ("k-means on LSA", k_means),
    "scikit-learn": ("scikit-learn's LDA", scikit_learn),
    "tomotopy": ("tomotopy's LDA", tomotopy),
    "bertopic": ("BERTopic", bertopic),
}
