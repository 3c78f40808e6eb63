"""Texts that are made up from a model's topics, and stand in for the documents that it no longer has."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from lda_engine.documents import Document
from lda_engine.fitting.routing import settings
from lda_engine.model.model import Model
from lda_engine.model.parameters import Parameters

_TOKENS = (3, 100)


def replays(model: Model, recent: Sequence[Document], seed: int) -> list[tuple[str, int]]:
    """Each with its topic's id.

    Topics have no stop words and no word order. The `recent` documents, which are about to be learned, lend
    theirs, or "how do I" would come to speak for whatever category those have.
    """
    parameters, corpus, rng = model.parameters, model.info.corpus, np.random.default_rng(seed)
    length = int(np.clip(corpus.n_tokens / max(corpus.n_documents, 1) if corpus else 10, *_TOKENS))
    n_each = int(np.clip(settings.REPLAYS / model.n_topics, *settings.REPLAYS_A_TOPIC))
    frames = [each.text.split()[: _TOKENS[1]] for each in recent[: settings.REPLAYS] if each.text] or [[]]
    usual, made_up = _how_usual(parameters, Counter(word for frame in frames for word in frame)), []
    for topic, counts in enumerate(parameters.word_counts(1.0).astype(np.float64)):
        if total := counts.sum():
            for drawn in rng.choice(len(counts), (n_each, length), p=counts / total):
                frame = frames[rng.integers(len(frames))]
                lots = zip(frame, rng.random(len(frame)), strict=True)
                lent = " ".join(word if lot < usual[word] else "," for word, lot in lots)
                # Commas, because the order of these words means nothing.
                made_up.append((", ".join([lent, *map(parameters.word, drawn)]), topic))
    return made_up


def _how_usual(parameters: Parameters, uses: Counter[str]) -> dict[str, float]:
    """How often each word came up in training, as a share of how often it does now. A stop word has 1."""
    counts, n_tokens, _, _ = parameters.encoder.encode([Document(text=word) for word in uses])
    terms, times = counts.to_sparse(len(parameters.vocabulary)), np.array([*uses.values()])
    before = parameters.term_frequency / parameters.term_frequency.sum()
    now = (times @ terms + 1e-9) / max(times @ n_tokens, 1)
    shares = terms @ np.minimum(before / now, 1) / np.maximum(n_tokens, 1) + (n_tokens == 0)
    return dict(zip(uses, shares.tolist(), strict=True))
