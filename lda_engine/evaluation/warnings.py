"""Topics that deserve a look in a model that is usable all the same."""

import numpy as np

from lda_engine.errors import Notice
from lda_engine.model.identity import leading_words
from lda_engine.model.parameters import Parameters
from lda_engine.retraining.similarity import similarities

TOPIC_WARNINGS = ("dead_topics", "duplicate_topics")
DEAD_SHARE = 0.02
"""A topic is dead under this fraction of an even share of the tokens."""
DUPLICATE_SIMILARITY = 0.75
_MOST_NAMED = 20


def topic_warnings(parameters: Parameters) -> list[Notice]:
    dead = (parameters.shares * len(parameters.shares) < DEAD_SHARE) | (parameters.topic_tokens < 0.5)
    words = leading_words(parameters)
    twins = np.triu(similarities(words, words) >= DUPLICATE_SIMILARITY, 1) & np.outer(~dead, ~dead)
    findings = (
        ("almost no tokens", [str(topic) for topic in np.flatnonzero(dead)]),
        ("nearly the same words", [f"{first} and {second}" for first, second in np.argwhere(twins)]),
    )
    return [
        Notice(code, f"These topics have {fault}: {listed(names)}. Try a smaller `n_topics`.")
        for code, (fault, names) in zip(TOPIC_WARNINGS, findings, strict=True)
        if names
    ]


def listed(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" ({rest:,} more)" if rest > 0 else "")
