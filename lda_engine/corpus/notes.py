"""What training needs of each document beside its words, noted as the documents go by."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.documents import Document


class Notes:
    def __init__(self, *, fingerprints: bool) -> None:
        self._takes_fingerprints, self._fingerprints = fingerprints, bytearray()
        self._categories, self._category_ends = array("i"), array("q", [0])
        self.category_numbers: dict[str, int] = {}

    def take(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Passes the documents on."""
        numbers = self.category_numbers
        for document in documents:
            if self._takes_fingerprints:
                content = document.text or repr(sorted((document.counts or Counter(document.tokens)).items()))
                self._fingerprints += blake2b(content.encode(), digest_size=8).digest()
            for name in document.categories:
                self._categories.append(numbers.setdefault(name, len(numbers)))
            self._category_ends.append(len(self._categories))
            yield document

    @property
    def fingerprints(self) -> NDArray[np.uint64]:
        """A hash of each document's content, the same in any corpus."""
        return np.frombuffer(self._fingerprints, "<u8")

    @property
    def categories(self) -> Counts:
        """A row for each document, with the numbers of its categories."""
        numbers = np.array(self._categories, np.int32)
        return Counts(np.array(self._category_ends, np.int64), numbers, np.ones(len(numbers), np.float32))
