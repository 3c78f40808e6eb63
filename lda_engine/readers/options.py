"""What a caller can say about a file, each option settling one kind of ambiguity."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, field_validator

from lda_engine.errors import UnreadableFileError

FileFormat = Literal[
    "text", "document", "csv", "tsv", "json", "jsonl", "xlsx", "parquet",
    "xls", "ods", "docx", "pdf", "html", "eml", "mbox", "whatsapp", "ris", "medline", "wos",
]  # fmt: skip


class AmbiguousFileError(UnreadableFileError):
    """The file can be read in more than one way. The detail names the option that chooses."""

    code = "ambiguous_file"


def is_text_encoding(name: str) -> bool:
    try:
        return isinstance(b"text".decode(name, "replace"), str)
    except (LookupError, ValueError):
        return False


# An HTML form sends the fields that were left empty.
_BLANK_IS_OMITTED = BeforeValidator(lambda value: None if value == "" else value)
_Optional = Annotated[str | None, _BLANK_IS_OMITTED]


class ReadOptions(BaseModel):
    """How to read a file. An ordinary file needs none of these."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    text_column: _Optional = None
    """The column that holds the text: its name, its number from 1, or a path such as `post.text`."""
    text_columns: list[str] = []
    """Several columns of text, such as `subject,body`, to be joined in this order."""
    id_column: _Optional = None
    """The column or JSON field that holds the ids. Without one, documents are numbered."""
    category_column: _Optional = None
    """The column that holds each document's category. A blank cell means none."""
    category_separator: str | None = None
    """What stands between several categories in one cell, such as `;`. Empty says that a cell is one."""
    no_category: list[str] | None = None
    """The values of the category column that mean none, such as `NA,-1`. Empty says that all are real."""
    keep_columns: list[str] = []
    """Columns to keep as each document's `fields`, such as `date,product`; `*` keeps all the others."""
    encoding: _Optional = None
    """The text encoding, such as `cp850`, if the detected one is wrong."""
    file_format: Annotated[FileFormat | None, _BLANK_IS_OMITTED] = None
    """The format, where the file's name does not tell. `text` is a document a line, and `document` a
    document a file. In a zip or a folder, only files of this format are read."""
    delimiter: _Optional = None
    """The one character between a table's cells, or the word `tab`."""
    quoted: bool | None = None
    """False if quotation marks in a CSV or TSV file are ordinary characters."""
    header_row: int | None = Field(default=None, ge=0, le=1000)
    """The row of column names, from 1; 0 if there is none."""
    sheet: _Optional = None
    """The worksheet, or the path of a JSON list, that holds the documents."""
    keep_blank_rows: bool = False
    """Give an empty document for each row that is passed over, so that scores line up with the file."""

    @property
    def text_names(self) -> list[str]:
        """Whatever the caller may have meant as the name of a column of text."""
        parts = [part.strip() for names in self.text_columns for part in names.split(",")]
        return [self.text_column] if self.text_column else [*parts, *self.text_columns]

    @property
    def column_names(self) -> list[str]:
        """Whatever the caller may have meant as the name of any column."""
        kept = [part.strip() for names in self.keep_columns for part in (names, *names.split(","))]
        return list(filter(None, [*self.text_names, self.id_column, self.category_column, *kept]))

    @field_validator("text_columns")
    @classmethod
    def _is_alone(cls, names: list[str], info: ValidationInfo) -> list[str]:
        if names and info.data.get("text_column"):
            raise ValueError("give `text_column` or `text_columns`, not both")
        return names

    @field_validator("text_columns", "keep_columns", "no_category", mode="before")
    @classmethod
    def _as_list(cls, value: object, info: ValidationInfo) -> object:
        # Commas are left for when the columns are known, as a name may hold one.
        names = [value] if isinstance(value, str) else value
        if names is None and info.field_name != "no_category":
            return []
        return [name for name in names if name != ""] if isinstance(names, list | tuple) else names

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str | None) -> str | None:
        if encoding is not None and not is_text_encoding(encoding):
            raise ValueError("unknown encoding; use a name such as utf-8, cp1252 or shift_jis")
        return encoding

    @field_validator("delimiter")
    @classmethod
    def _is_one_character(cls, delimiter: str | None) -> str | None:
        if delimiter in ("tab", "\\t"):
            return "\t"
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '\r\n"\\'):
            raise ValueError("must be one character other than a quote, backslash or line break, or 'tab'")
        return delimiter
