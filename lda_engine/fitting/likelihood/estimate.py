"""The parameters that the variational trainers improve: the M-step."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lda_engine.fitting.likelihood import settings
from lda_engine.fitting.likelihood.priors import bounded_alpha, fit_alpha
from lda_engine.kernels.table import Table, Topics, as_matrix, by_word, smooth_topics


class Estimate:
    """`counts` is the corpus's own, `n_tokens` in all; `prior` is added to it throughout."""

    def __init__(
        self,
        counts: Table,
        prior: Table | None,
        alpha: NDArray[np.float64],
        eta: float,
        n_tokens: float,
        *,
        learns_alpha: bool,
    ) -> None:
        self.counts, self.alpha, self.eta, self.n_tokens = counts, alpha, eta, n_tokens
        self.rounds = settings.FIRST_ROUNDS
        """The cap on a document's E-step."""
        self._prior, self._learns_alpha = prior, learns_alpha
        self._suspect_alpha_sum = settings.RUNAWAY_GROWTH * alpha.sum()

    def to_dict(self) -> dict[str, Any]:
        """Plain arrays and numbers. For an estimate without a prior."""
        return {
            "topic_word": self.word_topic().T.copy(),
            "alpha": self.alpha,
            "eta": self.eta,
            "n_tokens": self.n_tokens,
            "rounds": self.rounds,
            "learns_alpha": self._learns_alpha,
            "suspect_alpha_sum": float(self._suspect_alpha_sum),
        }

    @classmethod
    def from_dict(cls, state: dict[str, Any]) -> Self:
        counts, alpha, eta = by_word(state["topic_word"]), state["alpha"], state["eta"]
        estimate = cls(counts, None, alpha, eta, state["n_tokens"], learns_alpha=state["learns_alpha"])
        estimate.rounds, estimate._suspect_alpha_sum = state["rounds"], state["suspect_alpha_sum"]
        return estimate

    def grow(self, n_tokens: float) -> None:
        """Stand for a corpus with this many more tokens."""
        self.counts = self.counts * np.float32(1 + n_tokens / self.n_tokens)
        self.n_tokens += n_tokens

    def _all_counts(self) -> Table:
        return self.counts if self._prior is None else self.counts + self._prior

    def word_topic(self) -> NDArray[np.float32]:
        """V x K counts, the prior's included."""
        return as_matrix(self._all_counts(), len(self.alpha))

    def topics(self) -> Topics:
        return smooth_topics(self._all_counts(), self.alpha, self.eta)

    def learn_alpha(self, mean_log_theta: NDArray[np.float64], mean_length: float) -> None:
        if not self._learns_alpha:
            return
        alpha = bounded_alpha(fit_alpha(self.alpha, mean_log_theta), mean_length)
        # An unfinished E-step leaves gamma too flat, which raises alpha, which flattens gamma further.
        if alpha.sum() > self._suspect_alpha_sum and self.rounds < settings.MOST_ROUNDS:
            self.rounds *= 2
        else:
            self.alpha = alpha
