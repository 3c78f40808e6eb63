"""The E-step for inference: each document from the flat start to convergence.

Most of a document's topics die within a few rounds. They are taken out of play, the rest are iterated
alone, with leaps along their slow approach, and a round over all topics has the last word on convergence.
"""

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.kernels.compiler import inline, kernel
from lda_engine.kernels.document import (
    GROUP,
    PADDING_ALPHA,
    State,
    Workspace,
    gather,
    open_workspace,
    play_all,
    play_round,
    round_up,
    start_flat,
    underflow_shift,
)
from lda_engine.kernels.simd import (
    LANES,
    Pointer,
    count_below,
    fma,
    load,
    maximum,
    pointer,
    splat,
    store,
    total,
)
from lda_engine.kernels.table import Topics

_DEAD_TOKENS = 0.01
"""A topic that holds fewer of the document's tokens than this hardly moves the others, and may leave play."""

_ALIGNED = 0.9
"""The squared cosine from which two steps count as pointing one way: only then is the next foreseeable."""
_ROUNDS_PER_LEAP = 3  # one to absorb the last leap, and two whose steps are compared
_LONGEST_LEAP = 10  # steps; two nearly equal ones would else call for an endless leap
_CALM = 0.02
"""No leap while a round moves more than this share of the tokens: it could reach another optimum."""


@inline
def _count_alive(state: State, n_playing: int) -> int:
    alive = 0
    for k in range(0, n_playing, LANES):
        alive += count_below(splat(_DEAD_TOKENS), load(state.gamma, k) - load(state.alpha, k))
    return alive


@inline
def _retire(state: State, n_playing: int, n_kept: int, width: int) -> None:
    """Leave `n_kept` topics in play, all the living among them, and fix the others as they are."""
    spare = n_kept - _count_alive(state, n_playing)
    kept = 0
    for k in range(n_playing):
        keep = state.gamma[k] - state.alpha[k] > np.float32(_DEAD_TOKENS)
        if not keep and spare > 0:
            keep, spare = True, spare - 1
        if keep:
            state.gamma[kept], state.alpha[kept] = state.gamma[k], state.alpha[k]
            state.rows[kept], state.topics[kept] = state.rows[k], state.topics[k]
            state.step[kept] = state.step[k]
            kept += 1
        else:
            state.settled[state.topics[k]] = state.gamma[k]
            weight, row = splat(state.weight[k]), state.rows[k]
            for i in range(0, width, LANES):
                store(state.background, i, fma(weight, load(state.tile, row + i), load(state.background, i)))
    for k in range(kept, round_up(kept, LANES)):
        state.gamma[k] = state.alpha[k] = PADDING_ALPHA
        state.step[k] = 0.0


@inline
def _recall(state: State, n_playing: int, alpha: Pointer, height: int, width: int) -> None:
    for k in range(n_playing):
        state.settled[state.topics[k]] = state.gamma[k]
    play_all(state, alpha, height, width)
    for k in range(0, height, LANES):
        store(state.gamma, k, load(state.settled, k))


@inline
def _leap(state: State, n_playing: int) -> None:
    """When the last two steps point one way, take at once the steps that would follow (Aitken 1926)."""
    across = before = now = splat(0.0)
    for k in range(0, n_playing, LANES):
        step, previous = load(state.step, k), load(state.previous_step, k)
        across = fma(step, previous, across)
        before, now = fma(previous, previous, before), fma(step, step, now)
    product, previous_square = float(total(across)), float(total(before))
    if product <= 0 or product * product < _ALIGNED * previous_square * total(now):
        return
    n_steps = product / max(previous_square - product, product / _LONGEST_LEAP)
    for k in range(0, n_playing, LANES):
        held = load(state.gamma, k) - load(state.alpha, k)
        # A topic that is leapt out of its tokens would never come back.
        held = maximum(fma(splat(n_steps), load(state.step, k), held), held * 0.5)
        store(state.gamma, k, load(state.alpha, k) + held)


@inline
def _converge(
    state: State, alpha: Pointer, n_topics: int, width: int, n_tokens: float, enough: float, max_rounds: int
) -> bool:
    height = round_up(n_topics, LANES)
    n_playing = n_topics
    for k in range(0, height, LANES):
        store(state.settled, k, load(alpha, k))
    shift, n_steady = 0.0, 0
    for _ in range(max_rounds):
        if n_playing == n_topics and 10 * n_tokens < n_topics:
            shift = underflow_shift(state, n_topics)
        change = play_round(state, n_playing, width, shift)
        n_steady += 1
        if change < enough:
            if n_playing == n_topics:
                return True
            _recall(state, n_playing, alpha, height, width)
            n_playing, n_steady = n_topics, 0
        elif shift < 2:
            n_kept = round_up(max(_count_alive(state, n_playing), 1), GROUP)
            if 4 * n_kept <= 3 * n_playing:
                _retire(state, n_playing, n_kept, width)
                n_playing = n_kept
            elif n_steady >= _ROUNDS_PER_LEAP and change < _CALM * n_tokens:
                _leap(state, n_playing)
                n_steady = 0
    _recall(state, n_playing, alpha, height, width)
    return False


@kernel
def infer_documents(
    counts: Counts,
    start: int,
    stop: int,
    topics: Topics,
    alpha: NDArray[np.float64],
    tol: float,
    max_rounds: int,
    workspace: Workspace,
    gamma: NDArray[np.float64],
    converged: NDArray[np.bool_],
) -> None:
    """Fill rows `start` to `stop` of `gamma` and `converged`."""
    state = open_workspace(workspace)
    n_topics, height = topics.n_topics, len(topics.alpha)
    table, padded_alpha = pointer(topics.table, 0), pointer(topics.alpha, 0)
    alpha_sum = 0.0
    for k in range(n_topics):
        alpha_sum += alpha[k]
    for d in range(start, stop):
        first = counts.indptr[d]
        size = counts.indptr[d + 1] - first
        if size == 0:
            for k in range(n_topics):
                gamma[d, k] = alpha[k]
            converged[d] = True
            continue
        width = round_up(size, LANES)
        n_tokens = gather(
            state, table, height, pointer(counts.indices, first), pointer(counts.data, first), size
        )
        play_all(state, padded_alpha, height, width)
        start_flat(state, n_topics, n_tokens)
        enough = tol * (n_tokens + alpha_sum)
        converged[d] = _converge(state, padded_alpha, n_topics, width, n_tokens, enough, max_rounds)
        # Rescaled in float64, so that gamma sums to sum(alpha) + tokens whatever float32 rounded away.
        assigned = 1e-300
        for k in range(n_topics):
            gamma[d, k] = state.gamma[k] - state.alpha[k]
            assigned += gamma[d, k]
        scale = n_tokens / assigned
        for k in range(n_topics):
            gamma[d, k] = alpha[k] + gamma[d, k] * scale
