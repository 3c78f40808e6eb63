"""What every trainer takes and gives."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from lda_engine.progress import Iteration
from lda_engine.training.words import Families

Algorithm = Literal["vem", "gibbs", "online"]
NO_CATEGORY = -1

# Bounds on learned priors: at zero a topic or word never comes back, and a large prior drowns the data.
ALPHA_RANGE = (1e-3, 5.0)
ETA_RANGE = (1e-3, 1.0)
_HEAD_START = 1.0
"""The most, in logarithms, by which a learned alpha may favour one topic before a word is read."""


def bounded_alpha(alpha: NDArray[np.float64], mean_length: float) -> NDArray[np.float64]:
    """A learned alpha within its range, and too even for one topic to swallow the documents.

    The E-step begins with the weights exp(digamma(alpha + length / K)), and below 1, digamma(x) is close to
    -1 / x. So in a document with fewer words than topics, a slightly larger alpha wins whatever it says.
    """
    flat = mean_length / len(alpha)
    ceiling = 1 / max(1 / (np.median(alpha) + flat) - _HEAD_START, 1e-9) - flat if flat < 1 else np.inf
    return np.clip(np.minimum(alpha, ceiling), *ALPHA_RANGE)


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
    families: Families | None = None
    """Given, the fit is for the topic id; else it is for likelihood."""


class Embedded(NamedTuple):
    """A sentence encoder's view of some documents."""

    rows: NDArray[np.intp]
    vectors: NDArray[np.float32]


class Categorised(NamedTuple):
    """Categories by number, or `NO_CATEGORY`."""

    of_row: NDArray[np.int32]
    n_categories: int
    of_topic: NDArray[np.int32]
    """For as many of the first topics as are bound to theirs."""


@dataclass(frozen=True, kw_only=True)
class Start:
    """Knowledge to begin from."""

    topic_word: NDArray[np.floating] | None = None
    """K x V counts at which the topics begin. A row of zeros begins at random."""
    alpha: NDArray[np.floating] | None = None
    """The first value of a learned alpha."""
    prior_counts: NDArray[np.floating] | None = None
    """K x V pseudo-counts added to the corpus's own throughout: earlier knowledge and seed words."""
    plain_prior: NDArray[np.floating] | None = None
    """If `prior_counts` come from a fit for the topic id: the same without its weights, for the grouping."""
    embedded: Embedded | None = None
    categorised: Categorised | None = None

    def about(self, rows: NDArray[np.intp]) -> "Start":
        """For a sample that has these of the corpus's rows."""
        embedded, categorised = self.embedded, self.categorised
        if embedded is not None:
            _, in_sample, known = np.intersect1d(rows, embedded.rows, return_indices=True)
            embedded = Embedded(in_sample, embedded.vectors[known]) if len(known) else None
        if categorised is not None:
            categorised = categorised._replace(of_row=categorised.of_row[rows])
        return replace(self, embedded=embedded, categorised=categorised)


@dataclass(frozen=True, kw_only=True)
class FittedTopics:
    topic_word: NDArray[np.float32]
    """K x V expected counts, the prior counts included."""
    alpha: NDArray[np.float64]
    eta: float
    history: tuple[Iteration, ...]
    converged: bool
    stop_reason: Literal["tolerance", "max_iter"]
    max_iter: int
    tol: float | None
    families: Families | None = None
    """After a fit for the topic id: the options' families, with the filler marked."""
    categories: NDArray[np.int32] | None = None
    """After a fit to categorised documents: each topic's category."""

    @property
    def beta(self) -> NDArray[np.float64]:
        if self.families is not None:
            return self.families.beta(self.topic_word, self.eta).astype(np.float64)
        beta = self.topic_word.astype(np.float64, order="C")
        beta += self.eta
        beta /= beta.sum(axis=1, keepdims=True)
        return beta


class ShardStore(Protocol):
    """Storage that a cluster's workers can reach. It is pickled and sent to them."""

    def put(self, key: str, data: bytes) -> None: ...

    def get(self, key: str) -> bytes: ...


@dataclass(frozen=True)
class Cluster:
    """A Dask cluster for the E-step of `vem`. The caller deletes what training puts in `store`."""

    scheduler: str
    store: ShardStore
