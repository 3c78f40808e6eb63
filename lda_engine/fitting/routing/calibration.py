"""From margins to chances of being right."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lda_engine.fitting.routing import settings
from lda_engine.kernels.shares import CLOSE_CALL
from lda_engine.router import Router, probabilities

_LOG_SHARPNESS = (-2.0, 4.0)
_STEPS = 16


def calibrated(router: Router, unseen: NDArray[np.float32], n_right: int, n_checked: int) -> Router:
    """With the sharpness at which the `unseen` documents' mean chance is the share that was right."""
    accuracy, (low, high) = (n_right + 0.5) / (n_checked + 1), _LOG_SHARPNESS
    distances = np.sqrt(unseen.max(axis=1, keepdims=True) - unseen + CLOSE_CALL)
    for _ in range(_STEPS if len(unseen) else 0):
        middle = (low + high) / 2
        too_sure = probabilities(-distances * np.exp(middle), exclusive=True).max(axis=1).mean() > accuracy
        low, high = (low, middle) if too_sure else (middle, high)
    weight = n_checked / (n_checked + settings.SHARPNESS_DOUBT) if len(unseen) else 0
    return replace(router, sharpness=float(np.exp(weight * low) * settings.SHARPNESS ** (1 - weight)))


def calibrated_one_by_one(router: Router, unseen: NDArray[np.float32], truth: NDArray[np.bool_]) -> Router:
    """For documents with several categories: one logistic curve for all margins (Platt 1999)."""
    inputs: NDArray[np.float64] = np.column_stack((unseen.ravel(), np.ones(unseen.size)))
    usual = np.array([settings.SHARPNESS_OF_EACH, 0.0])
    curve = np.array([1.0, 0.0])
    for _ in range(_STEPS):  # Newton's method, held near the usual curve where the documents are few
        chances = probabilities(inputs @ curve, exclusive=False)
        slope = inputs.T @ (truth.ravel() - chances) + usual - curve
        curve += np.linalg.solve((inputs.T * (chances * (1 - chances))) @ inputs + np.eye(2), slope)
    sharpness = max(float(curve[0]), np.exp(_LOG_SHARPNESS[0]))
    bias = router.bias + np.float32(curve[1] / sharpness)
    return replace(router, sharpness=sharpness, bias=bias, exclusive=False)
