"""Prometheus metrics. Label values come from routes and stored models, never from a request."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from lda_engine import Inference
from service.storage.records import LoadedModel

if TYPE_CHECKING:
    from service.jobs.queue import JobStatus
    from service.storage.registry import Registry
    from service.storage.served_files import FileRegistry

# Fine around a small /infer, which takes about a millisecond; coarse for the rest.
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10, 60)


@dataclass(slots=True)
class Traffic:
    """Running totals of what was inferred. Small enough to pass between processes."""

    statuses: dict[str, int] = field(default_factory=dict)
    n_tokens: int = 0
    n_known: int = 0
    gamma: NDArray[np.float64] | float = 0.0
    """Summed over the documents."""

    def __len__(self) -> int:
        return sum(self.statuses.values())

    def add(self, inference: Inference) -> None:
        for status in inference.status:
            self.statuses[status] = self.statuses.get(status, 0) + 1
        self.n_tokens += sum(inference.n_tokens.tolist())
        self.n_known += sum(inference.n_known.tolist())
        self.gamma = self.gamma + inference.gamma.sum(axis=0)

    def merge(self, other: Self) -> None:
        for status, count in other.statuses.items():
            self.statuses[status] = self.statuses.get(status, 0) + count
        self.n_tokens += other.n_tokens
        self.n_known += other.n_known
        self.gamma = self.gamma + other.gamma

    def topic_tokens(self, alpha: NDArray[np.float64]) -> NDArray[np.float64]:
        """The known tokens that fell to each topic: gamma without its prior."""
        return np.maximum(self.gamma - len(self) * alpha, 0)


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
        self._trained_unknown = gauge(
            "lda_training_unknown_word_rate", "The share of training tokens not in the vocabulary.", "model"
        )
        self._trained_topics = gauge(
            "lda_training_topic_share", "Each topic's share of the training tokens.", "model", "topic_key"
        )
        self._live = gauge("lda_live_version", "The version that the training figures are from.", "model")
        self._cache_bytes = gauge("lda_model_cache_bytes", "The memory of one process's loaded models.")

        self._pending: dict[tuple[str, int, bool], tuple[LoadedModel, Traffic]] = {}
        self._described: dict[str, tuple[int, tuple[str, ...]]] = {}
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

    def _describe(self, loaded: LoadedModel) -> None:
        name, model = loaded.name, loaded.model
        version, keys = self._described.get(name, (0, ()))
        if version == loaded.version:
            return
        self._names.add(name)
        self._described[name] = loaded.version, model.topic_keys
        # Retired topics go to zero: a series cannot be removed from the workers' shared files.
        shares = dict.fromkeys(keys, 0.0) | dict(zip(model.topic_keys, model.shares.tolist(), strict=True))
        for key, share in shares.items():
            self._trained_topics.labels(name, key).set(share)
        corpus = model.info.corpus
        self._trained_unknown.labels(name).set(corpus.unknown_word_rate if corpus else float("nan"))
        self._live.labels(name).set(loaded.version)

    def forget(self, deleted: set[str]) -> None:
        """`deleted` is every name that has been deleted and not used again."""
        self._deleted = deleted
        if self._is_shared:  # Nothing can be removed from the workers' files, so `collect` leaves it out.
            return
        counters = self._documents, self._tokens, self._unknown, self._topics
        for name in self._names & deleted:
            self._described.pop(name, None)
            for metric in (*counters, self._trained_unknown, self._trained_topics, self._live):
                metric.remove_by_labels({"model": name})
        self._names -= deleted

    def collect(self) -> Iterator[Metric]:
        for family in self._exposed.collect():
            family.samples = [one for one in family.samples if one.labels.get("model") not in self._deleted]
            yield family

    def render(self, *others: Collector) -> bytes:
        return b"".join(map(generate_latest, (self, *others)))
