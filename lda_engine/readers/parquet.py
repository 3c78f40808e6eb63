"""Parquet, a batch of the needed columns at a time."""

from collections.abc import Iterator
from typing import Any

from lda_engine.documents import Document
from lda_engine.readers.columns import SAMPLE_ROWS
from lda_engine.readers.records import choose_fields, read_records
from lda_engine.readers.source import Source


def read_parquet(source: Source) -> Iterator[Document]:
    from pyarrow.parquet import ParquetFile

    with source.open_bytes() as stream, ParquetFile(stream, buffer_size=2**20, pre_buffer=False) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        _check_size(sum(group.total_byte_size for group in groups), source)
        first = next(file.iter_batches(SAMPLE_ROWS, use_threads=False), None)
        if first is None:
            return
        fields = choose_fields(_records(first), source)
        columns = [name for name in first.schema.names if name in (*fields.contents, fields.id)]

        def records() -> Iterator[dict[str, Any]]:
            # The stated size leaves out what dictionary encoding saves.
            size = 0
            for batch in file.iter_batches(SAMPLE_ROWS, columns=columns, use_threads=False):
                size += batch.nbytes
                _check_size(size, source)
                yield from _records(batch)

        yield from read_records(records(), source, fields)


def _check_size(size: int, source: Source) -> None:
    source.limits.check("max_unpacked_bytes", size, "The unpacked size in bytes")


def _records(batch: Any) -> list[dict[str, Any]]:
    columns = [_values(column) for column in batch.columns]
    return [dict(zip(batch.schema.names, row, strict=True)) for row in zip(*columns, strict=True)]


def _values(column: Any) -> list[Any]:
    import pyarrow as pa

    kind = column.type
    # Older writers store text as plain bytes, and not every time stamp fits Python's.
    if pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_temporal(kind):
        try:
            column = column.cast(pa.large_string())
        except pa.ArrowException:
            return [value and value.hex() for value in column.to_pylist()]
    values: list[Any] = column.to_pylist(maps_as_pydicts="lossy")
    return values
