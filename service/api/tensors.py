"""The bodies of the Open Inference Protocol, with its binary tensors, translated to and from /infer's."""

import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError
from pydantic_core import to_json

from service.api import bodies
from service.api.answers import InferRequest
from service.api.problems import invalid
from service.api.schemas import Body
from service.api.spooled_json import too_many_documents
from service.errors import InvalidRequestError
from service.settings import Settings
from service.storage.records import LoadedModel

JSON_LENGTH = "Inference-Header-Content-Length"
"""The header that says where a body's JSON ends and its binary tensors begin."""

_OUTPUTS = {
    "topic_id": "INT64",
    "topic_key": "BYTES",
    "label": "BYTES",
    "category": "BYTES",
    "status": "BYTES",
    "probability": "FP64",
    "confidence": "FP64",
    "gamma": "FP64",
}
_NO_VALUE = {"INT64": -1, "BYTES": "", "FP64": 0.0}
_NUMBERS = {"INT64": "<i8", "FP64": "<f8"}
_LENGTH = struct.Struct("<I")  # before each element of a binary BYTES tensor


class _TensorParameters(BaseModel):
    binary_data_size: NonNegativeInt | None = None
    binary_data: bool | None = None


class _Input(BaseModel):
    name: Literal["text"]
    datatype: Literal["BYTES"]
    shape: list[NonNegativeInt] = Field(max_length=2)
    data: Annotated[list[str | tuple[str]], Field(fail_fast=True)] | None = None
    parameters: _TensorParameters | None = None


class _Output(BaseModel):
    name: str
    parameters: _TensorParameters | None = None


class _Parameters(Body):
    min_confidence: float | None = Field(None, ge=0, le=1)
    binary_data_output: bool = False
    # Hints that clients have for other servers. Any other name is more likely a slip.
    priority: Any = None
    timeout: Any = None
    content_type: Any = None
    headers: Any = None


class _Question(BaseModel):
    id: str | None = Field(None, max_length=1_000)
    inputs: list[_Input] = Field(min_length=1, max_length=1)
    outputs: Annotated[list[_Output], Field(max_length=len(_OUTPUTS))] | None = None
    parameters: _Parameters | None = None


class TensorRequest(InferRequest):
    """A request to /infer whose answer is written as tensors."""

    id: str | None
    binary_by_output: dict[str, bool]

    @classmethod
    def parse(
        cls, reference: str, json_length: str | None, body: bytes | Path, settings: Settings
    ) -> InferRequest:
        question, binary = _split(body.read_bytes() if isinstance(body, Path) else body, json_length)
        parameters = question.parameters or _Parameters.model_construct()
        outputs = _binary_by_output(question.outputs, parameters.binary_data_output)
        texts = _texts(question.inputs[0], binary, settings)
        plain = to_json({"model": reference, "documents": texts, "min_confidence": parameters.min_confidence})
        if isinstance(body, Path):
            body.write_bytes(plain)
        parsed = bodies.parse(InferRequest, body if isinstance(body, Path) else plain, settings)
        return cls.model_construct(**dict(parsed), id=question.id, binary_by_output=outputs)

    def written(
        self, loaded: LoadedModel, batches: Iterable[list[dict[str, Any]]], headers: dict[str, str]
    ) -> Iterator[bytes]:
        """Column by column, so nothing can be written before the last batch."""
        columns: dict[str, list[bytes]] = {name: [] for name in self.binary_by_output}
        for results in filter(None, batches):
            for name, pieces in columns.items():
                pieces.append(_encode(name, results, binary=self.binary_by_output[name]))
        opening = {"model_name": loaded.name, "model_version": str(loaded.version)}
        text = [to_json(opening | ({} if self.id is None else {"id": self.id}))[:-1], b',"outputs":[']
        binary: list[bytes] = []
        for number, (name, pieces) in enumerate(columns.items()):
            tensor = _described(name, len(self.documents), loaded)
            text.append(b"," if number else b"")
            if self.binary_by_output[name]:
                text.append(to_json(tensor | {"parameters": {"binary_data_size": sum(map(len, pieces))}}))
                binary += pieces
            else:
                text += [to_json(tensor)[:-1], b',"data":[', b",".join(pieces), b"]}"]
        text.append(b"]}")
        if any(self.binary_by_output.values()):
            headers |= {JSON_LENGTH: str(sum(map(len, text))), "Content-Type": "application/octet-stream"}
        yield from text + binary


def signature(loaded: LoadedModel) -> dict[str, Any]:
    return {
        "inputs": [{"name": "text", "datatype": "BYTES", "shape": [-1]}],
        "outputs": [_described(name, -1, loaded) for name in _OUTPUTS],
    }


def _described(name: str, n_documents: int, loaded: LoadedModel) -> dict[str, Any]:
    shape = [n_documents, loaded.model.n_topics] if name == "gamma" else [n_documents]
    return {"name": name, "datatype": _OUTPUTS[name], "shape": shape}


def _encode(name: str, results: list[dict[str, Any]], *, binary: bool) -> bytes:
    datatype = _OUTPUTS[name]
    values: list[Any] = [_NO_VALUE[datatype] if (one := row.get(name)) is None else one for row in results]
    if datatype in _NUMBERS:
        numbers = np.array(values, _NUMBERS[datatype]).ravel()
        return numbers.tobytes() if binary else to_json(numbers.tolist())[1:-1]
    if binary:
        return b"".join(_LENGTH.pack(len(one)) + one for one in map(str.encode, values))
    return to_json(values)[1:-1]


def _split(body: bytes, json_length: str | None) -> tuple[_Question, memoryview]:
    end = len(body)
    if json_length is not None:
        if not (json_length.isdecimal() and len(json_length) < 20 and int(json_length) <= end):
            raise InvalidRequestError(f"{JSON_LENGTH} must be a length within the body's {end:,} bytes.")
        end = int(json_length)
    try:
        return _Question.model_validate_json(body[:end]), memoryview(body)[end:]
    except ValidationError as error:
        raise invalid(error.errors(include_input=False, include_url=False)) from None


def _binary_by_output(outputs: list[_Output] | None, by_default: bool) -> dict[str, bool]:
    asked = {output.name: output.parameters and output.parameters.binary_data for output in outputs or ()}
    if unknown := [name for name in asked if name not in _OUTPUTS]:
        raise InvalidRequestError(f"There is no output {unknown[0][:60]!r}. Ask for: {', '.join(_OUTPUTS)}.")
    return {name: by_default if asked.get(name) is None else bool(asked[name]) for name in asked or _OUTPUTS}


def _texts(tensor: _Input, binary: memoryview, settings: Settings) -> list[str]:
    n_texts, *rest = tensor.shape or [1]
    if rest not in ([], [1]):
        raise InvalidRequestError("`text` must have the shape [n] or [n, 1]: one text for each document.")
    if n_texts > settings.max_documents_per_request:
        raise too_many_documents(settings)
    declared = (tensor.parameters and tensor.parameters.binary_data_size) or 0
    if declared != len(binary) or (binary and tensor.data):
        raise InvalidRequestError(
            f"{len(binary):,} bytes follow the JSON. Give `text` either `data`, or a `binary_data_size` "
            f"of as many bytes as follow {JSON_LENGTH}."
        )
    if binary:
        return _unpack(binary, n_texts)
    if len(data := tensor.data or []) != n_texts:
        raise InvalidRequestError(f"`text` has {len(data):,} elements, but its `shape` says {n_texts:,}.")
    return [one if isinstance(one, str) else one[0] for one in data]


def _unpack(binary: memoryview, n_texts: int) -> list[str]:
    texts: list[str] = []
    end = 0
    while len(texts) < n_texts and (start := end + _LENGTH.size) <= len(binary):
        if (end := start + _LENGTH.unpack_from(binary, end)[0]) > len(binary):
            break
        try:
            texts.append(str(binary[start:end], "utf-8"))
        except UnicodeDecodeError:
            raise InvalidRequestError(f"text[{len(texts)}] is not UTF-8.", "invalid_document") from None
    if (len(texts), end) != (n_texts, len(binary)):
        raise InvalidRequestError(
            f"The binary data of `text` is not the {n_texts:,} elements that its `shape` says. "
            "Each is its length in four bytes, little-endian, and then its UTF-8."
        )
    return texts
