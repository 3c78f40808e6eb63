"""The model file: named tensors in the safetensors format, as docs/model-format.md describes."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Annotated, Any, Self
from uuid import uuid4

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import Field, JsonValue, StringConstraints, TypeAdapter, ValidationError, model_validator

from lda_engine.counts import Counts
from lda_engine.errors import InvalidModelError, first_problem
from lda_engine.evaluation.top_words import LEADING_WORDS
from lda_engine.families import FILLER, Families, specificity
from lda_engine.kernels.table import by_word
from lda_engine.limits import Limits
from lda_engine.model.contents import KEY_PATTERN, Contents
from lda_engine.model.descriptions import Changes, FrozenRecord, ModelInfo
from lda_engine.model.parameters import Parameters, check_parameters, sparse_counts
from lda_engine.model.profiles import Profile
from lda_engine.options import Label, TrainOptions
from lda_engine.router import Router
from lda_engine.text import TextPipeline

FORMAT_VERSION = 3

_TENSOR_TYPES = {
    "lda_format": "I64",
    "beta": "F32",
    "alpha": "F64",
    "topic_scale": "F64",
    "topic_tokens": "F64",
    "term_frequency": "F64",
    "vocabulary": "U8",
    "manifest": "U8",
    "checksum": "U8",
}
_COUNTS = {"counts_indptr": "I64", "counts_indices": "I32", "counts_data": "F32"}  # all, or none
_ROUTER = {  # likewise
    "router_keys": "U64",
    "router_weights": "F16",
    "router_rarity": "F32",
    "router_bias": "F32",
    "router_column_of_topic": "I32",
}
_OPTIONAL_TENSORS = {"word_families": "I32"}
_NUMPY_TYPES = {
    "I32": "<i4",
    "I64": "<i8",
    "U8": "u1",
    "U64": "<u8",
    "F16": "<f2",
    "F32": "<f4",
    "F64": "<f8",
}
_VOCABULARY = TypeAdapter(tuple[str, ...])
_CURE = "Download or save the model again."

_StoredOrigin = Annotated[
    dict[str, Annotated[float, Field(gt=0, le=1)]], Field(min_length=1, max_length=LEADING_WORDS)
]


class _RouterSettings(FrozenRecord):
    keep_numbers: bool
    sharpness: float = Field(gt=0, le=1000)
    exclusive: bool


class Manifest(FrozenRecord):
    """Everything but the arrays and the vocabulary."""

    eta: float | None
    contrast: float = Field(1.0, ge=0.1, le=1)
    pipeline: dict[str, JsonValue]
    topic_keys: tuple[Annotated[str, StringConstraints(pattern=KEY_PATTERN)], ...]
    labels: dict[str, Label]
    categories: dict[str, Label] = Field(default_factory=dict)
    ignored: tuple[str, ...] = ()
    profiles: tuple[Profile, ...] = ()
    likeness_bar: float | None = Field(default=None, ge=1e-6, le=2)
    router: _RouterSettings | None = None
    origins: tuple[_StoredOrigin, ...]
    info: ModelInfo
    changes: Changes | None

    @model_validator(mode="after")
    def _check_parts_agree(self) -> Self:
        keys, info = self.topic_keys, self.info
        if len(set(keys)) != len(keys):
            raise ValueError("two topics have the same key")
        if not {*self.labels, *self.categories, *self.ignored, *info.seeded.values()} <= set(keys):
            raise ValueError("a label, category, seed or `ignored` names a key that no topic has")
        if len(self.origins) != len(keys) or (
            info.quality and len(info.quality.topic_coherence) != len(keys)
        ):
            raise ValueError("`origins` and `topic_coherence` must have one entry a topic")
        if self.changes:
            listed = sorted(
                (topic.topic_id, topic.topic_key) for topic in (*self.changes.kept, *self.changes.new)
            )
            if listed != list(enumerate(keys)):
                raise ValueError("`changes` describes other topics")
        TrainOptions.model_validate(info.requested)
        return self


def encode(contents: Contents) -> bytes:
    parameters = contents.parameters
    manifest = Manifest(
        eta=parameters.eta,
        contrast=parameters.contrast,
        pipeline=parameters.pipeline.to_dict(),
        topic_keys=contents.topic_keys,
        labels=dict(contents.labels),
        categories=dict(contents.categories),
        ignored=tuple(sorted(contents.ignored)),
        profiles=parameters.profiles,
        likeness_bar=parameters.likeness_bar,
        router=parameters.router and _RouterSettings.model_validate(parameters.router, from_attributes=True),
        origins=contents.origins,
        info=contents.info,
        changes=contents.changes,
    )
    # safetensors writes a non-contiguous array wrongly, without an error.
    tensors: dict[str, NDArray[Any]] = {
        name: np.ascontiguousarray(array) for name, array in parameters.arrays()
    }
    if parameters.counts is not None:
        tensors |= zip(_COUNTS, parameters.counts, strict=True)
    for name in _ROUTER if parameters.router else ():
        tensors[name] = np.ascontiguousarray(getattr(parameters.router, name.removeprefix("router_")))
    tensors["lda_format"] = np.array([FORMAT_VERSION], np.int64)
    tensors["vocabulary"] = np.frombuffer(_VOCABULARY.dump_json(parameters.vocabulary), np.uint8)
    tensors["manifest"] = np.frombuffer(manifest.model_dump_json().encode(), np.uint8)
    tensors["checksum"] = np.frombuffer(checksum(tensors), np.uint8)
    return safetensors.numpy.save(tensors)


def decode(data: bytes, limits: Limits) -> Contents:
    tensors = _read_tensors(data)
    if tensors["checksum"].tobytes() != checksum(tensors):
        raise InvalidModelError(f"The model file is corrupt: its checksum does not match. {_CURE}")
    try:
        manifest = Manifest.model_validate_json(tensors["manifest"].tobytes())
        vocabulary = _VOCABULARY.validate_json(tensors["vocabulary"].tobytes())
    except ValidationError as error:
        raise InvalidModelError(f"The model file is not valid: {first_problem(error)}. {_CURE}") from None
    arrays: dict[str, Any] = {
        name.removeprefix("router_"): tensors[name] for name in _ROUTER if name in tensors
    }
    if bool(arrays) != bool(manifest.router):
        raise InvalidModelError(f"The model file has only a part of its router. {_CURE}")
    parameters = Parameters(
        beta=tensors["beta"],
        counts=Counts(*(tensors[name] for name in _COUNTS)) if _COUNTS.keys() & tensors else None,
        alpha=tensors["alpha"],
        eta=manifest.eta,
        contrast=manifest.contrast,
        topic_scale=tensors["topic_scale"],
        topic_tokens=tensors["topic_tokens"],
        term_frequency=tensors["term_frequency"],
        word_families=tensors.get("word_families"),
        vocabulary=vocabulary,
        pipeline=TextPipeline.from_dict(manifest.pipeline),
        router=Router(**manifest.router.model_dump() | arrays) if manifest.router else None,
        likeness_bar=manifest.likeness_bar,
        profiles=manifest.profiles,
    )
    check_parameters(parameters, limits)
    if len(manifest.topic_keys) != len(parameters.alpha):
        raise InvalidModelError(f"The model file does not have one key for each row of beta. {_CURE}")
    if tensors["lda_format"].flat[0] < 3 and parameters.topic_tokens.any():
        parameters = replace(parameters, counts=sparse_counts(_counts_behind_beta(parameters)))
    return Contents(
        parameters=parameters,
        topic_keys=manifest.topic_keys,
        origins=manifest.origins,
        info=manifest.info,
        labels=manifest.labels,
        categories=manifest.categories,
        ignored=frozenset(manifest.ignored),
        changes=manifest.changes,
    )


def _counts_behind_beta(parameters: Parameters) -> NDArray[np.float32]:
    """Formats 1 and 2 hold no counts, so the steps that made beta from them are undone."""
    beta, tokens, eta = parameters.beta, parameters.topic_tokens, parameters.eta or 0.0
    if parameters.contrast == 1 or parameters.word_families is None:
        return np.asarray(beta * (tokens + eta * beta.shape[1])[:, None] - eta, np.float32)
    shown, frequency = parameters.word_families != FILLER, parameters.term_frequency
    families = Families(parameters.word_families[shown], frequency[shown])
    share, weighted = families.share_of_family, beta[:, shown]
    weighted *= (weighted / share) ** np.float32(1 / parameters.contrast - 1)
    weighted *= ((tokens + eta * families.matrix.shape[1]) / weighted.sum(axis=1, dtype=np.float64))[:, None]
    weighted -= np.float32(eta) * share
    # What is left of the smoothing is rounding, which must not pass for a topic's words.
    weighted[weighted < 1e-4 * eta * share] = 0
    # Words had weighed by the root of how much they tell, and filler was left out.
    plain = weighted / np.sqrt(specificity(by_word(weighted @ families.matrix), 7))[families.of_word]
    counts = np.tile((frequency / frequency.sum()).astype(np.float32), (len(beta), 1))
    counts[:, shown] = plain * (counts[0, shown].sum() / np.maximum(plain.sum(axis=1, keepdims=True), 1e-12))
    counts *= weighted.sum(axis=1, keepdims=True)
    return counts


def checksum(tensors: Mapping[str, NDArray[Any]]) -> bytes:
    """SHA-256 over every other tensor, in the order of their names."""
    digest = hashlib.sha256()
    for name in sorted(tensors.keys() - {"checksum"}):
        digest.update(f"{name}:{','.join(map(str, tensors[name].shape))}:".encode())
        digest.update(tensors[name].data)
    return digest.digest()


def _read_tensors(data: bytes) -> dict[str, NDArray[Any]]:
    try:
        stored: dict[str, Any] = dict(safetensors.deserialize(data))  # type: ignore[no-untyped-call]
    except safetensors.SafetensorError:
        raise InvalidModelError(
            "This is not a model file, or it is cut short. A model file is a .safetensors file from "
            "`Model.save` or a download. Pickles are never loaded: convert one with `Model.from_sklearn`."
        ) from None
    if "lda_format" not in stored:
        raise InvalidModelError(
            "This safetensors file is not a topic model. Make one from its arrays with `Model.from_arrays`."
        )
    version = int.from_bytes(stored["lda_format"]["data"][:8], "little")
    if not 1 <= version <= FORMAT_VERSION:
        raise InvalidModelError(
            f"The model file has format version {version}, and this release reads 1 to {FORMAT_VERSION}. "
            "Upgrade lda-service."
        )
    found = {name: tensor["dtype"] for name, tensor in stored.items()}
    wanted = _TENSOR_TYPES | {
        name: kind for part in (_COUNTS, _ROUTER) if part.keys() & found for name, kind in part.items()
    }
    if wrong := (found.items() - _OPTIONAL_TENSORS.items()) ^ wanted.items():
        raise InvalidModelError(
            f"The model file's tensor {min(wrong)[0][:50]!r} is missing, unknown or of the wrong type. "
            f"{_CURE}"
        )
    if any(len(tensor["shape"]) > 2 or 0 in tensor["shape"] for tensor in stored.values()):
        raise InvalidModelError(f"The model file has an empty tensor, or one of over two dimensions. {_CURE}")
    return {
        name: np.frombuffer(tensor["data"], _NUMPY_TYPES[tensor["dtype"]]).reshape(tensor["shape"])
        for name, tensor in stored.items()
    }


@contextmanager
def replacing(target: Path) -> Iterator[IO[bytes]]:
    """A stream that becomes the file only once it is complete and on disk."""
    target = target.resolve()  # A link goes on pointing at the file.
    partial = target.with_name(f".{uuid4().hex}.partial")
    try:
        with partial.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
