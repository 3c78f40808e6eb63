"""Joins neighbouring words into the phrases that a pipeline has learned, or that a vocabulary was given."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from lda_engine.kernels.compiler import kernel

DROPPED = -1
"""The id of what is no token: a stop word, a gap, the second half of a phrase."""

Phrase = tuple[str, str]

_CHINESE = re.compile("[\u3400-\u9fff]+")


def is_chinese(term: str) -> bool:
    return bool(_CHINESE.fullmatch(term))


def pair_keys(first: NDArray[np.integer], second: NDArray[np.integer]) -> NDArray[np.int64]:
    """One number for each pair of ids; `divmod(key, 2**32)` gives them back."""
    return first.astype(np.int64) << 32 | second


class PhraseJoiner:
    def __init__(
        self,
        phrases: Mapping[Phrase, str],
        token_parts: Mapping[str, Sequence[str]],
        id_of: Callable[[str], int],
    ) -> None:
        """`phrases` has the term of each, the strongest first. `id_of` numbers terms and tokens."""
        ids = np.array([[*map(id_of, (*phrase, term))] for phrase, term in phrases.items()], np.int32)
        ids = ids.reshape(-1, 3)
        keys = pair_keys(ids[:, 0], ids[:, 1])
        self._ranks = np.argsort(keys)
        self._keys = keys[self._ranks]
        self._phrase_ids = ids[:, 2].copy()

        # A trie of the tokens' parts. A step's key is a node and a word, and it leads to a node from 1 up.
        steps: dict[int, int] = {}
        tokens: dict[int, int] = {}
        for token, parts in token_parts.items():
            node = 0
            for part in parts:
                node = steps.setdefault(node << 32 | id_of(part), len(steps) + 1)
            tokens.setdefault(node, id_of(token))
        self._steps, self._nodes = np.array(sorted(steps.items()), np.int64).reshape(-1, 2).T.copy()
        self._token_ids = np.array([tokens.get(node, DROPPED) for node in range(len(steps) + 1)], np.int32)

    def __bool__(self) -> bool:
        return bool(len(self._keys) or len(self._steps))

    def join(self, ids: NDArray[np.int32], ends: NDArray[np.int64]) -> None:
        """In place: a phrase's id replaces its first word, and DROPPED the others. `ends` parts documents."""
        if len(self._keys):
            _join(ids, self._keys, self._ranks, self._phrase_ids)
        if len(self._steps):
            _join_longest(ids, ends, self._steps, self._nodes, self._token_ids)


@kernel
def _join(
    ids: NDArray[np.int32], keys: NDArray[np.int64], ranks: NDArray[np.int64], phrase_ids: NDArray[np.int32]
) -> None:
    none = len(keys)
    waiting = none  # the rank of the pair that ends at the current word
    for at in range(len(ids)):
        rank = none
        if at + 1 < len(ids) and ids[at] >= 0 and ids[at + 1] >= 0:
            key = np.int64(ids[at]) << 32 | ids[at + 1]
            found = np.searchsorted(keys, key)
            if found < none and keys[found] == key:
                rank = ranks[found]
        # Of two pairs that share a word, the stronger is joined.
        if waiting < none and waiting <= rank:
            ids[at - 1], ids[at] = phrase_ids[waiting], DROPPED
            rank = none
        waiting = rank


@kernel
def _join_longest(
    ids: NDArray[np.int32],
    ends: NDArray[np.int64],
    steps: NDArray[np.int64],
    nodes: NDArray[np.int64],
    token_ids: NDArray[np.int32],
) -> None:
    """Looks past what is dropped, since other tools remove stop words before they find phrases."""
    start = 0
    for end in ends:
        for first in range(start, end):
            if ids[first] < 0:
                continue
            node, last, token = 0, first, ids[first]
            for at in range(first, end):
                if ids[at] >= 0:
                    key = node << 32 | ids[at]
                    found = np.searchsorted(steps, key)
                    if found == len(steps) or steps[found] != key:
                        break
                    node = nodes[found]
                    if token_ids[node] >= 0:
                        last, token = at, token_ids[node]
            ids[first] = token
            for at in range(first + 1, last + 1):
                ids[at] = DROPPED
        start = end
