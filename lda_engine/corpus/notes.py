"""What training needs of each document beside its words, noted as the documents go by."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lda_engine.documents import Document
from lda_engine.errors import InvalidOptionsError

_EXCERPT_BYTES = 1000  # more than a sentence encoder reads


class Notes:
    def __init__(self, *, fingerprints: bool, texts_at: Path | None) -> None:
        """Fingerprints are taken, and the texts written to a file, only if asked for."""
        self._takes_fingerprints, self._texts_at = fingerprints, texts_at
        self._fingerprints, self._text_ends = bytearray(), array("q", [0])
        self._categories = array("i")
        self.category_numbers: dict[str, int] = {}

    def take(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Passes the documents on."""
        for document in self._spool(documents, self._texts_at) if self._texts_at else documents:
            if self._takes_fingerprints:
                content = document.text or repr(sorted((document.counts or Counter(document.tokens)).items()))
                self._fingerprints += blake2b(content.encode(), digest_size=8).digest()
            numbers, name = self.category_numbers, next(iter(document.categories), None)
            self._categories.append(-1 if name is None else numbers.setdefault(name, len(numbers)))
            yield document

    @property
    def fingerprints(self) -> NDArray[np.uint64]:
        """A hash of each document's content, the same in any corpus."""
        return np.frombuffer(self._fingerprints, "<u8")

    @property
    def categories(self) -> NDArray[np.int32]:
        """Each document's category by its number, or -1."""
        return np.frombuffer(self._categories, np.int32)

    def excerpts(self, documents: NDArray[np.intp], places: NDArray[np.floating]) -> Iterator[str]:
        """A stretch of each of these documents, from a place between 0 (its start) and 1."""
        assert self._texts_at is not None
        with self._texts_at.open("rb") as file:
            for document, place in zip(documents.tolist(), places.tolist(), strict=True):
                start, end = self._text_ends[document : document + 2]
                start = file.seek(start + int(place * (end - start)))
                yield file.read(min(end - start, _EXCERPT_BYTES)).decode(errors="ignore")

    def _spool(self, documents: Iterable[Document], path: Path) -> Iterator[Document]:
        with path.open("wb") as file:
            for number, document in enumerate(documents):
                if document.text is None:
                    raise InvalidOptionsError(
                        f'`"guide": "embeddings"` reads text, and documents[{number}] is tokens or counts. '
                        "Send text, or leave `guide` out."
                    )
                self._text_ends.append(self._text_ends[-1] + file.write(document.text.encode()))
                yield document
