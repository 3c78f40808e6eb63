"""The documents whose labels would teach most: doubtful ones that stand for many other doubtful ones."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.traffic.space import Space


def worth_labelling(
    space: Space, doubt: NDArray[np.float64], eligible: NDArray[np.bool_], most: int
) -> list[int]:
    """Greedy facility location: each pick settles the most doubt that the picks before it have left."""
    nearest, cosines = space.neighbours
    reached = np.column_stack((np.arange(len(doubt)), nearest))
    likeness = np.pad(cosines, ((0, 0), (1, 0)), constant_values=1)
    settled, picked = np.zeros(len(doubt)), list[int]()
    eligible = eligible & (np.diff(space.counts.indptr) > 0)
    while len(picked) < most and eligible.any():
        gains = (np.maximum(likeness - settled[reached], 0) * doubt[reached]).sum(axis=1) * doubt
        picked.append(best := int(np.where(eligible, gains, -1).argmax()))
        settled[reached[best]] = np.maximum(settled[reached[best]], likeness[best])
        eligible &= settled < 0.999  # nor a copy of it
    return picked
