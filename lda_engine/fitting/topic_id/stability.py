"""Choosing the number of topics for the topic id: the fewest that show all that can be found again.

Too few groups join subjects at random, and too many divide them at random (Ben-Hur et al. 2002). So what
independent groupings agree on grows with their size until the subjects are apart, and then no more.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, takewhile
from operator import attrgetter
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
    depth: float
    """The same, made up for what a small sample cannot show of many groups."""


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
    broad = [size for size in sizes if size < settings.FINE]
    fine = [size for size in sizes if size >= settings.FINE]
    for size in candidates or [size for size in broad if size >= settings.BROAD] or sizes[:1]:
        attempt(size)
    if not candidates and broad and fine:
        # Any corpus has many small clusters. They are subjects only if stabler than a few large ones.
        bar = np.mean([each.stability for each in tried.values()]) * np.interp(n, *settings.MORE_STABLE)
        if np.mean([attempt(size).stability for size in fine[:2]]) < bar:
            sizes = [size for size in sizes if size <= min(settings.FINE, max(math.sqrt(n), broad[0]))]
    searched = [attempt(size) for size in sizes if size >= settings.BROAD or size == sizes[-1]]

    def showing(least: float, measure: Callable[[Agreement], float]) -> Iterator[int]:
        """The sizes whose runs agree on so much. With k groups, they cannot pass the logarithm of k."""
        return (size for size in sizes if math.log(size) >= least and measure(attempt(size)) >= least)

    information, depth = attrgetter("information"), attrgetter("depth")

    def is_clear_cut(size: int) -> bool:
        return attempt(size).stability >= settings.CLEAR_CUT

    for size in showing(settings.MOSTLY * max(map(information, searched)), information):
        # One subject short, the runs may all join the same two.
        if clear := [*takewhile(is_clear_cut, sizes[sizes.index(size) :])]:
            shown = max(tried[each].information for each in clear)
            return next(showing(settings.AS_INFORMATIVE * shown, information), size), tried
    return next(showing(settings.AS_INFORMATIVE * max(map(depth, searched)), depth), sizes[-1]), tried


def _agreement(documents: Counts, n_groups: int, seed: int, n_threads: int | None) -> Agreement:
    prior = zero_table(documents.indices.max(initial=0) + 1, n_groups)
    problem = Problem(documents=documents, prior=prior, n_groups=n_groups, n_threads=1)

    def run(number: int) -> NDArray[np.intp]:
        rng = np.random.default_rng((seed, number))
        found = Grouping(problem, one_hot(rng.integers(n_groups, size=documents.n_documents), n_groups))
        for sharpness in settings.FORMING:
            found.step(sharpness)
        for sharpness in settings.REFINING[::2]:
            found.step(sharpness, emphasise=True)
        groups: NDArray[np.intp] = found.memberships.argmax(axis=1)
        return groups

    runs = run_tasks(run, _RUNS if n_groups <= settings.FEW_RUNS else _RUNS // 2, n_threads)
    pairs = [_compare(first, second, n_groups) for first, second in combinations(runs, 2)]
    # A run may end in a poor optimum, so the best pair shows best what there is to find.
    best = max(pairs, key=attrgetter("information"))
    return best._replace(stability=float(np.mean([pair.stability for pair in pairs])))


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
    whole = (entropy(first) + entropy(second)) / 2
    information = entropy(by_chance) - entropy(both)
    return Agreement(stability, information, whole * information / max(entropy(by_chance) - whole, 1e-6))
