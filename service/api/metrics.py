"""Prometheus metrics. Label values come from routes and stored models, never from a request."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, repeat
from math import ceil
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from lda_engine import Inference, Model
from service.storage.records import LoadedModel

if TYPE_CHECKING:
    from service.jobs.queue import JobStatus
    from service.storage.registry import Registry
    from service.storage.served_files import FileRegistry

# Fine around a small /infer, which takes about a millisecond; coarse for the rest.
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10, 60)


_CONFIDENCE = "lda_infer_confidence"

_Key = TypeVar("_Key")
Answer = tuple[str, str]
"""A category, or else a topic's key. The other is empty."""


@dataclass(slots=True)
class Traffic:
    """Running totals of what was inferred. Small enough to pass between processes."""

    statuses: dict[str, int] = field(default_factory=dict)
    answers: dict[Answer, int] = field(default_factory=dict)
    confidences: dict[int, int] = field(default_factory=dict)
    """By tenths, rounded up."""
    confidence: float = 0.0
    """Summed over the documents."""
    n_tokens: int = 0
    n_known: int = 0
    gamma: NDArray[np.float64] | float = 0.0
    """Summed over the documents."""

    def __len__(self) -> int:
        return sum(self.statuses.values())

    def add(self, inference: Inference) -> None:
        statuses, answers, confidences = self.statuses, self.answers, self.confidences
        categories = inference.category or repeat(None)
        columns = inference.status, categories, inference.topic_key, inference.confidence.tolist()
        for status, category, key, confidence in zip(*columns, strict=False):
            statuses[status] = statuses.get(status, 0) + 1
            if key is not None:
                answer = (category, "") if category else ("", key)
                answers[answer] = answers.get(answer, 0) + 1
            step = ceil(10 * confidence)
            self.confidence += confidence
            confidences[step] = confidences.get(step, 0) + 1
        self.n_tokens += sum(inference.n_tokens.tolist())
        self.n_known += sum(inference.n_known.tolist())
        self.gamma = self.gamma + inference.gamma.sum(axis=0)

    def merge(self, other: Self) -> None:
        _add_to(self.statuses, other.statuses)
        _add_to(self.answers, other.answers)
        _add_to(self.confidences, other.confidences)
        self.confidence += other.confidence
        self.n_tokens += other.n_tokens
        self.n_known += other.n_known
        self.gamma = self.gamma + other.gamma

    def topic_tokens(self, alpha: NDArray[np.float64]) -> NDArray[np.float64]:
        """The known tokens that fell to each topic: gamma without its prior."""
        return np.maximum(self.gamma - len(self) * alpha, 0)


def _add_to(counts: dict[_Key, int], more: dict[_Key, int]) -> None:
    for key, count in more.items():
        counts[key] = counts.get(key, 0) + count


def _training_shares(model: Model) -> tuple[dict[Answer, float], dict[str, float]]:
    """Of the answers and of the tokens, as they would be if the training documents were the traffic."""
    keys, documents, tokens = (
        model.topic_keys,
        model.with_ignored([]).document_shares,
        model.parameters.shares,
    )
    topics = model.info.baseline.topics if model.info.baseline else {}
    measured = np.array([(topics[k].documents, topics[k].tokens) if k in topics else (0, 0) for k in keys])
    if measured.sum(axis=0).all():
        documents, tokens = (measured / measured.sum(axis=0)).T
    answers: dict[Answer, float] = {}
    for key, share in zip(keys, documents.tolist(), strict=True):
        answer = (model.categories[key], "") if key in model.categories else ("", key)
        answers[answer] = answers.get(answer, 0) + share
    return answers, dict(zip(keys, tokens.tolist(), strict=True))


def _as_histogram(counted: Metric) -> Metric:
    """The client's `Histogram` takes one value at a time, so a counter keeps the buckets and their sum."""
    parts: dict[str, dict[str, float]] = {}
    for sample in counted.samples:
        if sample.name.endswith("_total"):
            parts.setdefault(sample.labels["model"], {})[sample.labels["part"]] = sample.value
    histogram = HistogramMetricFamily(counted.name, counted.documentation, labels=["model"])
    for name, values in parts.items():
        totals = [*accumulate(values.get(str(step), 0) for step in range(11))]
        buckets = [(str(step / 10), totals[step]) for step in range(1, 10)]
        histogram.add_metric([name], [*buckets, ("+Inf", totals[-1])], values.get("sum", 0))
    return histogram


class JobCounts(Collector):
    """From the database at each scrape, so every process reports the same. None if it did not answer."""

    def __init__(self, counts: "dict[JobStatus, int] | None") -> None:
        self._counts = counts

    def collect(self) -> Iterator[GaugeMetricFamily]:
        jobs = GaugeMetricFamily("lda_jobs", "Stored jobs.", labels=["status"])
        for status, count in (self._counts or {}).items():
            jobs.add_metric([status], count)
        yield jobs
        up = self._counts is not None
        yield GaugeMetricFamily("lda_database_up", "Whether the database answered this scrape.", up)


class _Described(NamedTuple):
    """What a name's training figures were last set from, and the series that they have."""

    version: int = 0
    categories: Mapping[str, str] = {}
    topic_keys: Sequence[str] = ()
    answers: Sequence[Answer] = ()


class Metrics(Collector):
    """Only `render` may be called away from the event loop."""

    def __init__(self, models: "Registry | FileRegistry") -> None:
        self._models = models
        self._exposed = own = CollectorRegistry()
        self._is_shared = bool(os.environ.get("PROMETHEUS_MULTIPROC_DIR"))
        if self._is_shared:
            own = CollectorRegistry()
            MultiProcessCollector(self._exposed)  # type: ignore[no-untyped-call]
        else:
            ProcessCollector(registry=own)

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(name, text, labels, registry=own)

        def gauge(name: str, text: str, *labels: str) -> Gauge:
            return Gauge(name, text, labels, registry=own, multiprocess_mode="mostrecent")

        requests = counter("lda_http_requests", "Requests answered.", "method", "route", "status")
        seconds = Histogram(
            "lda_http_request_seconds", "Time to answer.", ["route"], registry=own, buckets=_SECONDS
        )
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        self._documents = counter(
            "lda_infer_documents", "Documents inferred, by any version.", "model", "status"
        )
        self._tokens = counter("lda_infer_tokens", "Tokens that the live version was given.", "model")
        self._unknown = counter("lda_infer_unknown_tokens", "Those of them not in its vocabulary.", "model")
        self._topics = counter("lda_infer_topic_tokens", "Known tokens by topic.", "model", "topic_key")
        self._answers = counter("lda_infer_answers", "Its answers.", "model", "category", "topic_key")
        self._confidence = counter(_CONFIDENCE, "Their confidence.", "model", "part")
        self._trained_answers = gauge(
            "lda_training_answer_share",
            "Each answer's share when the model is given its training documents.",
            *("model", "category", "topic_key"),
        )
        self._trained_documents = gauge("lda_training_documents", "The number of those documents.", "model")
        self._trained_unknown = gauge(
            "lda_training_unknown_word_rate", "The share of training tokens not in the vocabulary.", "model"
        )
        self._trained_topics = gauge(
            "lda_training_topic_share", "Each topic's share of the training tokens.", "model", "topic_key"
        )
        self._live = gauge("lda_live_version", "The version that the training figures are from.", "model")
        self._cache_bytes = gauge("lda_model_cache_bytes", "The memory of one process's loaded models.")

        self._pending: dict[tuple[str, int, bool], tuple[LoadedModel, Traffic]] = {}
        self._described: dict[str, _Described] = {}
        self._names: set[str] = set()
        self._deleted: set[str] = set()

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests(method, route, status).inc()
        self._seconds(route).observe(seconds)

    def count_inference(self, loaded: LoadedModel, traffic: Traffic) -> None:
        """Totalled until the next flush: a counter for each topic would cost more than the inference."""
        key = loaded.name, loaded.version, loaded.live
        if key in self._pending:
            self._pending[key][1].merge(traffic)
        else:
            self._pending[key] = loaded, traffic

    def flush(self) -> None:
        pending, self._pending = self._pending, {}
        for loaded, traffic in pending.values():
            self._names.add(loaded.name)
            for status, count in traffic.statuses.items():
                self._documents.labels(loaded.name, status).inc(count)
            # Trying a candidate must not move the live version's drift.
            if loaded.live:
                self._count_drift(loaded, traffic)
        for loaded in self._models.loaded():
            if loaded.live:
                self._describe(loaded)
        self._cache_bytes.set(self._models.nbytes)

    def _count_drift(self, loaded: LoadedModel, traffic: Traffic) -> None:
        self._tokens.labels(loaded.name).inc(traffic.n_tokens)
        self._unknown.labels(loaded.name).inc(traffic.n_tokens - traffic.n_known)
        tokens = traffic.topic_tokens(loaded.model.alpha).tolist()
        for key, count in zip(loaded.model.topic_keys, tokens, strict=True):
            self._topics.labels(loaded.name, key).inc(count)
        for answer, count in traffic.answers.items():
            self._answers.labels(loaded.name, *answer).inc(count)
        for part, count in (*traffic.confidences.items(), ("sum", traffic.confidence)):
            self._confidence.labels(loaded.name, part).inc(count)

    def _describe(self, loaded: LoadedModel) -> None:
        name, model = loaded.name, loaded.model
        before = self._described.get(name, _Described())
        if (before.version, before.categories) == (loaded.version, model.categories):
            return
        self._names.add(name)
        answers, tokens = _training_shares(model)
        self._described[name] = _Described(loaded.version, model.categories, model.topic_keys, [*answers])
        # What is retired goes to zero: a series cannot be removed from the workers' shared files.
        for key, share in (dict.fromkeys(before.topic_keys, 0.0) | tokens).items():
            self._trained_topics.labels(name, key).set(share)
        for answer, share in (dict.fromkeys(before.answers, 0.0) | answers).items():
            self._trained_answers.labels(name, *answer).set(share)
        corpus = model.info.corpus
        figures = model.info.baseline or corpus
        self._trained_documents.labels(name).set(figures.n_documents if figures else float("nan"))
        self._trained_unknown.labels(name).set(corpus.unknown_word_rate if corpus else float("nan"))
        self._live.labels(name).set(loaded.version)

    def forget(self, deleted: set[str]) -> None:
        """`deleted` is every name that has been deleted and not used again."""
        self._deleted = deleted
        if self._is_shared:  # Nothing can be removed from the workers' files, so `collect` leaves it out.
            return
        counters = self._documents, self._tokens, self._unknown, self._topics, self._answers, self._confidence
        trained = self._trained_unknown, self._trained_topics, self._trained_answers, self._trained_documents
        for name in self._names & deleted:
            self._described.pop(name, None)
            for metric in (*counters, *trained, self._live):
                metric.remove_by_labels({"model": name})
        self._names -= deleted

    def collect(self) -> Iterator[Metric]:
        for family in self._exposed.collect():
            family.samples = [one for one in family.samples if one.labels.get("model") not in self._deleted]
            yield _as_histogram(family) if family.name == _CONFIDENCE else family

    def render(self, *others: Collector) -> bytes:
        return b"".join(map(generate_latest, (self, *others)))
