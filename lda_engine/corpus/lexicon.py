"""Every word that a corpus has shown so far, and the term that each counts as."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus.storage import Batch
from lda_engine.text.batching import GivenWords
from lda_engine.text.counting import DROPPED, ONCE
from lda_engine.text.pipeline import Analyzer
from lda_engine.text.word_table import WordTable, grown, pack


class Lexicon:
    """Batches of text hold ids of words, so that a term's usual spelling can be found; others hold terms."""

    def __init__(self, analyzer: Analyzer, vocabulary: Sequence[str], *, keep_gaps: bool) -> None:
        self._analyzer, self._keep_gaps = analyzer, keep_gaps
        self.terms = WordTable(vocabulary)
        self._words = WordTable()
        self._term_of_word = np.zeros(0, np.int32)
        self._word_frequency = np.zeros(0, np.int64)
        self.has_text = False
        """Whether any text held a word, even one that was dropped."""

    def read(self, batch: list[str] | GivenWords) -> Batch:
        if isinstance(batch, GivenWords):
            return Batch(self.terms.add(pack(batch.words)), batch.weights, batch.ends, is_text=False)
        packed, ends = self._analyzer.words(batch)
        n_old = len(self._words)
        words = self._words.add(packed, ends)
        self._admit(n_old, len(self._words))
        np.add.at(self._word_frequency, words, 1)
        self.has_text |= len(words) > 0

        stays = self._term_of_word[words] != DROPPED
        if self._keep_gaps:
            # One dropped word after each run is enough to keep phrases from spanning it.
            stays[1:] |= stays[:-1].copy()
        return Batch(words[stays], ONCE, np.searchsorted(np.flatnonzero(stays), ends), is_text=True)

    def term_ids(self, batch: Batch) -> NDArray[np.int32]:
        return self._term_of_word[batch.ids] if batch.is_text else batch.ids

    def add_terms(self, terms: Iterable[str]) -> NDArray[np.int32]:
        return self.terms.add(pack(terms))

    def text_frequency(self) -> NDArray[np.float64]:
        """How often each term was found in text, before phrases are joined."""
        terms, frequency = self._term_of_word[: len(self._words)], self._word_frequency[: len(self._words)]
        return np.bincount(terms + 1, frequency, len(self.terms) + 1)[1:].astype(np.float64)

    def terms_of(self, words: NDArray[np.integer]) -> list[str]:
        return self.terms.take(self._term_of_word[words])

    def spell(self, words: NDArray[np.integer]) -> list[str]:
        return [self._analyzer.bare(word) for word in self._words.take(words)]

    def usual_spellings(self, term_ids: NDArray[np.integer]) -> dict[int, str]:
        """The most frequent word for each of these terms that came from text."""
        words = np.flatnonzero(np.isin(self._term_of_word[: len(self._words)], term_ids))
        words = words[np.argsort(-self._word_frequency[words], kind="stable")]
        terms, first = np.unique(self._term_of_word[words], return_index=True)
        return dict(zip(terms.tolist(), self.spell(words[first]), strict=True))

    def _admit(self, start: int, stop: int) -> None:
        terms = [self._analyzer.term(word) for word in self._words.words(start, stop)]
        ids = np.full(len(terms), DROPPED, np.int32)
        ids[[term is not None for term in terms]] = self.add_terms(filter(None, terms))
        self._term_of_word = grown(self._term_of_word, stop)
        self._word_frequency = grown(self._word_frequency, stop)
        self._term_of_word[start:stop] = ids
