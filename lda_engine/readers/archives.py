"""Which files of a zip or a folder hold documents, and in what format."""

import re
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from lda_engine.errors import UnreadableFileError
from lda_engine.readers.columns import listing, refusal
from lda_engine.readers.formats import (
    EXTENSIONS,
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
_ABOUT = re.compile(
    r"read_?me|licen[cs]e|copying|citation|(md5|sha\d+|check)sums?"
    r"|index|manifest|metadata|sitemap|toc|archive_browser|(org_)?users|channels|groups|dms|mpims",
    re.IGNORECASE,
)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_DEFLATE64 = 9


class Member(NamedTuple):
    source: Source
    file_format: FileFormat


def folder_members(folder: Path, parent: Source) -> list[Member]:
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return _select(((name, opener(path)) for name, path in paths.items()), parent)


def zip_members(archive: zipfile.ZipFile, parent: Source) -> list[Member]:
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    # zipfile never gives more of an entry than its stated size.
    parent.check_unpacked(sum(entry.file_size for entry in entries))
    if any(entry.flag_bits & _ENCRYPTED for entry in entries):
        raise UnreadableFileError("The zip has a password. Pack the files again without one.")
    if any(entry.compress_type == _DEFLATE64 for entry in entries):
        raise UnreadableFileError(
            "The zip is compressed with Deflate64, which cannot be read. Pack the files again with plain "
            "Deflate (Windows chooses Deflate64 for large files, and 7-Zip does not), or unpack them."
        )
    members = _select(((_entry_name(entry), partial(archive.open, entry)) for entry in entries), parent)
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
        if (not found or _is_unsupported(file)) and (cause := refusal_of(copy)):
            refused[file.name] = cause
        members.append(Member(file, found or "document"))
    if refused:
        raise UnreadableFileError(
            f"These files cannot be read: {listing(list(refused))}. Leave them out, or set `file_format` "
            f"to the one format to read. Of the first: {next(iter(refused.values()))}"
        )
    formats = list(dict.fromkeys(member.file_format for member in members))
    if len(formats) > 1 and not all(FORMATS[name].is_one_document for name in formats):
        cause = "There are files of several formats, where 'document' is a text file that is one document"
        raise refusal(cause, "file_format", formats)
    return members


def _is_unsupported(file: Source) -> bool:
    return extension(file.name) in UNSUPPORTED_EXTENSIONS


def _without_indexes(files: list[Source]) -> list[Source]:
    """Less the files at the top that describe or list the others. A name alone could be an article's."""
    paths = {file.name: PurePosixPath(file.name) for file in files}
    top = min((len(path.parts) for path in paths.values()), default=0)
    highest = [path for path in paths.values() if len(path.parts) == top]
    suspects = {path for path in highest if _ABOUT.fullmatch(path.stem)}
    others = [path for path in paths.values() if path not in suspects]
    if not others or len({path.parent for path in highest}) != 1:
        return files
    tables = {path.suffix for path in others if _holds_many(path)}

    def is_index(file: Source, path: PurePosixPath) -> bool:
        if _holds_many(path):
            is_apart = path.suffix not in tables or len(highest) < len(paths)
        else:
            is_apart = bool(tables) or len(suspects) == len(highest)
        is_conventional = path.stem.isupper() or path.stem.lower().startswith("read")
        return is_apart or is_conventional or all(each.name in replace(file).start for each in others[:3])

    return [file for file in files if not (paths[file.name] in suspects and is_index(file, paths[file.name]))]


def _holds_many(path: PurePosixPath) -> bool:
    file_format = EXTENSIONS.get(extension(path.name))
    return not FORMATS[file_format].is_one_document if file_format else path.suffix == ".xml"


def _natural_order(name: str) -> list[str]:
    """Sorts 2.txt before 10.txt, as file managers do."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
