"""The scratch files of a corpus."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.text.encoder import GivenWords


class RawSpool:
    """Documents as they came, in a file, since the whole corpus decides how its texts are read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.touch()
        self.n_batches = self.n_documents = self.n_texts = 0

    def append(self, batch: list[str] | GivenWords) -> None:
        with self._path.open("ab") as file:
            pickle.dump(batch, file)
        self.n_batches += 1
        self.n_documents += _size(batch)
        self.n_texts += len(batch) if isinstance(batch, list) else 0

    def __iter__(self) -> Iterator[list[str] | GivenWords]:
        with self._path.open("rb") as file:
            for _ in range(self.n_batches):
                yield pickle.load(file)

    def take(self, rows: NDArray[np.intp], longest: int | None = None) -> Iterator[list[str] | GivenWords]:
        """The documents with these ascending numbers, with texts cut to `longest` characters."""
        first = 0
        for batch in self if len(rows) else ():
            within = rows[slice(*np.searchsorted(rows, (first, first + _size(batch))))] - first
            first += _size(batch)
            if len(within) and isinstance(batch, list):
                yield [batch[at][:longest] for at in within.tolist()]
            elif len(within) and isinstance(batch, GivenWords):
                yield batch.take(within)


def _size(batch: list[str] | GivenWords) -> int:
    return len(batch) if isinstance(batch, list) else len(batch.ends)


class Batch(NamedTuple):
    """Consecutive documents as one stream of ids."""

    ids: NDArray[np.int32]
    weights: NDArray[np.float32]
    ends: NDArray[np.int64]
    is_text: bool


class Spool:
    """Batches in a file: all are written first, and can then be read any number of times."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._layout: list[tuple[int, int, int, bool]] = []

    def append(self, batch: Batch) -> None:
        for array in (batch.ids, batch.weights, batch.ends):
            self._file.write(array.data)
        self._layout.append((len(batch.ids), len(batch.weights), len(batch.ends), batch.is_text))

    def __iter__(self) -> Iterator[Batch]:
        self._file.seek(0)
        for n_ids, n_weights, n_documents, is_text in self._layout:
            yield Batch(
                *_read(self._file, (n_ids, np.int32), (n_weights, np.float32), (n_documents, np.int64)),
                is_text,
            )


class DiskShards(Sequence[Counts]):
    """Counts in files, each read when it is asked for."""

    def __init__(self, parts: Iterable[Counts], folder: Path, *, entries: int) -> None:
        """Writes `parts` as shards, closing each with the document that brings it to `entries`."""
        self._folder = folder
        self._sizes: list[tuple[int, int]] = []
        waiting: list[Counts] = []
        room = entries
        for part in parts:
            while part.indptr[-1] >= room:
                cut = int(np.searchsorted(part.indptr, room))
                self._write([*waiting, part.rows(0, cut)])
                part, waiting, room = part.rows(cut, part.n_documents), [], entries
            if part.n_documents:
                waiting.append(part)
                room -= int(part.indptr[-1])
        if waiting:
            self._write(waiting)

    def __len__(self) -> int:
        return len(self._sizes)

    @overload
    def __getitem__(self, index: int) -> Counts: ...
    @overload
    def __getitem__(self, index: slice) -> list[Counts]: ...
    def __getitem__(self, index: int | slice) -> Counts | list[Counts]:
        number = range(len(self))[index]
        if isinstance(number, range):
            return [self[each] for each in number]
        n_documents, size = self._sizes[number]
        with (self._folder / str(number)).open("rb") as file:
            return Counts(*_read(file, (n_documents + 1, np.int64), (size, np.int32), (size, np.float32)))

    def _write(self, parts: list[Counts]) -> None:
        shard = Counts.concatenate(parts)
        with (self._folder / str(len(self))).open("wb") as file:
            for array in shard:
                file.write(array.data)  # unlike `tofile`, this says why a write failed
        self._sizes.append((shard.n_documents, len(shard.data)))


def _read(file: BinaryIO, *layout: tuple[int, type[np.generic]]) -> tuple[Any, Any, Any]:
    first, second, third = (np.fromfile(file, dtype, size) for size, dtype in layout)
    return first, second, third
