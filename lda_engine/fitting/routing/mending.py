"""The least change to a router that makes it answer some documents right, and others as before."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lda_engine.fitting.routing import settings
from lda_engine.fitting.routing.examples import Examples, Reading
from lda_engine.fitting.routing.linear import widest_margins
from lda_engine.router import Router
from lda_engine.text.word_table import Packed


def mended(
    router: Router,
    words: Packed,
    ends: NDArray[np.int64],
    reading: Reading,
    truth: NDArray[np.bool_],
    n_corrected: int,
) -> Router:
    """The first `n_corrected` documents must get their `truth`; the rest hold the router in place."""
    is_corrected = np.arange(len(ends)) < n_corrected
    costs = np.where(is_corrected, settings.CORRECTION_COST, settings.ANCHOR_COST).astype(np.float32)
    examples = Examples.of(words, ends, reading, truth.shape[1], router)
    scores = router.margins(words, ends).scores
    lead = _lead(scores, truth)
    wanted = np.where(is_corrected | (lead <= 0), settings.LEAD, lead)
    # A new clue changes the length of every document that has it, so the first round falls a little short.
    for _ in range(settings.MENDING_ROUNDS):
        right, wrong = _rivals(scores, truth)
        level = (right + wrong) / 2 if router.exclusive else np.zeros_like(right)
        # The fit asks for a margin of 1, and each document needs only half its lead on either side.
        head_start = scores - level[:, None] + np.where(truth, 1, -1) * (1 - wanted[:, None] / 2)
        weights = widest_margins(
            examples.sparse, examples.n_sparse, examples.dense, truth, costs, head_start.astype(np.float32)
        )
        table = examples.router(np.ascontiguousarray(weights), router)
        router = replace(router, keys=table.keys, weights=table.weights, rarity=table.rarity, bias=table.bias)
        scores = router.margins(words, ends).scores
        if (_lead(scores, truth)[is_corrected] > settings.LEAD / 2).all():
            break
    return router


def _rivals(
    scores: NDArray[np.float32], truth: NDArray[np.bool_]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Each document's lowest score that should win, and its highest that should not."""
    right = scores.min(axis=1, where=truth, initial=scores.max())
    return right, scores.max(axis=1, where=~truth, initial=scores.min() - 1)


def _lead(scores: NDArray[np.float32], truth: NDArray[np.bool_]) -> NDArray[np.float32]:
    right, wrong = _rivals(scores, truth)
    return right - wrong
