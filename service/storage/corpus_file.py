"""The stored form of a corpus: gzipped JSON Lines, a header and then one document a line."""

import gzip
import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lda_engine import Document, DocumentLike, InvalidDocumentError, Limits, as_documents
from service.errors import CorruptDataError
from service.storage.blobs import Blob, Blobs

# Version 2 adds `fields` and `category`, which is a name or a list of names.
_HEADERS = [{"format": "lda-service corpus", "version": version} for version in (1, 2)]


class Written(NamedTuple):
    n_documents: int
    fingerprint: str
    """Of the documents alone, whatever the compressor made of them."""


def write_corpus(path: Path, documents: Iterable[DocumentLike], limits: Limits) -> Written:
    """Validate and write `documents`, holding one at a time."""
    digest = hashlib.sha256()
    count = 0
    with gzip.open(path, "wt", encoding="ascii", compresslevel=1) as file:
        file.write(json.dumps(_HEADERS[-1]) + "\n")
        for document in as_documents(documents, limits):
            line = json.dumps(_as_json(document)) + "\n"
            file.write(line)
            digest.update(line.encode())
            count += 1
    if count == 0:
        raise InvalidDocumentError("There are no documents. Give at least one.", "empty_corpus")
    return Written(count, digest.hexdigest())


def write_no_corpus(path: Path) -> None:
    """For a job that works from the live version."""
    path.write_bytes(gzip.compress(json.dumps(_HEADERS[-1]).encode() + b"\n"))


def fetch_corpus(blobs: Blobs, blob: Blob, folder: Path) -> Path:
    """Copied into `folder` first, so that the checksum is known to be right before a document is used."""
    path = folder / "documents"
    with path.open("wb") as file:
        file.writelines(blobs.chunks(blob, what="The corpus", code="corrupt_corpus"))
    return path


def read_corpus(path: Path) -> Iterator[Document]:
    with gzip.open(path, "rt", encoding="ascii") as file:
        if json.loads(next(file)) not in _HEADERS:
            raise CorruptDataError(
                "The stored corpus is in a format that this release does not know. "
                "Upgrade the workers, or upload the corpus again.",
                "unknown_corpus_format",
            )
        for line in file:
            yield Document(**json.loads(line))


def _as_json(document: Document) -> dict[str, Any]:
    fields: dict[str, Any] = {} if document.id is None else {"id": document.id}
    if document.tokens is not None:
        fields["tokens"] = list(document.tokens)
    elif document.counts is not None:
        fields["counts"] = {word: int(count) for word, count in document.counts.items()}
    else:
        fields["text"] = document.text
    if document.category is not None:
        fields["category"] = document.category
    if document.fields:
        fields["fields"] = document.fields
    return fields
