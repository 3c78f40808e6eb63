"""Stored model files: reading one back, and the little that the database keeps of it."""

from dataclasses import dataclass, field, replace
from typing import Self

from lda_engine import RISKS, InvalidModelError, Limits, Model, Notice, Quality, loads
from service.errors import CorruptDataError
from service.storage.blobs import Blob, Blobs


@dataclass(frozen=True, slots=True)
class TopicNames:
    """What users can change of a version, by topic key. The database's copy overrides the file's."""

    labels: dict[str, str] = field(default_factory=dict)
    categories: dict[str, str] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)
    """Not by key, but from each former name of a category to its present one."""

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(dict(model.labels), dict(model.categories), sorted(model.ignored), model.info.renamed)

    def given_to(self, model: Model) -> Model:
        model = replace(model, info=model.info.model_copy(update={"renamed": self.renamed}))
        return model.with_labels(self.labels).with_categories(self.categories).with_ignored(self.ignored)


@dataclass(frozen=True, slots=True)
class ModelSummary:
    topic_keys: list[str]
    names: TopicNames
    n_words: int
    quality: Quality | None
    risks: list[Notice]
    merged_keys: list[str]
    """Those that the request asked to merge."""

    @classmethod
    def of(cls, model: Model) -> Self:
        info = model.info
        return cls(
            topic_keys=list(model.topic_keys),
            names=TopicNames.of(model),
            n_words=len(model.vocabulary),
            quality=info.quality,
            risks=[warning for warning in info.warnings if warning.code in RISKS],
            merged_keys=[key for keys in (info.options and info.options.merge) or () for key in keys],
        )


def read_model(blobs: Blobs, blob: Blob, *, reference: str, limits: Limits) -> Model:
    what = f"The model file of {reference}"
    data = b"".join(blobs.chunks(blob, what=what, code="corrupt_model"))
    try:
        return loads(data, limits=limits)
    except InvalidModelError as error:
        raise CorruptDataError(f"{what} cannot be loaded. {error.detail}", "corrupt_model") from error
