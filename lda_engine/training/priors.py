"""The bounds of learned priors, and Newton's method for alpha (Blei, Ng & Jordan 2003, appendix A.4.2)."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, zeta

ALPHA_RANGE = (1e-3, 5.0)
ETA_RANGE = (1e-3, 1.0)


def expected_log_theta(alpha: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(digamma(alpha) - digamma(alpha.sum()))


def fit_alpha(alpha: NDArray[np.float64], mean_log_theta: NDArray[np.float64]) -> NDArray[np.float64]:
    """The Dirichlet most likely to have the given mean of log theta, starting from `alpha`."""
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
