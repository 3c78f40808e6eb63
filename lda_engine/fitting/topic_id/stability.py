"""Choosing the number of topics for the topic id: the one at which independent groupings agree most.

Too few groups join subjects at random, and too many divide them at random (Ben-Hur et al. 2002).
"""

import math
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.fitting.topic_id import settings
from lda_engine.fitting.topic_id.grouping import Grouping, Problem
from lda_engine.kernels.table import one_hot, zero_table
from lda_engine.threads import run_tasks

_RUNS = 4


class Agreement(NamedTuple):
    """Between two groupings, each beyond what chance gives."""

    stability: float
    """The adjusted Rand index."""
    information: float
    """Mutual information, in nats."""


def stablest_size(
    documents: Counts,
    candidates: Sequence[int] | None,
    bounds: tuple[int, int],
    seed: int,
    n_threads: int | None,
    report: Callable[[int], None],
) -> tuple[int, dict[int, Agreement]]:
    """The choice, and all that was tried. `documents` are damped; `report` gets the number of trials."""
    tried: dict[int, Agreement] = {}

    def attempt(size: int) -> Agreement:
        if size not in tried:
            report(len(tried) + 1)
            tried[size] = _agreement(documents, size, seed, n_threads)
        return tried[size]

    n, (least, most) = documents.n_documents, bounds
    most = min(most, n // settings.DOCUMENTS_A_TOPIC, int(settings.DOCUMENTS_A_TOPIC * math.sqrt(n)))
    sizes = sorted(set(candidates or ())) or [
        least,
        *(size for size in settings.SIZES if least < size <= most),
    ]
    contenders = [size for size in sizes if size >= settings.BROAD] or sizes
    for size in candidates or ():
        attempt(size)
    best = max(contenders, key=lambda size: attempt(size).stability + _favour(size))
    enough = settings.AS_INFORMATIVE * tried[best].information
    for size in sizes:
        # Runs with so many groups cannot agree on more than the logarithm of that.
        if size < best and math.log(size) >= enough and attempt(size).information >= enough:
            return size, tried
    return best, tried


def _favour(size: int) -> float:
    """Among sizes that are about as stable, more topics lose less."""
    return settings.FAVOUR * math.log(size) - settings.FINE_HANDICAP * (size > settings.FINE)


def _agreement(documents: Counts, n_groups: int, seed: int, n_threads: int | None) -> Agreement:
    prior = zero_table(documents.indices.max() + 1, n_groups)
    problem = Problem(documents=documents, prior=prior, n_groups=n_groups, n_threads=1)

    def run(number: int) -> NDArray[np.intp]:
        rng = np.random.default_rng((seed, number))
        found = Grouping(problem, one_hot(rng.integers(n_groups, size=documents.n_documents), n_groups))
        for sharpness in settings.FORMING:
            found.step(sharpness)
        for sharpness in settings.REFINING[::3]:
            found.step(sharpness, emphasise=True)
        groups: NDArray[np.intp] = found.memberships.argmax(axis=1)
        return groups

    runs = run_tasks(run, _RUNS if n_groups <= settings.FINE else _RUNS // 2, n_threads)
    pairs = [_compare(first, second, n_groups) for first, second in combinations(runs, 2)]
    # A run may end in a poor optimum, so the best pair shows best what there is to find.
    return Agreement(
        float(np.mean([pair.stability for pair in pairs])), max(pair.information for pair in pairs)
    )


def _compare(first: NDArray[np.intp], second: NDArray[np.intp], n_groups: int) -> Agreement:
    def pairs(groups: NDArray[np.intp]) -> float:
        sizes = np.bincount(groups)
        return float(sizes @ (sizes - 1))

    def entropy(groups: NDArray[np.intp]) -> float:
        shares = np.bincount(groups) / len(groups)
        return float(-shares @ np.log(shares + 1e-30))

    both, by_chance = (
        first * n_groups + second,
        first * n_groups + np.random.default_rng(0).permutation(second),
    )
    expected = pairs(first) * pairs(second) / max(len(first) * (len(first) - 1), 1)
    stability = (pairs(both) - expected) / max((pairs(first) + pairs(second)) / 2 - expected, 1)
    return Agreement(stability, entropy(by_chance) - entropy(both))
