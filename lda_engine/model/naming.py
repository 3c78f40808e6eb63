"""What a model's topics are called, and the answers that they add up to."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lda_engine.kernels.shares import sum_by_answer


class Naming:
    """An answer is a category, or a topic that has none. The categories are numbered first, and win a tie.

    Topics without a category are not summed: they have nothing in common, and many of them would win by
    their priors alone.
    """

    def __init__(self, keys: Sequence[str], labels: Sequence[str], categories: Sequence[str | None]) -> None:
        """Each is by topic id."""
        self.keys, self.labels = keys, labels
        self.categories = [name for name in dict.fromkeys(categories) if name is not None]
        answers: list[str | int] = [*self.categories, *(k for k, c in enumerate(categories) if c is None)]
        numbers = {answer: number for number, answer in enumerate(answers)}
        self.answer_of_topic = np.array(
            [numbers[k if name is None else name] for k, name in enumerate(categories)], np.intp
        )
        self._n_answers = len(answers)

    @classmethod
    def blank(cls, n_topics: int) -> Self:
        """For topics that have yet to get their keys."""
        return cls([""] * n_topics, [""] * n_topics, [None] * n_topics)

    def summed(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        """(D, answers) from (D, K), each document's share of each topic."""
        sums = np.zeros((len(shares), self._n_answers))
        sum_by_answer(shares, self.answer_of_topic, sums)
        return sums
