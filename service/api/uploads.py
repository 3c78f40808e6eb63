"""A multipart body on disk, and the one file in it."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError
from python_multipart import create_form_parser
from python_multipart.exceptions import FormParserError

from lda_engine import Document, FilePreview, ReadOptions, ReadReport, preview_file, read_documents
from service.api.allowance import Reading
from service.api.helpers import Errand
from service.api.problems import invalid
from service.errors import InvalidRequestError
from service.settings import Settings

_CHUNK_BYTES = 2**20  # bounds the memory that an upload takes
_CURE = "Send one file as the part `file`. With curl: -F file=@documents.csv"


class UploadedFile(NamedTuple):
    path: Path
    filename: str
    fields: dict[str, Any]

    def options(self, query: ReadOptions) -> ReadOptions:
        """The options for reading may come in the query or as fields of the form."""
        given = query.model_dump(include=set(ReadOptions.model_fields), exclude_none=True)
        try:
            return ReadOptions.model_validate(given | self.fields)
        except ValidationError as error:
            raise invalid(error.errors()) from None

    def documents(self, query: ReadOptions, settings: Settings, report: ReadReport) -> Iterator[Document]:
        options, limits = self.options(query), settings.limits
        documents = read_documents(self.path, options, filename=self.filename, limits=limits, report=report)
        return Reading(self.path, settings).of(documents)

    def preview(self, query: ReadOptions, settings: Settings) -> FilePreview:
        with Reading(self.path, settings).timed():
            return preview_file(
                self.path, self.options(query), filename=self.filename, limits=settings.limits
            )


class Upload(NamedTuple):
    body: Path
    content_type: str

    def unpack(self, *, field_names: tuple[str, ...] = tuple(ReadOptions.model_fields)) -> UploadedFile:
        files: list[tuple[Path, str]] = []
        fields: dict[str, Any] = {}

        def on_field(field: Any) -> None:
            name = _text(field.field_name)
            if name not in field_names:
                raise _malformed(
                    f"The form's field {name[:60]!r} belongs in the query, or is not sent as a file."
                )
            value = _text(field.value)
            fields[name] = (
                [*fields.get(name, ()), value] if name.endswith(("_columns", "no_category")) else value
            )

        def on_file(file: Any) -> None:
            opened.callback(file.close)
            if files or file.field_name != b"file":
                raise _malformed("The form has a second file, or one under another name.")
            if file.in_memory:
                file.flush_to_disk()
            files.append((Path(file.file_object.name), _text(file.file_name)))

        config: Any = {"UPLOAD_DIR": str(self.body.parent), "UPLOAD_DELETE_TMP": False}
        with ExitStack() as opened, self.body.open("rb") as stream:
            try:
                headers = {"Content-Type": self.content_type.encode("latin-1")}
                parser = create_form_parser(headers, on_field, on_file, config=config)
                while chunk := stream.read(_CHUNK_BYTES):
                    parser.write(chunk)
                parser.finalize()
            except FormParserError:
                raise _malformed("The body is not a valid multipart form.") from None
        if not files:
            raise _malformed("The form has no file, or is cut short.")
        self.body.unlink()
        return UploadedFile(*files[0], fields)


async def receive_upload(errand: Errand) -> Upload:
    return Upload(await errand.spool(errand.request.stream()), errand.request.headers["content-type"])


def _text(value: bytes | None) -> str:
    return (value or b"").decode(errors="replace").replace("\0", "\ufffd")


def _malformed(cause: str) -> InvalidRequestError:
    return InvalidRequestError(f"{cause} {_CURE}", "invalid_upload")
