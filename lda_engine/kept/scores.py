"""What the model made of the kept documents, under its present categories and ignored topics."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_engine.kept.answers import Subject
from lda_engine.kept.fields import read_column
from lda_engine.kept.trends import Answers
from lda_engine.model.model import Model


class Scores:
    def __init__(self, file: Any, model: Model) -> None:
        self._file, self._model = file, model
        self.topic_ids: NDArray[np.intp] = read_column(file, "topic_id").to_numpy().astype(np.intp)
        self.shown = [k for k, key in enumerate(model.topic_keys) if key not in model.ignored]
        self.is_counted = np.isin(self.topic_ids, self.shown)
        self.routing = "routed" if "routed" in file.schema_arrow.names else "theta"
        """The column whose shares add up to the categories'."""

    @cached_property
    def categorised(self) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Each document's answer as `Naming` numbers it, or -1, and that answer's probability."""
        numbers, probabilities = np.full(len(self.topic_ids), -1), np.zeros(len(self.topic_ids))
        rows = np.flatnonzero(self.topic_ids >= 0)
        for among, shares in self._shares(self.routing, rows):
            summed = self._model.naming.summed(shares.astype(np.float64))
            numbers[rows[among]], probabilities[rows[among]] = summed.argmax(axis=1), summed.max(axis=1)
        return numbers, probabilities

    def answers(self, of: Subject) -> Answers:
        naming = self._model.naming
        if of == "topics":
            labels = {k: (naming.keys[k], naming.labels[k]) for k in self.shown}
            return Answers(of, labels, np.where(self.is_counted, self.topic_ids, -1))
        in_use = set(naming.answer_of_topic[self.shown].tolist())
        labels = {number: (name, name) for number, name in enumerate(naming.categories) if number in in_use}
        numbers = self.categorised[0] if labels else naming.answer_of_topic[self.topic_ids]
        return Answers(of, labels, np.where(self.is_counted, numbers, -1))

    def sums(
        self, column: str, rows: NDArray[np.intp], codes: NDArray[np.intp], n_cells: int
    ) -> NDArray[np.float64]:
        """(cells, K) the shares of these rows, added up by their codes. Ignored topics have none."""
        from scipy.sparse import coo_array

        sums = np.zeros((n_cells, self._model.n_topics))
        for among, shares in self._shares(column, rows):
            members = np.ones(len(shares)), (codes[among], np.arange(len(shares)))
            sums += coo_array(members, (n_cells, len(shares))) @ shares
        return sums * np.isin(np.arange(self._model.n_topics), self.shown)

    def _shares(self, column: str, rows: NDArray[np.intp]) -> Iterator[tuple[slice, NDArray[np.float32]]]:
        for table, among, places in by_group(self._file, rows, [column]):
            values = table[0].combine_chunks().buffers()[1]
            shares = np.frombuffer(values, np.float32, len(table) * self._model.n_topics)
            yield among, shares.reshape(len(table), -1)[places]


def by_group(file: Any, rows: NDArray[np.intp], columns: list[str]) -> Iterator[tuple[Any, slice, Any]]:
    """For each row group with some of the ascending `rows`: its table, which of them, and their places."""
    start = 0
    for group in range(file.num_row_groups):
        end = start + file.metadata.row_group(group).num_rows
        among = slice(*np.searchsorted(rows, [start, end]))
        if among.stop > among.start:
            yield file.read_row_group(group, columns, use_threads=False), among, rows[among] - start
        start = end
