"""The parameters that the variational trainers improve: the M-step."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.kernels.simd import aligned_zeros
from lda_engine.kernels.table import Topics, pad_alpha
from lda_engine.training.priors import ALPHA_RANGE, fit_alpha

FIRST_ROUNDS, MOST_ROUNDS = 10, 160
_RUNAWAY_GROWTH = 1.5


class Estimate:
    """`counts` and `prior` have a padded row a word; `counts` is the corpus's own, `n_tokens` in all."""

    def __init__(
        self,
        counts: NDArray[np.float32],
        prior: NDArray[np.float32] | None,
        alpha: NDArray[np.float64],
        eta: float,
        n_tokens: float,
        *,
        learns_alpha: bool,
    ) -> None:
        self.counts, self.alpha, self.eta, self.n_tokens = counts, alpha, eta, n_tokens
        self.rounds = FIRST_ROUNDS
        """The cap on a document's E-step. A soft, unfinished E-step generalises better."""
        self._prior, self._learns_alpha = prior, learns_alpha
        self._suspect_alpha_sum = _RUNAWAY_GROWTH * alpha.sum()

    def grow(self, n_tokens: float) -> None:
        """Stand for a corpus with this many more tokens."""
        self.counts = self.counts * np.float32(1 + n_tokens / self.n_tokens)
        self.n_tokens += n_tokens

    def all_counts(self) -> NDArray[np.float32]:
        return self.counts if self._prior is None else self.counts + self._prior

    def topics(self) -> Topics:
        counts, n_topics = self.all_counts(), len(self.alpha)
        scale = 1 / (counts.sum(axis=0, dtype=np.float64) + len(counts) * self.eta)
        scale[n_topics:] = 0
        table = np.add(counts, np.float32(self.eta), out=aligned_zeros(*counts.shape))
        table *= scale.astype(np.float32)
        return Topics(table, pad_alpha(self.alpha), n_topics)

    def learn_alpha(self, mean_log_theta: NDArray[np.float64]) -> None:
        if not self._learns_alpha:
            return
        alpha = np.clip(fit_alpha(self.alpha, mean_log_theta), *ALPHA_RANGE)
        # An unfinished E-step leaves gamma too flat, which raises alpha, which flattens gamma further.
        if alpha.sum() > self._suspect_alpha_sum and self.rounds < MOST_ROUNDS:
            self.rounds *= 2
        else:
            self.alpha = alpha
