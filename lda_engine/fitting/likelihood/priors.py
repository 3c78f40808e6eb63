"""Learning alpha, and the bounds on learned priors."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, zeta

from lda_engine.fitting.likelihood import settings


def bounded_alpha(alpha: NDArray[np.float64], mean_length: float) -> NDArray[np.float64]:
    """A learned alpha within its range, and too even for one topic to swallow the documents.

    The E-step begins with the weights exp(digamma(alpha + length / K)), and below 1, digamma(x) is close to
    -1 / x. So in a document with fewer words than topics, a slightly larger alpha wins whatever it says.
    """
    flat = mean_length / len(alpha)
    ceiling = (
        1 / max(1 / (np.median(alpha) + flat) - settings.HEAD_START, 1e-9) - flat if flat < 1 else np.inf
    )
    return np.clip(np.minimum(alpha, ceiling), *settings.ALPHA_RANGE)


def expected_log_theta(alpha: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(digamma(alpha) - digamma(alpha.sum()))


def fit_alpha(alpha: NDArray[np.float64], mean_log_theta: NDArray[np.float64]) -> NDArray[np.float64]:
    """The Dirichlet most likely to have the given mean of log theta.

    By Newton's method from `alpha` (Blei, Ng & Jordan 2003, appendix A.4.2).
    """
    if len(alpha) == 1:
        return alpha
    for _ in range(50):
        gradient = mean_log_theta - expected_log_theta(alpha)
        # The Hessian is a diagonal plus a constant, so it is inverted in linear time.
        diagonal, constant = -zeta(2, alpha), zeta(2, alpha.sum())
        offset = (gradient / diagonal).sum() / (1 / constant + (1 / diagonal).sum())
        step = (gradient - offset) / diagonal
        largest_fall = (step / alpha).max()
        alpha = alpha - (step if largest_fall < 0.5 else step * (0.5 / largest_fall))
        if np.abs(step / alpha).max() < 1e-6:
            break
    return alpha
