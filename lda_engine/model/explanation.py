"""Why a document got its topics: phi, the share of each word that falls to each topic."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from lda_engine.counts import Counts
from lda_engine.evaluation.top_words import top_indices
from lda_engine.model.descriptions import FrozenRecord
from lda_engine.model.parameters import Parameters

_WORDS_AT_ONCE = 2_048  # bounds phi for a book-length document
_NEGLIGIBLE_TOKENS = 0.01  # phi is never zero, so a topic would else list words that it has no part in


class Contribution(FrozenRecord):
    word: str = Field(description="A word of the document.")
    weight: float = Field(description="How many of its occurrences fall to the topic: count times phi.")


class TopicEvidence(FrozenRecord):
    """The words behind one of a document's top topics."""

    topic_id: int = Field(description="The topic's index in gamma.")
    probability: float = Field(description="The topic's share of the document (theta).")
    words: list[Contribution] = Field(description="The words that contribute most, heaviest first.")


class Span(FrozenRecord):
    """A known word in the text as it was sent."""

    start: int = Field(description="Where the word starts, in Unicode code points from 0.")
    end: int = Field(description="One past the word's last code point.")
    topic_id: int = Field(description="The word's likeliest topic in this document.")


class Explanation(FrozenRecord):
    """Why a document got its topics."""

    topics: list[TopicEvidence] = Field(description="The top topics, likeliest first.")
    spans: list[Span] = Field(description="Each known word of a `text` document, in order.")


def explain_document(
    parameters: Parameters,
    text: str | None,
    counts: Counts,
    gamma: NDArray[np.float64],
    top_k: int,
    top_n: int,
) -> Explanation:
    """`counts` holds this one document."""
    from scipy.special import digamma

    words = counts.indices
    if not len(words):
        return Explanation(topics=[], spans=[])
    log_weight = digamma(gamma)
    weight = np.exp(log_weight - log_weight.max()) * parameters.topic_scale
    leading = top_indices(gamma, top_k)

    tokens = np.empty((len(leading), len(words)))
    likeliest = np.empty(len(words), np.intp)
    for start in range(0, len(words), _WORDS_AT_ONCE):
        part = slice(start, start + _WORDS_AT_ONCE)
        phi = parameters.beta[:, words[part]] * weight[:, None]
        tokens[:, part] = phi[leading] / phi.sum(axis=0) * counts.data[part]
        likeliest[part] = phi.argmax(axis=0)

    topics = [
        TopicEvidence(
            topic_id=int(topic),
            probability=gamma[topic] / gamma.sum(),
            words=[
                Contribution(word=parameters.word(words[i]), weight=row[i])
                for i in top_indices(row, top_n)
                if row[i] >= _NEGLIGIBLE_TOKENS or topic == leading[0]
            ],
        )
        for topic, row in zip(leading, tokens, strict=True)
    ]
    topic_of = dict(zip(words.tolist(), likeliest.tolist(), strict=True))
    # An imported vectoriser may know a word that it did not count here, as one that counts only pairs.
    found = parameters.encoder.spans(text) if text else []
    return Explanation(
        topics=[topic for topic in topics if topic.words],
        spans=[
            Span(start=start, end=end, topic_id=topic_of[word])
            for start, end, word in found
            if word in topic_of
        ],
    )
