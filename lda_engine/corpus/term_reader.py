"""Reads spooled batches as terms and phrases, and finds how the corpus mostly spelled them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus.collocations import PairCounter
from lda_engine.corpus.lexicon import Lexicon
from lda_engine.corpus.storage import Batch
from lda_engine.text.counting import DROPPED
from lda_engine.text.phrases import PhraseJoiner, pair_keys
from lda_engine.text.pipeline import TextPipeline


class TermReader:
    def __init__(self, lexicon: Lexicon, pipeline: TextPipeline) -> None:
        self._lexicon = lexicon
        terms = [term for phrase in pipeline.phrases for term in (*phrase, " ".join(phrase))]
        self._term_ids = dict(zip(terms, lexicon.add_terms(terms).tolist(), strict=True))
        self._joiner = PhraseJoiner(pipeline.phrases, self._term_ids.__getitem__)
        self._phrase_words = PairCounter()

    def terms(self, batch: Batch, *, note_spellings: bool = False) -> Batch:
        ids = self._lexicon.term_ids(batch)
        if batch.is_text and self._term_ids:
            single = ids.copy()
            self._joiner.join(ids)
            if note_spellings:
                at = np.flatnonzero((ids != single) & (ids != DROPPED))
                self._phrase_words.add(pair_keys(batch.ids[at], batch.ids[at + 1]))
        return batch._replace(ids=ids)

    def display_words(self, term_ids: NDArray[np.int64], terms: Sequence[str]) -> dict[str, str]:
        keys, counts = self._phrase_words.totals()
        words = np.column_stack(np.divmod(keys[np.argsort(counts, kind="stable")], 2**32)).ravel()
        spelled, stems = self._lexicon.spell(words), self._lexicon.terms_of(words)
        # The most frequent spelling of a phrase comes last, and so stays.
        phrases = {
            " ".join(stems[at : at + 2]): " ".join(spelled[at : at + 2]) for at in range(0, len(words), 2)
        }
        single = self._lexicon.usual_spellings(term_ids)
        shown = (
            single.get(id_) or phrases.get(term, term)
            for id_, term in zip(term_ids.tolist(), terms, strict=True)
        )
        return {term: word for term, word in zip(terms, shown, strict=True) if word != term}
