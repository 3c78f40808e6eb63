"""From a document's gamma, and its margins if a router gave some, to its share of each answer."""

import math

import numpy as np
from numpy.typing import NDArray

from lda_engine.kernels.compiler import kernel

CLOSE_CALL = 0.06
"""A category's log odds fall as the root of this plus its distance from the best margin.

A plain softmax would be too sure of wide leads, and too unsure of narrow ones.
"""
_NEGLIGIBLE_LOG = -20.0


@kernel
def share_by_margins(
    gamma: NDArray[np.float64],
    margins: NDArray[np.float32],
    column_of_topic: NDArray[np.int32],
    sharpness: float,
    exclusive: bool,
    factors: NDArray[np.float64],
    shares: NDArray[np.float64],
) -> None:
    """Each column's probability, shared among its topics as gamma is.

    A topic without a column keeps its theta, and the columns share what is left. `factors` is scratch.
    """
    for d in range(len(gamma)):
        for column in range(len(factors)):
            factors[column] = 0
        whole = routed = odds = 0.0
        top = -math.inf
        for k, column in enumerate(column_of_topic):
            whole += gamma[d, k]
            if column >= 0:
                factors[column] += gamma[d, k]
                routed += gamma[d, k]
                top = max(top, margins[d, column])
        for column in range(len(factors)):
            if factors[column] > 0:
                if exclusive:
                    distance = math.sqrt(top - margins[d, column] + CLOSE_CALL) - math.sqrt(CLOSE_CALL)
                    chance = np.exp(np.float32(max(-distance * sharpness, _NEGLIGIBLE_LOG)))
                else:
                    chance = np.float32(math.tanh(margins[d, column] * sharpness / 2) + 1) / np.float32(2)
                factors[column] = chance / factors[column]
                odds += chance
        scale = routed / whole / (odds if exclusive else 1)
        for k, column in enumerate(column_of_topic):
            shares[d, k] = gamma[d, k] * (factors[column] * scale if column >= 0 else 1 / whole)


@kernel
def sum_by_answer(
    shares: NDArray[np.float64], answer_of_topic: NDArray[np.intp], sums: NDArray[np.float64]
) -> None:
    """Not a matrix product, whose rounding would depend on the rest of the batch. `sums` starts at zero."""
    for d in range(len(shares)):
        for k, answer in enumerate(answer_of_topic):
            sums[d, answer] = min(sums[d, answer] + shares[d, k], 1.0)
