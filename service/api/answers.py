"""The JSON of /infer, the same on the event loop, on a thread and in a helper process."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic_core import to_json

from lda_engine import Inference, Limits, Model, as_documents
from service.api.schemas.inference import InferRequest
from service.observability.traffic import Traffic

# Bounds the memory of a batch's gamma as Python floats.
_BATCH_CELLS = 200_000
_EXPLAINED_TOPICS = 3


def answer(
    request: InferRequest, name: str, version: int, model: Model, limits: Limits, traffic: Traffic
) -> Iterator[bytes]:
    """An `InferResponse` in pieces, from plain values: building its models costs as much as the E-step."""
    documents: list[Any] = request.documents
    size = max(1, _BATCH_CELLS // model.n_topics)
    if len(documents) > size:
        # Checked as a whole, so that an error gives the place in the request and not in its batch.
        documents = list(as_documents(documents, limits))
    yield b'{"model":%b,"version":%d,"results":[' % (to_json(name), version)
    for start in range(0, len(documents), size):
        batch = documents[start : start + size]
        inference = model.infer(batch, n_threads=1, limits=limits)
        traffic.add(inference)
        results = _results(request, inference)
        if "explain" in request.include:
            explanations = model.explain(batch, top_k=request.top_k or _EXPLAINED_TOPICS, limits=limits)
            for result, explanation in zip(results, explanations, strict=True):
                result["explain"] = explanation
        yield (b"," if start else b"") + to_json(results)[1:-1]
    yield b"]}"


def _results(request: InferRequest, inference: Inference) -> list[dict[str, Any]]:
    results = []
    for result in inference:
        fields = result._asdict()
        fields["gamma"] = result.gamma.tolist()
        if request.top_k:
            theta = result.theta
            best = (
                np.argsort(-result.gamma, kind="stable")[: request.top_k].tolist() if result.n_known else []
            )
            fields["top_topics"] = [{"topic_id": k, "probability": theta.item(k)} for k in best]
        if "theta" in request.include:
            fields["theta"] = result.theta.tolist()
        results.append(fields)
    return results
