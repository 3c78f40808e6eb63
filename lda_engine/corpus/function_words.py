"""Which words of the stop list tell subjects apart in this corpus, as "off" and "why" do in commands."""

from collections.abc import Sequence

import numpy as np

from lda_engine.text.encoder import ONCE, count
from lda_engine.text.pipeline import TextPipeline
from lda_engine.text.word_table import WordTable, unpack

_LEAST_TEXTS = 300  # fewer cannot show it
_LONGEST = 12  # other words in a typical text; a longer one has enough of those
_GLANCE = 500  # characters, in which a longer text shows more words than that
_LEAST_USES = 8
_LEAST_GAIN = 0.1  # nats for each of the words beside it


def telling_stop_words(texts: Sequence[str], pipeline: TextPipeline) -> set[str]:
    """The terms of those stop words that help to predict the other words of a text."""
    if len(texts) < _LEAST_TEXTS:
        return set()
    listed, unlisted, table = pipeline.analyzer(), pipeline.without_stop_list().analyzer(), WordTable()
    openings = (text[:_GLANCE] for text in texts[:: len(texts) // _LEAST_TEXTS])
    glanced = (listed.terms(unpack(listed.words([opening])[0])) for opening in openings)
    if np.median([len({*filter(None, terms)}) for terms in glanced]) > _LONGEST:
        return set()
    packed, ends = listed.words(texts)
    ids = table.add(packed, ends)
    words, numbers = table.words(0, len(table)), dict[str, int]()
    terms = unlisted.terms(words)
    of_word = np.array(
        [-1 if term is None else numbers.setdefault(term, len(numbers)) for term in terms], "i4"
    )
    is_other = np.zeros(len(numbers), np.bool_)
    is_other[of_word[[term is not None for term in listed.terms(words)]]] = True
    counts = count(of_word[ids], ONCE, ends, len(numbers)).counts
    present = counts._replace(data=np.ones_like(counts.data)).to_sparse(len(numbers))
    stop, other = present[:, ~is_other], present[:, is_other]

    # Each occurrence of a word is predicted from the other texts: half by those with the stop word.
    together, overall = (stop.T @ other).tocoo(), other.sum(axis=0)
    beside = together.sum(axis=1) + 1e-9
    odds = (
        (together.data - 1) / beside[together.row] * overall.sum() / np.maximum(overall - 1, 1)[together.col]
    )
    gains = np.bincount(together.row, together.data * np.log((odds + 1) / 2), len(beside)) / beside
    telling = np.flatnonzero(~is_other)[(gains > _LEAST_GAIN) & (stop.sum(axis=0) >= _LEAST_USES)]
    names = [*numbers]
    return {names[number] for number in telling.tolist()}
