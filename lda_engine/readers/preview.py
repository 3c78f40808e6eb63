"""A table's first rows, for someone who has yet to choose among its columns."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from pydantic import BaseModel, Field

from lda_engine.documents import well_formed
from lda_engine.readers.choosing import choose_columns
from lda_engine.readers.columns import cell_text
from lda_engine.readers.options import AmbiguousFileError, FileFormat
from lda_engine.readers.records import field_of
from lda_engine.readers.source import Source, mended
from lda_engine.readers.table import Columns, Table

_ROWS, _LONGEST_CELL = 5, 200


class FilePreview(BaseModel):
    """How a file starts. Of several files, the first one."""

    columns: list[str] = Field(description="As the options name them. Empty if the file has none.")
    rows: list[list[str]] = Field(
        description=f"The first {_ROWS}, with the first {_LONGEST_CELL} characters of each cell."
    )
    text_columns: list[str] = Field(description="Those that would give the text. Empty if it is not clear.")
    id_column: str | None = Field(description="The one that would give the ids.")


def preview_table(table: Table, source: Source, _: FileFormat | None) -> Iterator[FilePreview]:
    titles = table.titles()
    try:
        chosen = choose_columns(table, source.options)
    except AmbiguousFileError:
        chosen = Columns([])

    def cells(row: Any) -> list[str]:
        if table.has_records:
            row = [field_of(row, name) for name in table.names] if titles and isinstance(row, dict) else [row]
        return [
            well_formed(mended(cell_text(cell)).strip()[:_LONGEST_CELL]) for cell in row[: len(titles) or 1]
        ]

    first = islice(table.rows(chosen._replace(kept=range(len(titles)))), _ROWS)
    if rows := [cells(row) for _, row in first]:
        yield FilePreview(
            columns=titles,
            rows=rows,
            text_columns=[titles[at] for at in chosen.texts if titles],
            id_column=None if chosen.id is None else titles[chosen.id],
        )
