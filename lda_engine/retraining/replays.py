"""Texts that are made up from a model's topics, and stand in for the documents that it no longer has."""

import numpy as np

from lda_engine.fitting.routing import settings
from lda_engine.model.model import Model

_TOKENS = (3, 100)


def replays(model: Model, seed: int) -> list[tuple[str, int]]:
    """Each with its topic's id."""
    parameters, corpus, rng = model.parameters, model.info.corpus, np.random.default_rng(seed)
    length = int(np.clip(corpus.n_tokens / max(corpus.n_documents, 1) if corpus else 10, *_TOKENS))
    made_up = []
    for topic, counts in enumerate(parameters.word_counts(1.0).astype(np.float64)):
        if total := counts.sum():
            drawn = rng.choice(len(counts), (settings.REPLAYS, length), p=counts / total)
            # Commas, because the order of these words means nothing.
            made_up += [(", ".join(map(parameters.word, words)), topic) for words in drawn]
    return made_up
