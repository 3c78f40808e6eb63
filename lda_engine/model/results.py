"""What inference returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Status = Literal["ok", "no_known_words", "not_converged"]


class Result(NamedTuple):
    """One document's answer. The four topic fields are None if it has no known word."""

    id: str | None
    topic_id: int | None
    topic_key: str | None
    label: str | None
    probability: float | None
    gamma: NDArray[np.float64]
    n_tokens: int
    n_known: int
    status: Status

    @property
    def theta(self) -> NDArray[np.float64]:
        theta: NDArray[np.float64] = self.gamma / self.gamma.sum()
        return theta


@dataclass(slots=True, eq=False, repr=False)
class Inference:
    """Answers for a batch, as columns. Index or iterate for one `Result` a document.

    The properties are computed on each use, so that a request pays only for what it reads.
    """

    ids: list[str | None]
    gamma: NDArray[np.float64]
    """(D, K)."""
    n_tokens: NDArray[np.int64]
    n_known: NDArray[np.int64]
    _converged: NDArray[np.bool_]
    _keys: tuple[str, ...]
    _labels: tuple[str, ...]

    @property
    def theta(self) -> NDArray[np.float64]:
        theta: NDArray[np.float64] = self.gamma / self.gamma.sum(axis=1, keepdims=True)
        return theta

    @property
    def topic_id(self) -> NDArray[np.intp]:
        """The likeliest topic; -1 for a document with no known word."""
        return np.where(self.n_known, self.gamma.argmax(axis=1), -1)

    @property
    def probability(self) -> NDArray[np.float64]:
        """Theta of the likeliest topic; NaN for a document with no known word."""
        return np.where(self.n_known, self.gamma.max(axis=1) / self.gamma.sum(axis=1), np.nan)

    @property
    def status(self) -> list[Status]:
        return list(map(_status, self.n_known.tolist(), self._converged.tolist()))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Result:
        gamma = self.gamma[index]
        n_tokens, n_known = self.n_tokens.item(index), self.n_known.item(index)
        status = _status(n_known, self._converged.item(index))
        if not n_known:
            return Result(self.ids[index], None, None, None, None, gamma, n_tokens, 0, status)
        best = int(gamma.argmax())
        key, label, probability = self._keys[best], self._labels[best], float(gamma[best] / gamma.sum())
        return Result(self.ids[index], best, key, label, probability, gamma, n_tokens, n_known, status)

    def __iter__(self) -> Iterator[Result]:
        return map(self.__getitem__, range(len(self.ids)))

    def __repr__(self) -> str:
        return f"Inference({list(self)!r})" if len(self) <= 5 else f"Inference({len(self)} documents)"


def _status(n_known: int, converged: bool) -> Status:
    if not n_known:
        return "no_known_words"
    return "ok" if converged else "not_converged"
