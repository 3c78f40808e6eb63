"""Which files of a zip or a folder hold documents, and in what format."""

import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from lda_engine.errors import UnreadableFileError
from lda_engine.readers.columns import listing
from lda_engine.readers.formats import (
    FORMATS,
    GZIP_SIGNATURE,
    MEDIA_EXTENSIONS,
    UNSUPPORTED_EXTENSIONS,
    extension,
    known_format,
    refusal_of,
)
from lda_engine.readers.options import AmbiguousFileError, FileFormat
from lda_engine.readers.source import Source

_SYSTEM_FILE = re.compile(
    r"\.[^.].*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini|_SUCCESS|_(common_)?metadata|_(started|committed)_\w+",
    re.IGNORECASE,
)
_ABOUT = re.compile(r"read_?me|licen[cs]e|copying|citation|(md5|sha\d+|check)sums?", re.IGNORECASE)
_INDEX = re.compile(
    r"index|manifest|metadata|sitemap|toc|archive_browser|(org_)?users|channels|groups|dms|mpims",
    re.IGNORECASE,
)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_DEFLATE64 = 9


class Member(NamedTuple):
    source: Source
    file_format: FileFormat


def folder_members(folder: Path, parent: Source) -> list[Member]:
    paths = filter(Path.is_file, folder.rglob("*"))
    return _select(((path.relative_to(folder).as_posix(), opener(path)) for path in paths), parent)


def zip_members(archive: zipfile.ZipFile, parent: Source) -> list[Member]:
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    # zipfile never gives more of an entry than its stated size.
    parent.check_unpacked(sum(entry.file_size for entry in entries))
    if any(entry.flag_bits & _ENCRYPTED for entry in entries):
        raise UnreadableFileError("The zip has a password. Pack the files again without one.")
    files = [(_entry_name(entry), partial(_open_entry, archive, entry)) for entry in entries]
    members = _select(files, parent)
    for member, _ in members:
        if member.head(2) == GZIP_SIGNATURE:
            raise UnreadableFileError(f"{member.name!r} is an archive inside the zip. Unpack it first.")
    is_lone_text = len(members) == 1 and members[0].file_format == "document"
    if is_lone_text and not parent.options.file_format and "\n" in members[0].source.preview.strip():
        raise AmbiguousFileError(
            "The zip holds one text file of several lines. Set `file_format` to 'text' "
            "if each line is a document, or to 'document' if the file is one."
        )
    return members


def opener(path: Path) -> Callable[[], IO[bytes]]:
    return lambda: path.open("rb")


def _open_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    if entry.compress_type not in _METHODS:
        method = "Deflate64" if entry.compress_type == _DEFLATE64 else f"method {entry.compress_type}"
        raise UnreadableFileError(
            f"The zip is compressed with {method}, which cannot be read. Pack the files again with plain "
            "Deflate (Windows chooses Deflate64 for large files, and 7-Zip does not), or unpack them."
        )
    return archive.open(entry)


def _entry_name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename.replace("\\", "/")
    if not entry.flag_bits & _UTF8_NAME:
        # macOS and Linux write UTF-8 names without saying so.
        with suppress(UnicodeError):
            return name.encode("cp437").decode()
    return name


def _select(openers: Iterable[tuple[str, Callable[[], IO[bytes]]]], parent: Source) -> list[Member]:
    files = [
        replace(parent, name=name, open_bytes=open_bytes)
        for name, open_bytes in sorted(openers, key=lambda file: _natural_order(file[0]))
        if not any(map(_SYSTEM_FILE.fullmatch, PurePosixPath(name).parts))
    ]
    candidates = [file for file in files if extension(file.name) not in MEDIA_EXTENSIONS]
    wanted = parent.options.file_format
    members = _of_format(candidates, wanted) if wanted else _recognised(_without_indexes(candidates))
    chosen = {member.source.name for member in members}
    parent.report.note_passed("files", [file.name for file in files if file.name not in chosen])
    return members


def _of_format(files: list[Source], wanted: FileFormat) -> list[Member]:
    """The files of that format or, if there are none, the text files, which are then taken to be of it."""
    formats = {file.name: known_format(replace(file)) for file in files if not _is_unsupported(file)}
    is_plain = wanted in ("text", "document")
    chosen = {name for name, found in formats.items() if found == wanted and not is_plain} or {
        name for name, found in formats.items() if not found or FORMATS[found].start
    }
    return [Member(file, wanted) for file in files if file.name in chosen]


def _recognised(files: list[Source]) -> list[Member]:
    members, refused = [], {}
    for file in files:
        copy = replace(file)  # so that the start that it caches is not kept for every file
        found = known_format(copy)
        if (not found or _is_unsupported(file)) and (refusal := refusal_of(copy)):
            refused[file.name] = refusal
        members.append(Member(file, found or "document"))
    if refused:
        raise UnreadableFileError(
            f"These files cannot be read: {listing(list(refused))}. Leave them out, or set `file_format` "
            f"to the one format to read. Of the first: {next(iter(refused.values()))}"
        )
    formats = list(dict.fromkeys(member.file_format for member in members))
    if len(formats) > 1 and not all(FORMATS[name].is_one_document for name in formats):
        raise AmbiguousFileError(
            f"There are files of several formats. Set `file_format` to one of: {listing(formats)} "
            "('document' takes each text file as one document).",
            choices={"file_format": list(formats)},
        )
    return members


def _is_unsupported(file: Source) -> bool:
    return extension(file.name) in UNSUPPORTED_EXTENSIONS


def _without_indexes(files: list[Source]) -> list[Source]:
    """Less the files at the top that describe or list the others."""
    paths = [PurePosixPath(file.name) for file in files]
    top = min((len(path.parts) for path in paths), default=0)
    highest = [path for path in paths if len(path.parts) == top]
    if len({path.parent for path in highest}) != 1:
        return files

    suffixes = Counter(path.suffix for path in paths)

    def is_index(file: Source, path: PurePosixPath) -> bool:
        if len(path.parts) > top or not _INDEX.fullmatch(path.stem):
            return len(path.parts) == top and bool(_ABOUT.fullmatch(path.stem))
        # Among files of its own kind, index.md is as likely a document, unless it names the first of them.
        start, others = replace(file).start, [each.name for each in paths[:4] if each != path]
        return (
            suffixes[path.suffix] == 1 or len(highest) < len(paths) or all(name in start for name in others)
        )

    return [file for file, path in zip(files, paths, strict=True) if not is_index(file, path)] or files


def _natural_order(name: str) -> list[str]:
    """Sorts 2.txt before 10.txt, as file managers do."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
