"""What inference returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.readers.frames import Origin, new_frame

Status = Literal["ok", "no_known_words", "not_converged", "uncertain"]


class _ResultTuple(NamedTuple):
    id: str | None
    topic_id: int | None
    topic_key: str | None
    label: str | None
    probability: float | None
    gamma: NDArray[np.float64]
    n_tokens: int
    n_known: int
    status: Status


class Result(_ResultTuple):
    """One document's answer. The four topic fields are None if it has no known word.

    Callers unpack the tuple, so it cannot grow: what only some answers have is an attribute beside it.
    """

    category: str | None = None
    category_probability: float | None = None
    confidence: float | None = None

    def __repr__(self) -> str:
        fields = self._asdict() | vars(self)
        return f"Result({', '.join(f'{name}={value!r}' for name, value in fields.items())})"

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
    category: list[str | None] | None = None
    """None unless the model has categories, as is `category_probability`."""
    category_probability: NDArray[np.float64] | None = None
    """Theta summed over the category's topics; NaN for a document that gets no category."""
    confidence: NDArray[np.float64] | None = None
    """None unless it was asked for."""
    min_confidence: float | None = None
    _origin: Origin | None = None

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
        columns = [self.n_known.tolist(), self._converged.tolist()]
        if self.confidence is not None and self.min_confidence:
            columns.append((self.confidence < self.min_confidence).tolist())
        return list(map(_status, *columns))

    def to_frame(self, library: Literal["pandas", "polars"] | None = None) -> Any:
        """One row a document. For a DataFrame or Series, in its library and on its index; else pandas."""
        origin, best = self._origin or Origin("pandas", None), self.topic_id
        columns = {
            "id": self.ids if any(self.ids) else None,
            "topic_id": best,
            "topic_key": np.array([*self._keys, None])[best].tolist(),
            "label": np.array([*self._labels, None])[best].tolist(),
            "probability": self.probability,
            "status": self.status,
            "category": self.category,
            "category_probability": self.category_probability,
            "confidence": self.confidence,
        }
        filled = {name: values for name, values in columns.items() if values is not None}
        return new_frame(filled, library or origin.library, origin.row_labels)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Result:
        confidence = None if self.confidence is None else self.confidence.item(index)
        result = self._result(index, confidence is not None and confidence < (self.min_confidence or 0))
        if self.category is not None and self.category_probability is not None:
            result.category = self.category[index]
            result.category_probability = self.category_probability.item(index) if result.category else None
        if confidence is not None:
            result.confidence = confidence
        return result

    def _result(self, index: int, uncertain: bool) -> Result:
        gamma = self.gamma[index]
        n_tokens, n_known = self.n_tokens.item(index), self.n_known.item(index)
        status = _status(n_known, self._converged.item(index), uncertain)
        if not n_known:
            return Result(self.ids[index], None, None, None, None, gamma, n_tokens, 0, status)
        best = int(gamma.argmax())
        key, label, probability = self._keys[best], self._labels[best], float(gamma[best] / gamma.sum())
        return Result(self.ids[index], best, key, label, probability, gamma, n_tokens, n_known, status)

    def __iter__(self) -> Iterator[Result]:
        return map(self.__getitem__, range(len(self.ids)))

    def __repr__(self) -> str:
        return f"Inference({list(self)!r})" if len(self) <= 5 else f"Inference({len(self)} documents)"


class Grouping:
    """Sums topics into their categories."""

    def __init__(self, categories: Sequence[str | None]) -> None:
        """`categories` is by topic id, and at least one topic has one."""
        members: dict[str | None, list[int]] = {}
        for topic_id, category in enumerate(categories):
            members.setdefault(category, []).append(topic_id)
        self._others = np.array(members.pop(None, []), np.intp)
        self._names = np.array([*members], object)
        self._order = np.concatenate([*members.values()])
        self._starts = np.cumsum([0, *map(len, members.values())])[:-1]

    def choose(
        self, inference: Inference
    ) -> tuple[list[str | None], NDArray[np.float64], NDArray[np.float64]]:
        """Each document's category, its probability, and that of the likeliest category even if it lost.

        It loses to any one topic without a category that outweighs it. Such topics are not summed:
        they have nothing in common, and many of them would win by their priors alone.
        """
        gamma = inference.gamma
        # Not a matrix product, whose rounding depends on the rest of the batch.
        sums = np.add.reduceat(gamma[:, self._order], self._starts, axis=1)
        best = sums.max(axis=1)
        wins = (inference.n_known > 0) & (best >= gamma[:, self._others].max(axis=1, initial=0))
        probability = np.minimum(best / gamma.sum(axis=1), 1)
        names = self._names[sums.argmax(axis=1)]
        names[~wins] = None
        return names.tolist(), np.where(wins, probability, np.nan), probability


def _status(n_known: int, converged: bool, uncertain: bool = False) -> Status:
    if not n_known:
        return "no_known_words"
    if uncertain:
        return "uncertain"
    return "ok" if converged else "not_converged"
