"""What a model holds, and its file stores. `Model` adds what can be done with it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lda_engine.evaluation.top_words import LeadingWords
from lda_engine.model.descriptions import Changes, ModelInfo
from lda_engine.model.parameters import Parameters

KEY_PATTERN = r"^t-[0-9a-f]{12}$"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Contents:
    parameters: Parameters
    topic_keys: tuple[str, ...]
    origins: tuple[LeadingWords, ...]
    """The words that each topic had when it got its key."""
    info: ModelInfo
    labels: Mapping[str, str] = field(default_factory=dict)
    """Users' labels, by topic key."""
    categories: Mapping[str, str] = field(default_factory=dict)
    """The category of each topic that has one, by topic key."""
    ignored: frozenset[str] = frozenset()
    """The keys of the topics that users set aside."""
    changes: Changes | None = None
    """Each topic's fate against the model that this one followed."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", MappingProxyType(dict(self.labels)))
        object.__setattr__(self, "categories", MappingProxyType(dict(self.categories)))

    @classmethod
    def with_new_keys(cls, parameters: Parameters, info: ModelInfo, *, after: Sequence[str] = ()) -> Self:
        keys = new_keys(parameters, after=after)
        return cls(parameters=parameters, topic_keys=keys, origins=parameters.leading_words, info=info)

    @property
    def n_topics(self) -> int:
        return len(self.topic_keys)

    @cached_property
    def document_shares(self) -> NDArray[np.float64]:
        """(K,) each topic's share of the training documents, with the ignored topics set aside."""
        return self._without_ignored(self.parameters.document_shares)

    @cached_property
    def shares(self) -> NDArray[np.float64]:
        """(K,) the same for the training tokens."""
        return self._without_ignored(self.parameters.shares)

    def _without_ignored(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.ignored:
            shares = shares * [key not in self.ignored for key in self.topic_keys]
            shares /= shares.sum() or 1
            shares.flags.writeable = False
        return shares


def new_keys(parameters: Parameters, *, after: Sequence[str] = ()) -> tuple[str, ...]:
    """Keys hashed from the whole model and the keys of the one it follows.

    No counter or seed is involved, so neither a rollback nor other data can hand out a key again,
    while repeating a run gives the same keys.
    """
    model = hashlib.sha256(parameters.beta.data)
    model.update(ascii((parameters.vocabulary, tuple(after))).encode())
    return tuple(
        "t-" + hashlib.sha256(model.digest() + str(topic_id).encode()).hexdigest()[:12]
        for topic_id in range(len(parameters.alpha))
    )
