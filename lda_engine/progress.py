"""What a long computation tells its caller. A callback that raises stops the computation."""

from collections.abc import Callable
from dataclasses import dataclass

from pydantic import with_config


@with_config(use_attribute_docstrings=True, allow_inf_nan=False)
@dataclass(frozen=True, slots=True, kw_only=True)
class Iteration:
    """One entry of a training history. A figure that the algorithm lacks is None."""

    iteration: int
    """Counted from 1: an EM iteration, a Gibbs sweep, or a pass over the corpus."""
    seconds: float
    """Time since the trainer began."""
    bound: float | None = None
    """The evidence lower bound per token (vem, online)."""
    gamma_change: float | None = None
    """Root-mean-square change of gamma since the iteration before (vem, online)."""
    perplexity: float | None = None
    """In-sample perplexity (gibbs)."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    stage: str
    """`reading`, `selecting` (the number of topics), `training` or `evaluating`."""
    iteration: int = 0
    """Documents so far while reading, else the trainer's iteration."""
    max_iter: int | None = None
    tol: float | None = None
    seconds_left: float | None = None
    record: Iteration | None = None
    """Set when this report adds an entry to the history."""


ProgressCallback = Callable[[Progress], None]


def ignore_progress(progress: Progress) -> None:
    """The default callback."""
