"""What a read did, so that nothing in a file goes missing without a word."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import with_config

from lda_engine.documents import well_formed
from lda_engine.readers.options import FileFormat

# The report also travels in an HTTP header, of which proxies allow only a few kilobytes.
_MOST_NAMED = 3
_LONGEST_NAME_BYTES = 48

PassedKind = Literal[
    "title_rows", "description_rows", "blank_rows", "repeated_headers", "total_rows",
    "sheets", "files", "attachments", "pages_without_text", "embedded_pages", "notices",
]  # fmt: skip


@with_config(use_attribute_docstrings=True)
@dataclass
class PassedOver:
    """Parts of a file that gave no documents."""

    kind: PassedKind
    """`title_rows` stand above the header, and `description_rows` below it. `sheets` include the other lists
    of a JSON object. `notices` are the lines of a chat that no one wrote."""
    count: int
    """How many there are."""
    first: list[str]
    """The first few: rows by their number as a spreadsheet shows it, and others by name."""

    def __str__(self) -> str:
        rest = self.count - len(self.first)
        more = f" and {rest:,} more" if rest else ""
        return f"Passed over {self.kind.replace('_', ' ')}: {', '.join(self.first)}{more}."


@with_config(use_attribute_docstrings=True)
@dataclass
class ReadReport:
    """How a file was read. Of several files, the format and the columns are the first one's."""

    n_documents: int = 0
    """How many documents were read."""
    file_format: FileFormat | None = None
    """The format that it was read as."""
    sheet: str | None = None
    """The worksheet, or the key of a JSON object, that held the documents."""
    text_columns: list[str] = field(default_factory=list)
    """The columns that gave the text; numbers, in a table with no header."""
    id_column: str | None = None
    """The column that gave the ids, if one did."""
    passed_over: list[PassedOver] = field(default_factory=list)
    """What gave no documents. Long names are cut short, here and above."""
    other_formats: list[FileFormat] = field(default_factory=list)
    """Those of the later files, where they differ."""
    encoding: str | None = None
    """That of a text file. Of several, the first that is not UTF-8."""

    def note_encoding(self, encoding: str) -> None:
        if self.encoding is None or self.encoding.startswith("utf-8"):
            self.encoding = _short(encoding)

    def note_sheet(self, sheet: str, others: Sequence[str]) -> None:
        self.sheet = self.sheet or _short(sheet)
        self.note_passed("sheets", others)

    def note_columns(
        self, file_format: FileFormat | None, texts: Iterable[str], id_column: str | None
    ) -> None:
        if self.file_format is None:
            self.file_format, self.id_column = file_format, id_column and _short(id_column)
            self.text_columns = list(map(_short, texts))
        elif file_format and file_format not in (self.file_format, *self.other_formats):
            self.other_formats.append(file_format)

    def note_passed(self, kind: PassedKind, parts: Sequence[str | int], prefix: str = "") -> None:
        if not parts:
            return
        entry = next((entry for entry in self.passed_over if entry.kind == kind), None)
        if entry is None:
            self.passed_over.append(entry := PassedOver(kind, 0, []))
        entry.count += len(parts)
        entry.first += [f"{_short(prefix)}{_short(str(p))}" for p in parts[: _MOST_NAMED - len(entry.first)]]

    def __str__(self) -> str:
        form = ", ".join([self.file_format or "a DataFrame", *self.other_formats])
        facts = [
            f"Read {self.n_documents:,} document{'s' * (self.n_documents != 1)} as {form}",
            self.encoding and not self.encoding.startswith("utf-") and f"encoding {self.encoding}",
            self.sheet and f"sheet {self.sheet!r}",
            self.text_columns and f"text from {', '.join(map(repr, self.text_columns))}",
            f"ids from {self.id_column!r}" if self.id_column else self.text_columns and "no id column",
        ]
        return " ".join([", ".join(str(fact) for fact in facts if fact) + ".", *map(str, self.passed_over)])


def _short(name: str) -> str:
    encoded = well_formed(name.strip()).encode()
    return encoded[:_LONGEST_NAME_BYTES].decode(errors="ignore") + "…" * (len(encoded) > _LONGEST_NAME_BYTES)
