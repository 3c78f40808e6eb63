"""Every word that a corpus has shown so far, the term that each counts as, and how terms are spelled."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus.collocations import PairCounter
from lda_engine.corpus.storage import Batch
from lda_engine.text.encoder import ONCE, GivenWords
from lda_engine.text.phrases import DROPPED, Phrase, PhraseJoiner, is_chinese, pair_keys
from lda_engine.text.pipeline import Analyzer
from lda_engine.text.word_table import Packed, WordTable, grown, pack


class Lexicon:
    """Batches of text hold ids of words, so that a term's usual spelling can be found; others hold terms."""

    def __init__(self, analyzer: Analyzer, vocabulary: Sequence[str], *, keep_gaps: bool) -> None:
        self._analyzer, self._keep_gaps = analyzer, keep_gaps
        self.terms = WordTable(vocabulary)
        self._words = WordTable()
        self._term_of_word = np.zeros(0, np.int32)
        self._word_frequency = np.zeros(0, np.int64)
        self._joiner: PhraseJoiner | None = None
        self._phrase_words = PairCounter()
        self.has_text = False
        """Whether any text held a word, even one that was dropped."""

    def split(self, batch: list[str] | GivenWords) -> tuple[Packed, NDArray[np.int64]]:
        """The part of reading that any thread may do, in any order."""
        return (
            (pack(batch.words), batch.ends) if isinstance(batch, GivenWords) else self._analyzer.words(batch)
        )

    def read(self, batch: list[str] | GivenWords, packed: Packed, ends: NDArray[np.int64]) -> Batch:
        """Takes what `split` gave. Words are numbered as they come, so batches must come in order."""
        if isinstance(batch, GivenWords):
            return Batch(self.terms.add(packed), batch.weights, ends, is_text=False)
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

    def as_terms(self, batch: Batch, *, note_spellings: bool = False) -> Batch:
        """A batch that `read` gave, as ids of terms and of the phrases added so far."""
        if not batch.is_text:
            return batch
        ids = self._term_of_word[batch.ids]
        if self._joiner:
            single = ids.copy()
            self._joiner.join(ids, batch.ends)
            if note_spellings:
                at = np.flatnonzero((ids != single) & (ids != DROPPED))
                self._phrase_words.add(pair_keys(batch.ids[at], batch.ids[at + 1]))
        return batch._replace(ids=ids)

    def add_phrases(self, phrases: Mapping[Phrase, str]) -> None:
        given = self._analyzer.token_parts
        terms = [term for phrase, joined in phrases.items() for term in (*phrase, joined)]
        terms += [term for token, parts in given.items() for term in (*parts, token)]
        ids = dict(zip(terms, self.add_terms(terms).tolist(), strict=True))
        self._joiner = PhraseJoiner(phrases, given, ids.__getitem__)

    def add_terms(self, terms: Iterable[str]) -> NDArray[np.int32]:
        return self.terms.add(pack(terms))

    def text_frequency(self) -> NDArray[np.float64]:
        """How often each term was found in text, before phrases are joined."""
        terms, frequency = self._term_of_word[: len(self._words)], self._word_frequency[: len(self._words)]
        return np.bincount(terms + 1, frequency, len(self.terms) + 1)[1:].astype(np.float64)

    def chinese_characters(self) -> NDArray[np.bool_]:
        """Whether each term is a single Chinese character."""
        terms = self.terms.words(0, len(self.terms))
        return np.array([len(term) == 1 and is_chinese(term) for term in terms], np.bool_)

    def display_words(self, term_ids: NDArray[np.int64], terms: Sequence[str]) -> dict[str, str]:
        """The most frequent spelling of each of these terms, where it is not the term itself."""
        keys, counts = self._phrase_words.totals()
        words = np.column_stack(np.divmod(keys[np.argsort(counts, kind="stable")], 2**32)).ravel()
        spelled, stems = self._spell(words), self.terms.take(self._term_of_word[words])
        # The most frequent spelling of a phrase comes last, and so stays.
        phrases = {
            " ".join(stems[at : at + 2]): " ".join(spelled[at : at + 2]) for at in range(0, len(words), 2)
        }
        single = self._usual_spellings(term_ids)
        shown = (
            single.get(id_) or phrases.get(term, term)
            for id_, term in zip(term_ids.tolist(), terms, strict=True)
        )
        return {term: word for term, word in zip(terms, shown, strict=True) if word != term}

    def _spell(self, words: NDArray[np.integer]) -> list[str]:
        return [self._analyzer.bare(word) for word in self._words.take(words)]

    def _usual_spellings(self, term_ids: NDArray[np.integer]) -> dict[int, str]:
        """The most frequent spelling of each of these terms that came from text."""
        words = np.flatnonzero(np.isin(self._term_of_word[: len(self._words)], term_ids))
        words = words[np.argsort(-self._word_frequency[words], kind="stable")]
        written = self._words.take(words)
        seen, spellings = set(written), dict[int, str]()
        for term, bare in zip(
            self._term_of_word[words].tolist(), map(self._analyzer.bare, written), strict=True
        ):
            # One that nobody wrote may be cut too short, as 매크로 (macro) is if 로 passes for a particle.
            if term not in spellings or (bare in seen and spellings[term] not in seen):
                spellings[term] = bare
        return spellings

    def _admit(self, start: int, stop: int) -> None:
        terms = self._analyzer.terms(self._words.words(start, stop))
        ids = np.full(len(terms), DROPPED, np.int32)
        ids[[term is not None for term in terms]] = self.add_terms(filter(None, terms))
        self._term_of_word = grown(self._term_of_word, stop)
        self._word_frequency = grown(self._word_frequency, stop)
        self._term_of_word[start:stop] = ids
