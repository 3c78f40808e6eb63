"""Parquet, a batch of the needed columns at a time."""

from collections.abc import Iterator
from typing import Any

from lda_engine.readers.records import record_table
from lda_engine.readers.source import Source
from lda_engine.readers.table import SAMPLE_ROWS, Tables


def read_parquet(source: Source) -> Tables:
    from pyarrow.parquet import ParquetFile

    with source.open_bytes() as stream, ParquetFile(stream, buffer_size=2**20, pre_buffer=False) as file:
        first = next(file.iter_batches(SAMPLE_ROWS, use_threads=False), None)
        if first is None:
            return

        def records(needed: set[str]) -> Iterator[dict[str, Any]]:
            columns = [name for name in first.schema.names if name in needed]
            size = 0
            for batch in file.iter_batches(SAMPLE_ROWS, columns=columns, use_threads=False):
                source.check_unpacked(size := size + batch.nbytes)
                yield from _records(batch)

        yield record_table(_records(first), records, source.options)


def _records(batch: Any) -> list[dict[str, Any]]:
    columns = [_values(column) for column in batch.columns]
    return [dict(zip(batch.schema.names, row, strict=True)) for row in zip(*columns, strict=True)]


def _values(column: Any) -> list[Any]:
    import pyarrow as pa

    # Not every time stamp fits Python's.
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.large_string())
    try:
        values: list[Any] = column.to_pylist(maps_as_pydicts="lossy")
    except UnicodeDecodeError:
        # As bytes, so that only a cell that is needed is refused, and by its row.
        values = column.cast(pa.large_binary()).to_pylist()
    return values
