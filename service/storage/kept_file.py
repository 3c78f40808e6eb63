"""Reading a stored file of kept documents, which needs no database."""

from collections.abc import Iterator
from contextlib import contextmanager

import lda_engine
from lda_engine import Document, Model
from service.errors import CorruptDataError
from service.storage.blobs import Blobs


@contextmanager
def open_kept_file(
    blobs: Blobs, key: str, model: Model, reference: str
) -> Iterator["lda_engine.KeptDocuments"]:
    try:
        # By way of the module, so that only a process that asks for them imports Arrow.
        yield lda_engine.KeptDocuments(model, blobs.open(key))
    except (FileNotFoundError, lda_engine.UnreadableFileError) as error:
        raise CorruptDataError(
            f"The documents of {reference} are damaged, or missing from the store. "
            f"Restore {key} from a backup, or erase them.",
            "corrupt_documents",
        ) from error


def read_kept(blobs: Blobs, key: str, model: Model, reference: str) -> Iterator[Document]:
    with open_kept_file(blobs, key, model, reference) as kept:
        yield from kept
