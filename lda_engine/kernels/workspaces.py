"""Scratch memory that each thread keeps between calls: allocating it costs as much as a short document."""

import threading

import numpy as np
from numpy.typing import NDArray

from lda_engine.kernels.compiler import kernel
from lda_engine.kernels.document import Workspace, allocate_workspace
from lda_engine.kernels.simd import padded

_LARGEST_KEPT_FLOATS = 2**21
_local = threading.local()


@kernel
def longest_row(indptr: NDArray[np.int64], start: int, stop: int) -> int:
    longest = 0
    for d in range(start, stop):
        longest = max(longest, indptr[d + 1] - indptr[d])
    return longest


def workspace_for(n_topics: int, n_distinct: int) -> Workspace:
    kept: Workspace | None = getattr(_local, "workspace", None)
    if kept and kept.per_topic.shape[1] == padded(n_topics) and kept.per_word.shape[1] >= n_distinct:
        return kept
    workspace = allocate_workspace(n_topics, max(n_distinct, 256))
    if workspace.tile.size <= _LARGEST_KEPT_FLOATS:
        _local.workspace = workspace
    return workspace
