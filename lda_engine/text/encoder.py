"""From documents to counts over a model's vocabulary: the hot path of inference."""

from collections.abc import Callable, Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.documents import Document
from lda_engine.kernels.compiler import kernel
from lda_engine.text.batching import GivenWords, batches
from lda_engine.text.breaking import GAP, fold
from lda_engine.text.counting import DROPPED, ONCE, UNKNOWN, Encoded, count
from lda_engine.text.phrases import PhraseJoiner
from lda_engine.text.pipeline import TextPipeline
from lda_engine.text.word_table import WordTable, unpack
from lda_engine.threads import run_tasks

__all__ = ["Encoded", "Encoder"]

# Large enough to spread a batch's fixed costs, small enough that its arrays stay in the CPU's cache.
_BATCH_CHARACTERS = 256_000
_REMEMBERED_WORDS = 50_000
_LONGEST_REMEMBERED = 64
# No text yields this word, so its place in the table can stand for any unknown one.
_ANY_UNKNOWN = "\0"


class Encoder:
    """Thread-safe. Documents must have passed `as_document`."""

    def __init__(self, pipeline: TextPipeline, vocabulary: Sequence[str]) -> None:
        self._n_words = len(vocabulary)
        self._analyzer = analyzer = pipeline.analyzer(vocabulary)
        self._word_ids = {word: number for number, word in enumerate(vocabulary)}
        self._shown_ids = {
            shown: self._word_ids[term]
            for term, shown in pipeline.display_words.items()
            if term in self._word_ids
        }
        term_ids = dict(self._word_ids)
        # A phrase's words need ids even outside the vocabulary; past its end, they count as unknown.
        spare = len(vocabulary) - len(term_ids)
        self._phrases = PhraseJoiner(
            pipeline.phrases, lambda term: term_ids.setdefault(term, len(term_ids) + spare)
        )
        if pipeline.rules.kind == "words":
            # A corpus may have mixed text with tokens in any case.
            term_ids = {fold(word): number for word, number in self._word_ids.items()} | term_ids

        def id_of(word: str) -> int:
            term = analyzer.term(word)
            return DROPPED if term is None else term_ids.get(term, UNKNOWN)

        # The kernel knows the likely words. The rest take the way through Python, once.
        likely = [_ANY_UNKNOWN, GAP, *analyzer.listed_words, *term_ids, *self._shown_ids]
        if pipeline.rules.kind == "tokens":
            likely += [word.capitalize() for word in likely]
        likely = list(dict.fromkeys(likely))
        self._table = WordTable(likely)
        self._table_ids = np.array([*map(id_of, likely)], np.int32)
        self._table_ids[likely.index(_ANY_UNKNOWN)] = UNKNOWN
        self._other_ids = _Memo(id_of)
        # The kernel itself settles the commonest misses, where no rule but the table's could apply to them.
        self._letters = self._digits = -1
        if pipeline.rules.kind != "count_vectorizer":
            self._letters = likely.index(_ANY_UNKNOWN) if pipeline.rules.stemmer is None else -1
            self._digits = -1 if pipeline.options.keep_numbers else likely.index(GAP)

    def encode(self, documents: Sequence[Document], n_threads: int | None = 1) -> Encoded:
        groups = list(batches(documents, _BATCH_CHARACTERS))
        if len(groups) == 1:
            return self._encode(groups[0])
        if not groups:
            return count(np.zeros(0, np.int32), ONCE, np.zeros(0, np.int64), self._n_words)
        parts: dict[int, Encoded] = {}
        run_tasks(lambda at: parts.update({at: self._encode(groups[at])}), len(groups), n_threads)
        counts, n_tokens, n_known = zip(*(parts[at] for at in range(len(groups))), strict=True)
        return Encoded(Counts.concatenate(counts), np.concatenate(n_tokens), np.concatenate(n_known))

    def spans(self, text: str) -> list[tuple[int, int, int]]:
        """The start, end (in code points) and id of each known word or phrase of the text."""
        located = list(self._analyzer.locate(text))
        ids = np.array([self._other_ids[word] for word, _, _ in located], np.int32)
        joined = ids.copy()
        self._phrases.join(joined)
        return [
            (located[at][1], located[at + int(joined[at] != ids[at])][2], int(joined[at]))
            for at in np.flatnonzero((joined >= 0) & (joined < self._n_words)).tolist()
        ]

    def word_ids(self, text: str) -> list[int]:
        """The words that a user means: one of the vocabulary, as stored or shown, else the text's."""
        for known in (self._word_ids, self._shown_ids):
            if text in known:
                return [known[text]]
        return list(dict.fromkeys(word_id for _, _, word_id in self.spans(text)))

    def _encode(self, batch: list[str] | GivenWords) -> Encoded:
        if isinstance(batch, GivenWords):
            given = np.fromiter(
                map(self._word_ids.get, batch.words, repeat(UNKNOWN)), np.int32, len(batch.words)
            )
            return count(given, batch.weights, batch.ends, self._n_words)
        words, ends = self._analyzer.words(batch)
        ids, missing = self._table.find(words, ends, letters=self._letters, digits=self._digits)
        other_ids = np.array([*map(self._other_ids.__getitem__, unpack(missing))], np.int32)
        _renumber(ids, self._table_ids, other_ids)
        self._phrases.join(ids)
        return count(ids, ONCE, ends, self._n_words)


class _Memo(dict[str, int]):
    """A bounded cache whose hits cost a third of `functools.lru_cache`'s, and which keeps no long keys."""

    def __init__(self, compute: Callable[[str], int]) -> None:
        self._compute = compute

    def __missing__(self, word: str) -> int:
        if len(self) >= _REMEMBERED_WORDS:
            self.clear()
        value = self._compute(word)
        if len(word) <= _LONGEST_REMEMBERED:
            self[word] = value
        return value


@kernel
def _renumber(numbers: NDArray[np.int32], first: NDArray[np.int32], second: NDArray[np.int32]) -> None:
    """`numbers[:] = np.concatenate((first, second))[numbers]`, without the copy."""
    for at, number in enumerate(numbers):
        numbers[at] = first[number] if number < len(first) else second[number - len(first)]
