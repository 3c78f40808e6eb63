"""Word counts in the layout that the kernels read."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


class Counts(NamedTuple):
    """Documents as compressed sparse rows, each with ascending, distinct word ids and positive counts.

    Plain arrays, because building a scipy matrix costs more than a document's E-step.
    """

    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    data: NDArray[np.float32]

    @property
    def n_documents(self) -> int:
        return len(self.indptr) - 1

    def lengths(self) -> NDArray[np.float64]:
        """Tokens in each document."""
        running = np.concatenate(([0.0], np.cumsum(self.data, dtype=np.float64)))
        return np.diff(running[self.indptr])

    def rows(self, start: int, stop: int) -> Self:
        """Consecutive documents, sharing this object's memory."""
        indptr = self.indptr[start : stop + 1]
        entries = slice(indptr[0], indptr[-1])
        return type(self)(indptr - indptr[0], self.indices[entries], self.data[entries])

    def take(self, rows: NDArray[np.integer]) -> Self:
        """A copy of the given documents, in the given order."""
        sizes = self.indptr[rows + 1] - self.indptr[rows]
        indptr = np.concatenate(([0], np.cumsum(sizes)))
        entries = np.repeat(self.indptr[rows] - indptr[:-1], sizes) + np.arange(indptr[-1])
        return type(self)(indptr, self.indices[entries], self.data[entries])

    def where(self, kept: NDArray[np.bool_]) -> Self:
        """The same documents with only these entries."""
        return type(self)(
            np.concatenate(([0], np.cumsum(kept)))[self.indptr], self.indices[kept], self.data[kept]
        )

    def without_empty(self) -> Self:
        """The documents that have words, sharing this object's memory."""
        return type(self)(self.indptr[np.diff(self.indptr, prepend=-1) > 0], self.indices, self.data)

    def sums(self, groups: NDArray[np.integer], n_groups: int, n_words: int) -> NDArray[np.float32]:
        """(n_groups, n_words) the counts of each group's documents. `groups` has a number for each."""
        members = Counts(np.arange(len(groups) + 1), groups.astype(np.int32), np.ones(len(groups), "f4"))
        sums: NDArray[np.float32] = (members.to_sparse(n_groups).T @ self.to_sparse(n_words)).toarray("C")
        return sums

    def to_sparse(self, n_words: int) -> Any:
        from scipy.sparse import csr_array

        return csr_array((self.data, self.indices, self.indptr), shape=(self.n_documents, n_words))

    @classmethod
    def from_sparse(cls, matrix: Any) -> Self:
        """From a scipy matrix or a dense array, which is left as it is."""
        from scipy.sparse import csr_array

        rows = csr_array(matrix, dtype=np.float32, copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        return cls(rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False), rows.data)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        parts = list(parts)
        sizes = np.concatenate([[0], *(np.diff(part.indptr) for part in parts)])
        return cls(
            np.cumsum(sizes, dtype=np.int64),
            np.concatenate([part.indices for part in parts]),
            np.concatenate([part.data for part in parts]),
        )


Shards = Sequence[Counts]
"""A corpus in pieces. An implementation may read each piece from disk when it is asked for."""

SHARD_ENTRIES = 1_000_000
"""The number of (document, word) pairs at which a shard is closed: 8 MB, so several fit in memory."""
