"""The JSON of /infer: what is asked and what is answered, the same here and in a helper process."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, Field
from pydantic_core import to_json

from lda_engine import (
    Document,
    Explanation,
    LimitExceededError,
    Limits,
    Model,
    as_documents,
    in_batches,
)
from service.api.metrics import Metrics, Traffic
from service.api.schemas import (
    DOCUMENTS_HELP,
    MIN_CONFIDENCE_HELP,
    REFERENCE_HELP,
    AnyDocument,
    Body,
    FromVersion,
)
from service.settings import Settings
from service.storage.records import LoadedModel
from service.storage.references import DEFAULT_MODEL, REFERENCE_PATTERN

# These bound the memory of a batch: its gamma as Python floats, its results, and its words.
_BATCH_CELLS = 50_000
_BATCH_DOCUMENTS = 1_000
_BATCH_CHARACTERS = 250_000
_EXPLAINED_TOPICS = 3  # without `top_k`; the default of `Model.explain`


class InferRequest(Body):
    """Documents to find the topics of."""

    model: str = Field(
        DEFAULT_MODEL, description=REFERENCE_HELP, json_schema_extra={"pattern": REFERENCE_PATTERN}
    )
    documents: list[AnyDocument] = Field(description=DOCUMENTS_HELP)
    top_k: int | None = Field(
        None,
        ge=1,
        le=1_000_000,
        strict=True,
        description="Adds `top_topics` and, with categories, `top_categories`: at most this many.",
    )
    include: list[Literal["theta", "explain", "confidence"]] = Field(
        default_factory=list,
        fail_fast=True,
        description="Extra fields for each result. `confidence` is always there.",
    )
    min_confidence: float | None = Field(None, ge=0, le=1, strict=True, description=MIN_CONFIDENCE_HELP)

    def written(
        self, loaded: LoadedModel, batches: Iterable[list[dict[str, Any]]], headers: dict[str, str]
    ) -> Iterator[bytes]:
        """An `InferResponse` in pieces. Another protocol writes its own, and may add to `headers`."""
        yield b'{"model":%b,"version":%d,"results":[' % (to_json(loaded.name), loaded.version)
        for number, results in enumerate(batches):
            yield (b"," if number else b"") + to_json(results)[1:-1]
        yield b"]}"


class TopTopic(BaseModel):
    """One of a document's likeliest topics."""

    topic_id: int = Field(description="The topic's index in gamma.")
    topic_key: str = Field(description="The topic's key, which follows it through retraining.")
    probability: float = Field(description="The topic's share of the document (theta).")


class TopCategory(BaseModel):
    """One of a document's likeliest categories."""

    category: str = Field(description="The category's name.")
    probability: float = Field(description="As `category_probability`, for this category.")


class InferResult(BaseModel):
    """One document's topics. Check `status` first, and store or route on `category` or `topic_key`."""

    id: str | None = Field(description="The document's id, if it had one.")
    topic_id: int | None = Field(description="The likeliest topic's index in gamma; null with no known word.")
    topic_key: str | None = Field(description="That topic's key, which follows it through retraining.")
    label: str | None = Field(description="A user's name for that topic, else its top words.")
    probability: float | None = Field(description="That topic's share of the document.")
    gamma: list[float] = Field(description="The variational Dirichlet parameters, one a topic.")
    n_tokens: int = Field(description="Tokens after the text pipeline.")
    n_known: int = Field(description="Those of them in the vocabulary. Gamma sums to this plus alpha's sum.")
    status: Literal["ok", "no_known_words", "not_converged", "uncertain"] = Field(
        description="With `not_converged` the fields are filled, but less exact. "
        "`uncertain` comes only with `min_confidence`, and its fields are filled too."
    )
    category: str | None = Field(
        None,
        description="If the model has categories: the likeliest. A model that was taught them chooses by its "
        "router, and any other by theta summed over each one's topics. "
        "Null with no known word, or if one topic without a category outweighs it.",
    )
    category_probability: float | None = Field(
        None,
        description="A taught model's chance that `category` is right, or else that sum. Null with it.",
    )
    confidence: float = Field(
        description="How far to trust the answer, 0 to 1: its category if it has one, else its topic."
    )
    top_topics: list[TopTopic] | None = Field(
        None, description="With `top_k`: the likeliest topics, best first; empty with no known word."
    )
    top_categories: list[TopCategory] | None = Field(
        None, description="With `top_k`, if the model has categories: the same for them."
    )
    theta: list[float] | None = Field(None, description="If included: gamma over its sum.")
    explain: Explanation | None = Field(None, description="If included: the words behind the top topics.")


class InferResponse(FromVersion):
    """The topics of each document."""

    results: list[InferResult] = Field(description="One for each document, in order.")


def answer(
    request: InferRequest, settings: Settings, loaded: LoadedModel, traffic: Traffic, headers: dict[str, str]
) -> Iterator[bytes]:
    """An answer of any size, in pieces."""
    return request.written(loaded, _batches_of_results(request, settings, loaded.model, traffic), headers)


def _batches_of_results(
    request: InferRequest, settings: Settings, model: Model, traffic: Traffic
) -> Iterator[list[dict[str, Any]]]:
    size, limits = max(1, min(_BATCH_DOCUMENTS, _BATCH_CELLS // model.n_topics)), settings.limits
    # Checked in one run, so that an error gives the place in the request and not in its batch.
    for batch in in_batches(as_documents(request.documents, limits), size, _BATCH_CHARACTERS):
        if "explain" in request.include:
            _check_explainable(batch, settings.max_explained_length)
        yield _results(request, batch, limits, model, traffic)


def _check_explainable(documents: list[Document], limit: int) -> None:
    """Explaining a text takes a hundred times its size in memory, or more."""
    if (length := max(len(document.text or "") for document in documents)) > limit:
        raise LimitExceededError(
            f"A text to explain has {length:,} characters, past the limit of {limit:,}. "
            "Explain a part of it, or raise LDA_MAX_EXPLAINED_LENGTH."
        )


@dataclass(slots=True)
class _Batch:
    documents: list[Document] = field(default_factory=list)
    results: list[dict[str, Any]] | None = None


class SmallRequests:
    """Those that arrive in one turn of the event loop share a call of the model. None waits for another.

    For one article, the call itself costs about as much as the arithmetic.
    """

    def __init__(self, limits: Limits, metrics: Metrics) -> None:
        self._limits = limits
        self._metrics = metrics
        self._gathering: defaultdict[tuple[object, ...], _Batch] = defaultdict(_Batch)

    async def answer(self, request: InferRequest, loaded: LoadedModel, headers: dict[str, str]) -> bytes:
        # Checked first, so that a bad document fails only its own request.
        documents = list(as_documents(request.documents, self._limits))
        alike = id(loaded), request.top_k, request.min_confidence, *request.include
        batch = self._gathering[alike]
        start = len(batch.documents)
        batch.documents += documents
        await asyncio.sleep(0)
        if batch.results is None:
            self._gathering.pop(alike, None)
            traffic = Traffic()
            batch.results = _results(request, batch.documents, self._limits, loaded.model, traffic)
            self._metrics.count_inference(loaded, traffic)
        return b"".join(request.written(loaded, [batch.results[start : start + len(documents)]], headers))


def _results(
    request: InferRequest, documents: list[Document], limits: Limits, model: Model, traffic: Traffic
) -> list[dict[str, Any]]:
    """Each `InferResult` as plain values: building its model would cost as much as the E-step."""
    inference = model.infer(documents, min_confidence=request.min_confidence, n_threads=1, limits=limits)
    traffic.add(inference)
    columns = inference.to_dict()
    columns["gamma"] = inference.gamma.tolist()
    if request.top_k:
        columns["top_topics"] = inference.top_topics(request.top_k)
        if model.categories:
            columns["top_categories"] = inference.top_categories(request.top_k)
    if "theta" in request.include:
        columns["theta"] = inference.theta.tolist()
    if "explain" in request.include:
        columns["explain"] = model.explain(documents, top_k=request.top_k or _EXPLAINED_TOPICS, limits=limits)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
