"""What every trainer takes and gives."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from lda_engine.families import Families
from lda_engine.inference import as_probabilities
from lda_engine.progress import Iteration

Algorithm = Literal["vem", "gibbs", "online"]


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """A prior that is given stays fixed. None leaves the choice to the trainer."""

    n_topics: int
    algorithm: Algorithm = "vem"
    seed: int = 0
    max_iter: int | None = None
    tol: float | None = None
    alpha: NDArray[np.floating] | None = None
    eta: float | None = None
    n_threads: int | None = None


@dataclass(frozen=True, kw_only=True)
class Start:
    """Knowledge to begin from."""

    topic_word: NDArray[np.floating] | None = None
    """K x V counts at which the topics begin. A row of zeros begins at random."""
    alpha: NDArray[np.floating] | None = None
    """The first value of a learned alpha."""
    prior_counts: NDArray[np.floating] | None = None
    """K x V pseudo-counts added to the corpus's own throughout: earlier knowledge and seed words."""


@dataclass(frozen=True, kw_only=True)
class FittedTopics:
    topic_word: NDArray[np.float32]
    """K x V tokens of each word in each topic, the prior counts included."""
    alpha: NDArray[np.float64]
    eta: float
    history: tuple[Iteration, ...]
    converged: bool
    stop_reason: Literal["tolerance", "max_iter"]
    max_iter: int
    tol: float | None
    seeded: dict[str, int] = field(default_factory=dict)
    """The topic that each seed label guided."""
    families: Families | None = None
    """With the filler marked, if the fit found that."""
    contrast: float = 1.0
    """The power to which `beta` raises the smoothed counts."""
    categories: NDArray[np.int32] | None = None
    """After a fit to categorised documents: each topic's category."""

    @cached_property
    def beta(self) -> NDArray[np.float32]:
        """K x V word probabilities, derived from the counts."""
        return as_probabilities(self.topic_word + np.float32(self.eta))


class ShardStore(Protocol):
    """Storage that a cluster's workers can reach. It is pickled and sent to them."""

    def put(self, key: str, data: bytes) -> None: ...

    def get(self, key: str) -> bytes: ...


@dataclass(frozen=True)
class Cluster:
    """A Dask cluster for the E-step of `vem`. The caller deletes what training puts in `store`."""

    scheduler: str
    store: ShardStore
