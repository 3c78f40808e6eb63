"""Zips and folders: which of their files to read, and how."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath

from lda_engine.errors import UnreadableFileError
from lda_engine.readers.columns import listing
from lda_engine.readers.formats import (
    EXTENSIONS,
    MEDIA_EXTENSIONS,
    SUPPORTED,
    UNSUPPORTED_EXTENSIONS,
    extension,
)
from lda_engine.readers.options import AmbiguousFileError, FileFormat
from lda_engine.readers.source import Source, opener

_SYSTEM_FILE = re.compile(r"\.[^.].*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini", re.IGNORECASE)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800

Member = tuple[Source, FileFormat]


def folder_members(folder: Path, parent: Source) -> list[Member]:
    return _select(
        [
            replace(parent, name=path.relative_to(folder).as_posix(), open_bytes=opener(path))
            for path in folder.rglob("*")
            if path.is_file()
        ],
        parent,
    )


def zip_members(archive: zipfile.ZipFile, parent: Source) -> list[Member]:
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    # zipfile never gives more of an entry than its stated size.
    size = sum(entry.file_size for entry in entries)
    parent.limits.check("max_unpacked_bytes", size, "The unpacked size in bytes")
    if any(entry.flag_bits & _ENCRYPTED for entry in entries):
        raise UnreadableFileError("The zip has a password. Pack the files again without one.")
    members = _select(
        [
            replace(parent, name=_entry_name(entry), open_bytes=partial(archive.open, entry))
            for entry in entries
        ],
        parent,
    )
    for member, _ in members:
        if member.head(2) == b"\x1f\x8b":
            raise UnreadableFileError(f"{member.name!r} is an archive inside the zip. Unpack it first.")
    if len(members) == 1 and members[0][1] == "document" and not parent.options.file_format:
        _refuse_several_lines(members[0][0])
    return members


def _entry_name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename.replace("\\", "/")
    if not entry.flag_bits & _UTF8_NAME:
        # macOS and Linux write UTF-8 names without saying so.
        with suppress(UnicodeError):
            return name.encode("cp437").decode()
    return name


def _refuse_several_lines(member: Source) -> None:
    lines: Iterator[str] = filter(str.strip, member.preview.split("\n"))
    if len(list(islice(lines, 2))) == 2:
        raise AmbiguousFileError(
            "The zip holds one text file of several lines. Set `file_format` to 'text' "
            "if each line is a document, or to 'document' if the file is one."
        )


def _select(files: Sequence[Source], parent: Source) -> list[Member]:
    kinds: dict[str, list[Source]] = {}
    for file in sorted(files, key=lambda file: _natural_order(file.name)):
        suffix = extension(file.name)
        if suffix not in MEDIA_EXTENSIONS and not any(
            map(_SYSTEM_FILE.fullmatch, PurePosixPath(file.name).parts)
        ):
            unsupported = suffix in UNSUPPORTED_EXTENSIONS or suffix == ".zip"
            kinds.setdefault("unsupported" if unsupported else EXTENSIONS.get(suffix, "document"), []).append(
                file
            )

    if wanted := parent.options.file_format:
        return [(file, wanted) for file in kinds.get(wanted) or kinds.get("document", [])]
    if "unsupported" in kinds:
        raise UnreadableFileError(
            f"These files cannot be read: {listing([file.name for file in kinds['unsupported']])}. "
            f"Save them as {SUPPORTED}, or pass over them by setting `file_format` "
            "(to 'document' for text files)."
        )
    if len(kinds) > 1:
        raise AmbiguousFileError(
            f"There are files of several formats. Set `file_format` to one of: {listing(list(kinds))} "
            "('document' takes each text file as one document)."
        )
    return [
        (file, EXTENSIONS.get(extension(file.name), "document")) for group in kinds.values() for file in group
    ]


def _natural_order(name: str) -> list[str]:
    """Sorts 2.txt before 10.txt, as file managers do."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
