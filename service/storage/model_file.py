"""Stored model files: reading one back, and the little that the database keeps of it."""

from dataclasses import dataclass, field, replace
from typing import Self

from lda_engine import InvalidModelError, Limits, Model, loads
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

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(list(model.topic_keys), TopicNames.of(model), len(model.vocabulary))


def read_model(blobs: Blobs, blob: Blob, *, reference: str, limits: Limits) -> Model:
    what = f"The model file of {reference}"
    data = b"".join(blobs.chunks(blob, what=what, code="corrupt_model"))
    try:
        return loads(data, limits=limits)
    except InvalidModelError as error:
        raise CorruptDataError(f"{what} cannot be loaded. {error.detail}", "corrupt_model") from error
