"""One document's variational fixed point (Blei, Ng & Jordan 2003, figure 6), step by step.

With `tile` the K x N slice of beta for the document's words, a round is, in NumPy:

    weight = exp(digamma(gamma))                       # weigh
    ratio = counts / (weight @ tile)                   # mix, divide
    gamma = alpha + weight * (tile @ ratio)            # collect, update

phi is never stored. Words lie along the lanes and each topic has a row, so a round over some of the
topics costs in proportion to their number. The topics in play are listed in `rows`, and the arrays
per topic follow that list's order.
"""

import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.kernels.compiler import inline, kernel
from lda_engine.kernels.simd import (
    LANES,
    Pointer,
    absolute,
    advance,
    aligned_zeros,
    fma,
    largest,
    load,
    maximum,
    padded,
    pointer,
    prefetch,
    splat,
    store,
    store_totals,
    total,
    transpose,
)
from lda_engine.kernels.special import exp_digamma

GROUP = 8
"""Topics handled together: as many weights as fit the registers of every common CPU."""

PADDING_ALPHA = 1e-9
"""The prior of the topics that only fill up the last vector; their beta is zero."""

_LEAST_WIDTH = 256  # so that short documents of any length reuse one workspace
_LARGEST_KEPT_FLOATS = 2**21  # 8 MiB: one huge document must not pin its memory to a thread
_local = threading.local()


class Workspace(NamedTuple):
    """One thread's scratch memory, for documents of up to `per_word.shape[1]` distinct words."""

    tile: NDArray[np.float32]
    per_word: NDArray[np.float32]
    per_topic: NDArray[np.float32]
    offsets: NDArray[np.int64]


@kernel
def _longest_row(indptr: NDArray[np.int64], start: int, stop: int) -> int:
    longest = 0
    for d in range(start, stop):
        longest = max(longest, indptr[d + 1] - indptr[d])
    return longest


def workspace_for(table: NDArray[np.float32], counts: Counts, start: int, stop: int) -> Workspace:
    """Room for these documents. Each thread keeps its own: allocating costs as much as a short document."""
    height, n_distinct = table.shape[1], _longest_row(counts.indptr, start, stop)
    kept: Workspace | None = getattr(_local, "workspace", None)
    if kept and kept.per_topic.shape[1] == height and kept.per_word.shape[1] >= n_distinct:
        return kept
    width = padded(max(n_distinct, _LEAST_WIDTH))
    workspace = Workspace(
        aligned_zeros(height * width),
        aligned_zeros(4, width),
        aligned_zeros(8, height),
        np.zeros(2 * height + LANES, np.int64),
    )
    if workspace.tile.size <= _LARGEST_KEPT_FLOATS:
        _local.workspace = workspace
    return workspace


class State(NamedTuple):
    """Pointers into a workspace."""

    tile: Pointer
    counts: Pointer
    norm: Pointer
    ratio: Pointer
    background: Pointer
    """The part of `norm` that comes from topics out of play."""
    alpha: Pointer
    gamma: Pointer
    weight: Pointer
    collected: Pointer
    step: Pointer
    """The last change of gamma."""
    previous_step: Pointer
    settled: Pointer
    """Gamma by topic id, for topics out of play."""
    rows: Pointer
    """Where in `tile` each topic in play starts."""
    topics: Pointer
    word_offsets: Pointer


@inline
def open_workspace(workspace: Workspace) -> State:
    tile, per_word, per_topic, offsets = workspace
    width, height = per_word.shape[1], per_topic.shape[1]
    return State(
        pointer(tile, 0),
        pointer(per_word, 0),
        pointer(per_word, width),
        pointer(per_word, 2 * width),
        pointer(per_word, 3 * width),
        pointer(per_topic, 0),
        pointer(per_topic, height),
        pointer(per_topic, 2 * height),
        pointer(per_topic, 3 * height),
        pointer(per_topic, 4 * height),
        pointer(per_topic, 5 * height),
        pointer(per_topic, 6 * height),
        pointer(offsets, 0),
        pointer(offsets, height),
        pointer(offsets, 2 * height),
    )


@inline
def round_up(size: int, unit: int) -> int:
    return (size + unit - 1) & -unit


@inline
def gather(state: State, table: Pointer, height: int, words: Pointer, counts: Pointer, size: int) -> float:
    """Fill the tile from `table`, which holds `height` floats a word. Returns the number of tokens."""
    width = round_up(size, LANES)
    n_tokens = 0.0
    for i in range(size):
        state.counts[i] = counts[i]
        n_tokens += counts[i]
        for k in range(0, min(height, 8 * LANES), LANES):
            prefetch(table, words[i] * height + k)
    for i in range(size, width):
        state.counts[i] = 0.0
    for i in range(0, width, LANES):
        # Spare lanes repeat the last word with a count of zero, which keeps their norm positive.
        for lane in range(LANES):
            state.word_offsets[lane] = words[min(i + lane, size - 1)] * height
        for k in range(0, height, LANES):
            transpose((advance(table, k), advance(state.tile, k * width + i)), state.word_offsets, width)
    return n_tokens


@inline
def play_all(state: State, alpha: Pointer, height: int, width: int) -> None:
    """Put every topic in play, in the order of their ids. Gamma is left to the caller."""
    for k in range(height):
        state.rows[k] = k * width
        state.topics[k] = k
    for k in range(0, height, LANES):
        store(state.alpha, k, load(alpha, k))
    for i in range(0, width, LANES):
        store(state.background, i, splat(0.0))


@inline
def start_flat(state: State, n_topics: int, n_tokens: float) -> None:
    for k in range(0, n_topics, LANES):
        store(state.gamma, k, load(state.alpha, k) + n_tokens / n_topics)
    for k in range(n_topics, round_up(n_topics, LANES)):
        state.gamma[k] = PADDING_ALPHA


@inline
def underflow_shift(state: State, n_topics: int) -> float:
    """A term for the log weights that keeps the largest in range when every gamma is tiny."""
    top = splat(0.0)
    for k in range(0, n_topics, LANES):
        top = maximum(top, load(state.gamma, k))
    return float(1.0 / largest(top))


@inline
def weigh(state: State, n_playing: int, shift: float) -> None:
    for k in range(0, n_playing, LANES):
        store(state.weight, k, exp_digamma(load(state.gamma, k), shift))


@inline
def _four_rows(state: State, k: int) -> Any:
    tile, rows = state.tile, state.rows
    return (
        advance(tile, rows[k]),
        advance(tile, rows[k + 1]),
        advance(tile, rows[k + 2]),
        advance(tile, rows[k + 3]),
    )


@inline
def mix_and_divide(state: State, n_playing: int, width: int) -> None:
    """norm = background + weight @ tile, and ratio = counts / norm."""
    so_far, w = state.background, state.weight
    # Backwards, since `collect` goes forwards: each starts on the rows that the other left in cache.
    k = round_up(n_playing, GROUP)
    while k > 0:
        k -= GROUP
        r0, r1, r2, r3, r4, r5, r6, r7 = _four_rows(state, k) + _four_rows(state, k + 4)
        w0, w1, w2, w3 = splat(w[k]), splat(w[k + 1]), splat(w[k + 2]), splat(w[k + 3])
        w4, w5, w6, w7 = splat(w[k + 4]), splat(w[k + 5]), splat(w[k + 6]), splat(w[k + 7])
        i = 0
        while i < width:
            a = fma(w1, load(r1, i), fma(w0, load(r0, i), load(so_far, i)))
            b = fma(w5, load(r5, i), w4 * load(r4, i))
            a = fma(w3, load(r3, i), fma(w2, load(r2, i), a))
            b = fma(w7, load(r7, i), fma(w6, load(r6, i), b))
            store(state.norm, i, a + b)
            i += LANES
        so_far = state.norm
    i = 0
    while i < width:
        store(state.ratio, i, load(state.counts, i) / load(state.norm, i))
        i += LANES


@inline
def _products(state: State, k: int, width: int) -> Any:
    """Four rows times `ratio`, by lane. The sums of a whole group would not fit AVX2's registers."""
    r0, r1, r2, r3 = _four_rows(state, k)
    s0 = s1 = s2 = s3 = splat(0.0)
    i = 0
    while i < width:
        ratio = load(state.ratio, i)
        s0, s1 = fma(ratio, load(r0, i), s0), fma(ratio, load(r1, i), s1)
        s2, s3 = fma(ratio, load(r2, i), s2), fma(ratio, load(r3, i), s3)
        i += LANES
    return s0, s1, s2, s3


@inline
def collect(state: State, n_playing: int, width: int) -> None:
    """collected = tile @ ratio."""
    k = 0
    while k < n_playing:
        store_totals(state.collected, k, _products(state, k, width) + _products(state, k + 4, width))
        k += GROUP
    for spare in range(k, round_up(n_playing, LANES)):
        state.collected[spare] = 0.0


@inline
def play_round(state: State, n_playing: int, width: int, shift: float) -> float:
    """One round over the topics in play. Returns the L1 change of gamma."""
    weigh(state, n_playing, shift)
    mix_and_divide(state, n_playing, width)
    collect(state, n_playing, width)
    change = splat(0.0)
    for k in range(0, n_playing, LANES):
        gamma = fma(load(state.weight, k), load(state.collected, k), load(state.alpha, k))
        step = gamma - load(state.gamma, k)
        change = change + absolute(step)
        store(state.gamma, k, gamma)
        store(state.previous_step, k, load(state.step, k))
        store(state.step, k, step)
    return float(total(change))
