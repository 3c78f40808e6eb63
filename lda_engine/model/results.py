"""The table of answers, from which JSON, CSV, frames and kept documents are written."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from lda_engine.model.naming import Naming
from lda_engine.readers.frames import Origin, new_frame

Status = Literal["ok", "no_known_words", "not_converged", "uncertain"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Result:
    """One document's answer. What it says of a topic or a category is None if it has no known word.

    Each field but `gamma` is a column of the table, in this order.
    """

    id: str | None
    topic_id: int | None
    topic_key: str | None
    label: str | None
    probability: float | None
    status: Status
    category: str | None = None
    category_probability: float | None = None
    confidence: float
    n_tokens: int
    n_known: int
    gamma: NDArray[np.float64] = field(compare=False)

    @property
    def theta(self) -> NDArray[np.float64]:
        theta: NDArray[np.float64] = self.gamma / self.gamma.sum()
        return theta


_COLUMNS = [each.name for each in fields(Result) if each.name not in ("id", "gamma")]


@dataclass(kw_only=True, eq=False, repr=False)
class Inference:
    """Answers for a batch, as columns. Index or iterate for one `Result` a document.

    Where a `Result` has None, an array has -1 or NaN.
    """

    ids: list[str | None]
    topic_id: NDArray[np.intp]
    topic_key: list[str | None]
    label: list[str | None]
    probability: NDArray[np.float64]
    status: list[Status]
    category: list[str | None] | None
    """None unless the model has categories, as is `category_probability`."""
    category_probability: NDArray[np.float64] | None
    confidence: NDArray[np.float64]
    n_tokens: NDArray[np.int64]
    n_known: NDArray[np.int64]
    gamma: NDArray[np.float64]
    """(D, K)."""
    _category_shares: NDArray[np.float64] | None
    _naming: Naming
    _origin: Origin | None = None

    @property
    def theta(self) -> NDArray[np.float64]:
        theta: NDArray[np.float64] = self.gamma / self.gamma.sum(axis=1, keepdims=True)
        return theta

    def top_topics(self, top_k: int) -> list[list[dict[str, Any]]]:
        """Each document's likeliest topics, best first; none if it has no known word."""
        keys = self._naming.keys
        return [
            [{"topic_id": k, "topic_key": keys[k], "probability": share} for k, share in ranked]
            for ranked in self._ranked(self.theta, top_k)
        ]

    def top_categories(self, top_k: int) -> list[list[dict[str, Any]]]:
        """The same for categories; none if the model has none."""
        if self._category_shares is None:
            return [[] for _ in self.ids]
        names = self._naming.categories
        return [
            [{"category": names[number], "probability": share} for number, share in ranked]
            for ranked in self._ranked(self._category_shares, top_k)
        ]

    def _ranked(self, shares: NDArray[np.float64], top_k: int) -> Iterator[list[tuple[int, float]]]:
        best = np.argsort(-shares, kind="stable")[:, :top_k].tolist()
        for numbers, row, topic in zip(best, shares, self.topic_id.tolist(), strict=True):
            yield [(number, row.item(number)) for number in numbers if topic >= 0]

    def _columns(self) -> dict[str, Any]:
        columns = {name: values for name in _COLUMNS if (values := getattr(self, name)) is not None}
        return {"id": self.ids, **columns}

    def to_dict(self) -> dict[str, list[Any]]:
        """The columns that this model's answers have, as lists of plain values with None for no value."""
        return {
            name: values if type(values) is list else [one if one >= 0 else None for one in values.tolist()]
            for name, values in self._columns().items()
        }

    def to_frame(self, library: Literal["pandas", "polars"] | None = None) -> Any:
        """One row a document. For a DataFrame or Series, in its library and on its index; else pandas."""
        origin = self._origin or Origin("pandas", None)
        left_out = {"n_tokens", "n_known"} if any(self.ids) else {"n_tokens", "n_known", "id"}
        columns = {name: values for name, values in self._columns().items() if name not in left_out}
        return new_frame(columns, library or origin.library, origin.row_labels)

    @cached_property
    def _plain(self) -> dict[str, list[Any]]:
        return self.to_dict()

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Result:
        row = {name: values[index] for name, values in self._plain.items()}
        return Result(**row, gamma=self.gamma[index])

    def __iter__(self) -> Iterator[Result]:
        return map(self.__getitem__, range(len(self.ids)))

    def __repr__(self) -> str:
        return f"Inference({list(self)!r})" if len(self) <= 5 else f"Inference({len(self)} documents)"
