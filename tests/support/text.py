import numpy as np

from lda_engine import as_document
from lda_engine.text.phrases import DROPPED, PhraseJoiner
from lda_engine.text.word_table import unpack


def terms_of(pipeline, text):
    """A text's terms in order, word by word, with none of the encoder's tables and shortcuts."""
    analyzer, numbers = pipeline.analyzer(), {}

    def number(term):
        return DROPPED if term is None else numbers.setdefault(term, len(numbers))

    words = unpack(analyzer.words([as_document(text).text])[0])
    ids = np.array([number(analyzer.term(word)) for word in words], np.int32)
    PhraseJoiner(pipeline.phrase_terms, {}, number).join(ids, np.array([len(ids)]))
    terms = list(numbers)
    return [terms[at] for at in ids if at != DROPPED]
