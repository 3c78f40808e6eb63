"""DataFrames and Series, in and out. narwhals speaks to pandas and polars alike, and loads on first use."""

from collections.abc import Iterable, Iterator, Mapping
from io import BytesIO
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from lda_engine.documents import Document, as_documents
from lda_engine.errors import InvalidDocumentError, InvalidOptionsError, UnreadableFileError
from lda_engine.limits import Limits
from lda_engine.readers.options import ReadOptions
from lda_engine.readers.picking import pick_documents
from lda_engine.readers.records import record_table
from lda_engine.readers.report import ReadReport
from lda_engine.readers.source import Source
from lda_engine.readers.table import SAMPLE_ROWS

_ROWS_AT_ONCE = 2**13


class Origin(NamedTuple):
    """What a frame of results takes from the frame of documents."""

    library: Any
    row_labels: Any


class FrameDocuments(Iterator[Document]):
    def __init__(self, documents: Iterator[Document], origin: Origin) -> None:
        self._documents, self.origin = documents, origin

    def __next__(self) -> Document:
        return next(self._documents)


def unframed(
    values: Any, limits: Limits, options: ReadOptions | None = None, report: ReadReport | None = None
) -> Iterable[Any]:
    """The documents of a DataFrame or a Series. Anything else is returned as it is."""
    if isinstance(values, list | tuple | Iterator):
        return values
    import narwhals as nw
    from narwhals.exceptions import DuplicateError

    try:
        frame = nw.from_native(values, pass_through=True, allow_series=True)
    except DuplicateError:
        raise InvalidDocumentError(
            "Two columns of the DataFrame have one name. Rename or drop one."
        ) from None
    if isinstance(frame, nw.LazyFrame):
        raise InvalidDocumentError(f"A {type(values).__name__} has no rows yet. Collect it into a DataFrame.")
    if isinstance(frame, nw.Series):
        cells = (cell for part in _slices(frame) for cell in _cells(part))
        documents = as_documents(("" if cell is None else cell for cell in cells), limits)
    elif isinstance(frame, nw.DataFrame):
        documents = _documents(
            frame, Source("", BytesIO, options or ReadOptions(), limits, report or ReadReport())
        )
    else:
        return values  # type: ignore[no-any-return]
    return FrameDocuments(documents, Origin(frame.implementation, nw.maybe_get_index(frame)))


def new_frame(columns: Mapping[str, Any], library: Any, row_labels: Any = None) -> Any:
    import narwhals as nw

    try:
        frame = nw.from_dict(columns, backend=library).to_native()
    except ModuleNotFoundError as error:
        raise InvalidOptionsError(
            f"{error.name} is not installed. Install it, or name another `library`."
        ) from None
    return frame.set_axis(row_labels) if row_labels is not None and hasattr(frame, "set_axis") else frame


def _documents(frame: Any, source: Source) -> Iterator[Document]:
    import narwhals as nw

    # An index with a name was a column once, and would be one in a file.
    index = nw.maybe_get_index(frame)
    if levels := [name for name in getattr(index, "names", ()) if name and name not in frame.columns]:
        frame = nw.from_native(frame.to_native().reset_index(levels))

    def records(needed: set[str]) -> Iterator[dict[str, Any]]:
        for part in _slices(frame):
            columns = {
                str(each.name): _cells(each) for each in part.iter_columns() if str(each.name) in needed
            }
            yield from (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))

    sample = list(islice(records(set(map(str, frame.columns))), SAMPLE_ROWS))
    try:
        yield from pick_documents(record_table(sample, records, source.options), source, None)
    except UnreadableFileError as error:
        cure = "A DataFrame takes options through read_documents(frame, ReadOptions(...))."
        raise type(error)(f"{error.detail} {cure}", error.code, error.choices) from None


def _slices(frame: Any) -> Iterator[Any]:
    return (frame[start : start + _ROWS_AT_ONCE] for start in range(0, len(frame), _ROWS_AT_ONCE))


def _cells(series: Any) -> list[Any]:
    """As plain values, with None for each of pandas' ways to say that one is missing."""
    return [
        None if is_null else cell.tolist() if isinstance(cell, np.ndarray | np.number | np.bool_) else cell
        for cell, is_null in zip(series.to_list(), series.is_null().to_list(), strict=True)
    ]
