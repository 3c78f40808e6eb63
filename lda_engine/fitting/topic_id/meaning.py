"""What a sentence encoder adds to the grouping: texts that mean the same lie close, whatever their words."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from lda_engine.embeddings import SentenceEncoder
from lda_engine.fitting.topic_id import settings
from lda_engine.fitting.topic_id.options import Embedded
from lda_engine.kernels.grouping import spread
from lda_engine.kernels.table import Table


def embed(
    encoder: SentenceEncoder,
    rows: NDArray[np.intp],
    texts: Iterable[str],
    n_threads: int | None,
    keep_alive: Callable[[], None],
) -> Embedded:
    """As many of the first `texts` as there is time for. `rows` has each one's row in the corpus."""
    read, room = [], settings.EMBEDDED_CHARACTERS
    for text in texts:
        read.append(text)
        if (room := room - len(text)) < 0:
            break
    vectors = encoder.embed(read, n_threads, keep_alive)
    # What all of a corpus's texts have in common says nothing about their topics.
    vectors -= vectors.mean(axis=0)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    return Embedded(rows[: len(read)], vectors)


def add_meaning(scores: Table, unit: float, embedded: Embedded, memberships: Table, n_groups: int) -> None:
    """Blend in each document's cosine to the groups' centroids, taken without it. `unit` is their spread."""
    rows, vectors = embedded
    own = memberships[rows]
    centroids = vectors.T @ own
    products = vectors @ centroids
    # The added 1 keeps a group with hardly any members from having a direction.
    cosines = (products - own) / np.sqrt((centroids**2).sum(axis=0) - own * (2 * products - own) + 1)
    cosines *= np.float32(settings.MEANING * unit / max(spread(cosines, n_groups), 1e-6))
    blend = scores[rows] + cosines
    scores[rows] = blend * np.float32(unit / max(spread(blend, n_groups), 1e-6))
