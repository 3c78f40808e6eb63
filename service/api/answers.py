"""The JSON of /infer: what is asked and what is answered, the same here and in a helper process."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field
from pydantic_core import to_json

from lda_engine import Explanation, Inference, Limits, as_documents, in_batches
from service.api.metrics import Traffic
from service.api.schemas import (
    DOCUMENTS_HELP,
    MIN_CONFIDENCE_HELP,
    REFERENCE_HELP,
    AnyDocument,
    Body,
    FromVersion,
)
from service.storage.references import DEFAULT_MODEL, REFERENCE_PATTERN
from service.storage.registry import LoadedModel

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
        None, ge=1, le=1_000_000, strict=True, description="Adds `top_topics`, with at most this many."
    )
    include: list[Literal["theta", "explain", "confidence"]] = Field(
        default_factory=list, fail_fast=True, description="Extra fields for each result."
    )
    min_confidence: float | None = Field(None, ge=0, le=1, strict=True, description=MIN_CONFIDENCE_HELP)


class TopTopic(BaseModel):
    """One of a document's likeliest topics."""

    topic_id: int = Field(description="The topic's index in gamma.")
    topic_key: str = Field(description="The topic's key, which follows it through retraining.")
    probability: float = Field(description="The topic's share of the document (theta).")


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
        description="If the model has categories: the likeliest, by theta summed over its topics. "
        "Null with no known word, or if one topic without a category outweighs it.",
    )
    category_probability: float | None = Field(None, description="That sum; null if `category` is.")
    confidence: float | None = Field(None, description="If included: how far to trust the answer, 0 to 1.")
    top_topics: list[TopTopic] | None = Field(
        None, description="With `top_k`: the likeliest topics, best first; empty with no known word."
    )
    theta: list[float] | None = Field(None, description="If included: gamma over its sum.")
    explain: Explanation | None = Field(None, description="If included: the words behind the top topics.")


class InferResponse(FromVersion):
    """The topics of each document."""

    results: list[InferResult] = Field(description="One for each document, in order.")


def answer(request: InferRequest, limits: Limits, loaded: LoadedModel, traffic: Traffic) -> Iterator[bytes]:
    """An `InferResponse` in pieces, from plain values: building its models costs as much as the E-step."""
    model = loaded.model
    size = max(1, min(_BATCH_DOCUMENTS, _BATCH_CELLS // model.n_topics))
    documents: Any = request.documents
    batches: Iterable[list[Any]] = [documents]
    if type(documents) is not list or not 0 < len(documents) <= size:
        # Checked in one run, so that an error gives the place in the request and not in its batch.
        batches = in_batches(as_documents(documents, limits), size, _BATCH_CHARACTERS)
    yield b'{"model":%b,"version":%d,"results":[' % (to_json(loaded.name), loaded.version)
    for number, batch in enumerate(batches):
        inference = model.infer(
            batch,
            include=["confidence"] if "confidence" in request.include else [],
            min_confidence=request.min_confidence,
            n_threads=1,
            limits=limits,
        )
        traffic.add(inference)
        results = _results(request, inference, model.topic_keys)
        if "explain" in request.include:
            explanations = model.explain(batch, top_k=request.top_k or _EXPLAINED_TOPICS, limits=limits)
            for result, explanation in zip(results, explanations, strict=True):
                result["explain"] = explanation
        yield (b"," if number else b"") + to_json(results)[1:-1]
    yield b"]}"


def _results(request: InferRequest, inference: Inference, keys: tuple[str, ...]) -> list[dict[str, Any]]:
    results = []
    for result in inference:
        fields = result._asdict()
        fields["gamma"] = result.gamma.tolist()
        if inference.category is not None:
            fields.update(category=result.category, category_probability=result.category_probability)
        if inference.confidence is not None:
            fields["confidence"] = result.confidence
        if request.top_k:
            theta = result.theta
            best = (
                np.argsort(-result.gamma, kind="stable")[: request.top_k].tolist() if result.n_known else []
            )
            fields["top_topics"] = [
                {"topic_id": k, "topic_key": keys[k], "probability": theta.item(k)} for k in best
            ]
        if "theta" in request.include:
            fields["theta"] = result.theta.tolist()
        results.append(fields)
    return results
