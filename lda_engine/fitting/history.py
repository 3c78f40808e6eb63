"""The record of a training run, told to the caller as it grows."""

import math
import time

import numpy as np
from numpy.typing import NDArray

from lda_engine.fitting.types import FittedTopics
from lda_engine.progress import Iteration, Progress, ProgressCallback

WATCHED_CELLS = 1_000_000
"""Gamma is kept, to judge convergence, for as many of the first documents as fit."""
_SECONDS_BETWEEN_REPORTS = 0.2  # often enough for a progress bar and a prompt cancel


class History:
    def __init__(self, max_iter: int, tol: float | None, progress: ProgressCallback) -> None:
        self.max_iter, self.tol = max_iter, tol
        self.records: list[Iteration] = []
        self._progress = progress
        self._began = self._iterating_since = time.perf_counter()
        self._reported_at = -math.inf
        self._gamma: NDArray[np.float32] | None = None

    def keep_alive(self) -> None:
        """Give the caller a chance to cancel. Cheap enough for any loop."""
        if time.perf_counter() - self._reported_at > _SECONDS_BETWEEN_REPORTS:
            self._report(None)

    def start_iterating(self) -> None:
        """What came before says nothing about the time that an iteration takes."""
        self._iterating_since = time.perf_counter()

    def add_perplexity(self, sweep: int, perplexity: float) -> None:
        self._add(Iteration(iteration=sweep, seconds=self._seconds(), perplexity=perplexity))

    def add_gamma(self, gamma: NDArray[np.float32], bound: float | None, *, tol_share: float) -> bool:
        """Record an iteration by the same documents' gamma as before, and say whether it has converged.

        Gamma grows with the documents, so the default tolerance is `tol_share` of a typical root mean square.
        """
        if self.tol is None:
            typical = gamma.sum(axis=1, dtype=np.float64).mean() / math.sqrt(gamma.shape[1])
            self.tol = float(f"{tol_share * typical:.2g}")
        before = gamma.mean(axis=1, keepdims=True) if self._gamma is None else self._gamma
        change = math.sqrt(np.mean(np.square(gamma - before, dtype=np.float64)))
        self._gamma = gamma
        number = len(self.records) + 1
        self._add(Iteration(iteration=number, seconds=self._seconds(), bound=bound, gamma_change=change))
        return number > 1 and change < self.tol

    def conclude(
        self,
        word_topic: NDArray[np.float32],
        alpha: NDArray[np.float64],
        eta: float,
        *,
        converged: bool,
        by_tolerance: bool,
    ) -> FittedTopics:
        return FittedTopics(
            topic_word=np.ascontiguousarray(word_topic.T),
            alpha=alpha,
            eta=eta,
            history=tuple(self.records),
            converged=converged,
            stop_reason="tolerance" if by_tolerance else "max_iter",
            max_iter=self.max_iter,
            tol=self.tol,
        )

    def _seconds(self) -> float:
        return time.perf_counter() - self._began

    def _add(self, record: Iteration) -> None:
        self.records.append(record)
        self._report(record)

    def _report(self, record: Iteration | None) -> None:
        self._reported_at = time.perf_counter()
        self._progress(
            Progress(
                stage="training",
                iteration=self.records[-1].iteration if self.records else 0,
                max_iter=self.max_iter,
                tol=self.tol,
                seconds_left=self._seconds_left(),
                record=record,
            )
        )

    def _seconds_left(self) -> float | None:
        if not self.records:
            return None
        last = self.records[-1]
        left: float = self.max_iter - last.iteration
        before = self.records[-2].gamma_change if len(self.records) > 1 else None
        if self.tol and before and last.gamma_change and last.gamma_change < before:
            # The change falls about geometrically.
            to_tolerance = math.log(self.tol / last.gamma_change) / math.log(last.gamma_change / before)
            left = min(left, max(to_tolerance, 0))
        return left * (self._began + last.seconds - self._iterating_since) / last.iteration
