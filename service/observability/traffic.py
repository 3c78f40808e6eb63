"""Running totals of what was inferred. Small enough to pass between processes."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lda_engine import Inference


@dataclass(slots=True)
class Traffic:
    statuses: dict[str, int] = field(default_factory=dict)
    n_tokens: int = 0
    n_known: int = 0
    gamma: NDArray[np.float64] | float = 0.0
    """Summed over the documents."""

    def __len__(self) -> int:
        return sum(self.statuses.values())

    def add(self, inference: Inference) -> None:
        for status in inference.status:
            self.statuses[status] = self.statuses.get(status, 0) + 1
        self.n_tokens += sum(inference.n_tokens.tolist())
        self.n_known += sum(inference.n_known.tolist())
        self.gamma = self.gamma + inference.gamma.sum(axis=0)

    def merge(self, other: Self) -> None:
        for status, count in other.statuses.items():
            self.statuses[status] = self.statuses.get(status, 0) + count
        self.n_tokens += other.n_tokens
        self.n_known += other.n_known
        self.gamma = self.gamma + other.gamma

    def topic_tokens(self, alpha: NDArray[np.float64]) -> NDArray[np.float64]:
        """The known tokens that fell to each topic: gamma without its prior."""
        return np.maximum(self.gamma - len(self) * alpha, 0)
