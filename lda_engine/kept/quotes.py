"""Good quotes: clearly about their topic, short enough to read at a glance, and unlike each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc
import regex
from numpy.typing import NDArray

from lda_engine.documents import Document
from lda_engine.kept.scores import by_group
from lda_engine.model.model import Model

_SHORTEST, _LONGEST = 50, 240  # in bytes, which say about as much in any script
_MOST_GROUPS, _MOST_CANDIDATES, _MOST_CHARACTERS = 4, 400, 1_500  # what is read to find them
_MOST_QUOTES = 24

_SENTENCE_END = regex.compile(r"(?<=[.!?…؟।])\s+|(?<=[。！？])|\n\s*\n")
_NOT_PROSE = regex.compile(r"[^\w\s.,!?'’。，！？]|[\d_]|\S*(?:://|@)\S*")


def typical_order(
    file: Any,
    model: Model,
    topic_ids: Sequence[int],
    rows: NDArray[np.intp],
    probability: NDArray[np.float64],
) -> NDArray[np.intp]:
    """The ascending `rows` with the best quotes first, and then the likeliest."""
    candidates = _sample(file, rows)
    texts = [
        text
        for table, _, places in by_group(file, candidates, ["text"])
        for text in pc.utf8_slice_codeunits(table[0].take(places), 0, _MOST_CHARACTERS).to_pylist()
    ]
    merit, words = _judged(model, topic_ids, texts)
    merit *= probability[candidates]
    quotes: list[int] = []
    overlap = np.zeros(len(texts))
    while len(quotes) < _MOST_QUOTES and (left := merit * (1 - overlap) ** 2).any():
        best = int(left.argmax())
        quotes.append(candidates[best])
        overlap = np.maximum(overlap, [len(words[best] & each) / len(words[best] | each) for each in words])
    others = rows[~np.isin(rows, quotes)]
    return np.concatenate(
        (np.array(quotes, np.intp), others[np.argsort(-probability[others], kind="stable")])
    )


def excerpt(model: Model, topic_ids: Sequence[int], text: str) -> str:
    """The text on one line or, if it is long, the sentences that say most of the topic."""
    if len((whole := " ".join(text[: 4 * _MOST_CHARACTERS].split())).encode()) <= 1.25 * _LONGEST:
        return whole
    sentences = [
        " ".join(each.split()) for each in _SENTENCE_END.split(text[: 4 * _MOST_CHARACTERS]) if each.strip()
    ]
    passages = []
    for start, passage in enumerate(sentences):
        end = start + 1
        while end < len(sentences) and len(f"{passage} {sentences[end]}".encode()) <= _LONGEST:
            passage, end = f"{passage} {sentences[end]}", end + 1
        shown = _shortened(passage)
        passages.append(f"{'… ' * (start > 0)}{shown}{' …' * (end < len(sentences) or shown != passage)}")
    return passages[_judged(model, topic_ids, passages)[0].argmax()]


def _shortened(sentence: str) -> str:
    head = sentence.encode()[: int(1.25 * _LONGEST)].decode(errors="ignore")
    return head if head == sentence else regex.sub(r"\s\S{0,20}$", "", head)


def _sample(file: Any, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """Evenly spread rows from a few row groups, since a group's text is unpacked whole."""
    ends = np.cumsum([file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)])
    groups = np.searchsorted(ends, rows, side="right")
    return _spread(rows[np.isin(groups, _spread(groups, _MOST_GROUPS))], _MOST_CANDIDATES)


def _spread(values: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    return values if len(values) <= most else values[np.linspace(0, len(values) - 1, most).astype(np.intp)]


def _judged(
    model: Model, topic_ids: Sequence[int], texts: list[str]
) -> tuple[NDArray[np.float64], list[set[int]]]:
    """Each text's merit as a quote, and its known words."""
    parameters = model.parameters
    counts, n_tokens, _, _ = parameters.encoder.encode([Document(text=text) for text in texts])
    own = parameters.shares[topic_ids] @ parameters.beta[np.ix_(np.array(topic_ids), counts.indices)]
    # A word tells of the topic if it is common there, and rare elsewhere.
    telling = np.sqrt(own) * own / parameters.marginal[counts.indices]
    merit, words = np.zeros(len(texts)), []
    for at, text in enumerate(texts):
        entries, size = slice(*counts.indptr[at : at + 2]), max(len(text.encode()), 1)
        clarity = telling[entries].sum() / max(n_tokens[at], 1) ** 0.5
        brevity = min(size / _SHORTEST, 1, (_LONGEST / size) ** 0.75)
        prose = len(_NOT_PROSE.sub("", text)) / max(len(text), 1)
        merit[at] = clarity * brevity * prose**4
        words.append(set(counts.indices[entries].tolist()))
    return merit, words
