"""From documents to counts over a model's vocabulary: the hot path of inference."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, repeat
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.documents import Document, as_document
from lda_engine.kernels.compiler import kernel
from lda_engine.router import Margins, Router
from lda_engine.text.breaking import GAP, fold
from lda_engine.text.phrases import DROPPED, PhraseJoiner
from lda_engine.text.pipeline import Analyzer, TextPipeline
from lda_engine.text.word_table import END_OF_WORD, Packed, WordTable, pack, unpack
from lda_engine.threads import run_tasks

_UNKNOWN = 2**31 - 1
"""An id for a token outside the vocabulary, as is any id past the vocabulary's end."""

ONCE = np.zeros(0, np.float32)
"""In place of weights: each id counts once."""

# Large enough to spread a batch's fixed costs, small enough that its arrays stay in the CPU's cache.
_BATCH_CHARACTERS = 256_000
# What a document weighs beside its content, so that a batch of empty ones is bounded too.
_OVERHEAD = 64
# About an English word and its space.
_CHARACTERS_PER_TOKEN = 6
# Callers choose the words, so these two bound what a model's cache of them can take.
_REMEMBERED_WORDS = 50_000
_LONGEST_REMEMBERED = 64
# No text yields this word, so its place in the table can stand for any unknown one.
_ANY_UNKNOWN = "\0"


class Encoded(NamedTuple):
    """Documents as a model sees them."""

    counts: Counts
    n_tokens: NDArray[np.int64]
    """Tokens after the text pipeline."""
    n_known: NDArray[np.int64]
    """Those of them that are in the vocabulary."""
    margins: Margins | None = None
    """What the model's router, if it has one, makes of them."""


class GivenWords(NamedTuple):
    """Documents that came as tokens or counts."""

    words: list[str]
    weights: NDArray[np.float32]
    ends: NDArray[np.int64]

    def take(self, rows: NDArray[np.intp]) -> "GivenWords":
        lengths = np.diff(self.ends, prepend=0)
        kept = np.flatnonzero(np.repeat(np.isin(np.arange(len(lengths)), rows), lengths))
        weights = self.weights[kept] if len(self.weights) else ONCE
        return GivenWords([self.words[at] for at in kept.tolist()], weights, np.cumsum(lengths[rows]))


class Encoder:
    """Thread-safe. Documents and their texts must have passed `as_document`."""

    def __init__(
        self, pipeline: TextPipeline, vocabulary: Sequence[str], router: Router | None = None
    ) -> None:
        self._n_words, self._router = len(vocabulary), router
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
            pipeline.phrase_terms,
            analyzer.token_parts,
            lambda term: term_ids.setdefault(term, len(term_ids) + spare),
        )
        self._has_phrases = bool(self._phrases)
        if pipeline.rules.kind == "words":
            # A corpus may have mixed text with tokens in any case.
            term_ids = {fold(word): number for word, number in self._word_ids.items()} | term_ids

        def id_of(word: str) -> int:
            term = analyzer.term(word)
            return DROPPED if term is None else term_ids.get(term, _UNKNOWN)

        # The kernel knows the likely words. The rest take the way through Python, once.
        likely = [_ANY_UNKNOWN, GAP, *analyzer.listed_words, *term_ids, *self._shown_ids]
        if pipeline.rules.kind == "tokens":
            likely += [word.capitalize() for word in likely]
        likely = list(dict.fromkeys(likely))
        self._table = WordTable(likely)
        self._table_ids = np.array([*map(id_of, likely)], np.int32)
        self._table_ids[likely.index(_ANY_UNKNOWN)] = _UNKNOWN
        self._other_ids = _Memo(id_of)
        # The kernel itself settles the commonest misses, where no rule but the table's could apply to them.
        self._letters = self._digits = -1
        if pipeline.rules.kind != "count_vectorizer":
            self._letters = likely.index(_ANY_UNKNOWN) if pipeline.rules.stemmer is None else -1
            self._digits = -1 if pipeline.options.keep_numbers else likely.index(GAP)

    def encode(self, documents: Sequence[Document | str], n_threads: int | None = 1) -> Encoded:
        groups = list(batches(documents, _BATCH_CHARACTERS)) or [[]]
        if len(groups) == 1:
            return self._encode(groups[0])
        parts = run_tasks(lambda at: self._encode(groups[at]), len(groups), n_threads)
        counts, n_tokens, n_known, margins = zip(*parts, strict=True)
        joined = Margins(*map(np.concatenate, zip(*margins, strict=True))) if self._router else None
        return Encoded(Counts.concatenate(counts), np.concatenate(n_tokens), np.concatenate(n_known), joined)

    def spans(self, text: str) -> list[tuple[int, int, int]]:
        """The start, end (in code points) and id of each known word or phrase of the text."""
        located = list(self._analyzer.locate(text))
        ids = np.array([self._other_ids[word] for word, _, _ in located], np.int32)
        joined = ids.copy()
        self._phrases.join(joined, np.array([len(ids)], np.int64))
        spans: list[tuple[int, int, int]] = []
        for (_, start, end), single, word_id in zip(located, ids.tolist(), joined.tolist(), strict=True):
            if word_id != DROPPED:
                spans.append((start, end, word_id))
            elif single != DROPPED:  # a later word of a phrase
                spans[-1] = spans[-1][0], end, spans[-1][2]
        return [span for span in spans if span[2] < self._n_words]

    def word_ids(self, text: str) -> list[int]:
        """The words that a user means: one of the vocabulary, as stored or shown, else the text's."""
        for known in (self._word_ids, self._shown_ids):
            if text in known:
                return [known[text]]
        return list(dict.fromkeys(word_id for _, _, word_id in self.spans(as_document(text).text or "")))

    def _encode(self, batch: list[str] | GivenWords) -> Encoded:
        if isinstance(batch, GivenWords):
            given = np.fromiter(
                map(self._word_ids.get, batch.words, repeat(_UNKNOWN)), np.int32, len(batch.words)
            )
            margins = self._router.margins(*words_of(self._analyzer, batch)) if self._router else None
            return count(given, batch.weights, batch.ends, self._n_words, margins)
        words, ends = self._analyzer.words(batch)
        margins = self._router.margins(words, ends) if self._router else None
        ids, missing = self._table.find(words, ends, letters=self._letters, digits=self._digits)
        other_ids = np.array([*map(self._other_ids.__getitem__, unpack(missing))], np.int32)
        _renumber(ids, self._table_ids, other_ids)
        if self._has_phrases:
            self._phrases.join(ids, ends)
        return count(ids, ONCE, ends, self._n_words, margins)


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


def batches(documents: Iterable[Document | str], size: int) -> Iterator[list[str] | GivenWords]:
    """Consecutive documents of about `size` characters: either their texts, or their words."""
    texts: list[str] = []
    others: list[Document] = []
    filled = 0
    for document in documents:
        content = document if isinstance(document, str) or document.text is None else document.text
        if filled >= size or (others if isinstance(content, str) else texts):
            yield texts or _given_words(others)
            texts, others, filled = [], [], 0
        if isinstance(content, str):
            texts.append(content)
            filled += _OVERHEAD + len(content)
        else:
            others.append(content)
            filled += _OVERHEAD + _CHARACTERS_PER_TOKEN * len(content.tokens or content.counts or ())
    if filled:
        yield texts or _given_words(others)


def _given_words(documents: Sequence[Document]) -> GivenWords:
    words = [document.tokens or document.counts or () for document in documents]
    weights = ONCE
    if any(document.counts for document in documents):
        counts = (each.counts.values() if each.counts else [1] * len(each.tokens or ()) for each in documents)
        weights = np.fromiter(chain.from_iterable(counts), np.float32)
    return GivenWords(
        [*chain.from_iterable(words)], weights, np.array([*accumulate(map(len, words))], np.int64)
    )


def words_of(analyzer: Analyzer, batch: list[str] | GivenWords) -> tuple[Packed, NDArray[np.int64]]:
    """A batch's words and gaps, and the byte at which each document's end."""
    if not isinstance(batch, GivenWords):
        return analyzer.words(batch)
    words, ends = batch.words, batch.ends
    if len(batch.weights):  # counts have no order, so a gap follows each word
        words, ends = [each for word in words for each in (word, GAP)], 2 * ends
    packed = pack(words)
    return packed, np.append(0, np.flatnonzero(packed == END_OF_WORD) + 1)[ends]


def count(
    ids: NDArray[np.int32],
    weights: NDArray[np.float32],
    ends: NDArray[np.int64],
    n_words: int,
    margins: Margins | None = None,
) -> Encoded:
    """Each document's counts, from a stream of ids. `ends` holds the position at which each ends."""
    indptr = np.empty(len(ends) + 1, np.int64)
    n_tokens, n_known = np.empty(len(ends), np.int64), np.empty(len(ends), np.int64)
    indices, data = np.empty(len(ids), np.int32), np.empty(len(ids), np.float32)
    totals, marks = np.empty(n_words, np.int64), np.zeros(n_words // 64 + n_words // 4096 + 2, np.int64)
    size = _count(ids, weights, ends, totals, marks, indptr, indices, data, n_tokens, n_known)
    return Encoded(Counts(indptr, indices[:size], data[:size]), n_tokens, n_known, margins)


@kernel
def _count(
    ids: NDArray[np.int32],
    weights: NDArray[np.float32],
    ends: NDArray[np.int64],
    totals: NDArray[np.int64],
    marks: NDArray[np.int64],
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    data: NDArray[np.float32],
    n_tokens: NDArray[np.int64],
    n_known: NDArray[np.int64],
) -> int:
    # A bit for each word seen, and one for each 64 of those, yield the ids in order without a sort.
    n_words = len(totals)
    seen, blocks = marks[: n_words // 64 + 1], marks[n_words // 64 + 1 :]
    start = size = indptr[0] = 0
    for document in range(len(ends)):
        known = unknown = 0
        for at in range(start, ends[document]):
            word = np.int64(ids[at])
            weight = int(weights[at]) if len(weights) else 1
            if word >= n_words:
                unknown += weight
            elif word >= 0:
                known += weight
                totals[word] = weight + totals[word] * (seen[word >> 6] >> (word & 63) & 1)
                seen[word >> 6] |= 1 << (word & 63)
                blocks[word >> 12] |= 1 << (word >> 6 & 63)
        for group in range(len(blocks)):
            while blocks[group]:
                block = 64 * group + trailing_zeros(blocks[group])
                blocks[group] &= blocks[group] - 1
                bits, seen[block] = seen[block], 0
                while bits:
                    word = 64 * block + trailing_zeros(bits)
                    bits &= bits - 1
                    indices[size], data[size] = word, totals[word]
                    size += 1
        indptr[document + 1], n_tokens[document], n_known[document] = size, known + unknown, known
        start = ends[document]
    return size


@kernel
def _renumber(numbers: NDArray[np.int32], first: NDArray[np.int32], second: NDArray[np.int32]) -> None:
    """`numbers[:] = np.concatenate((first, second))[numbers]`, without the copy."""
    for at, number in enumerate(numbers):
        numbers[at] = first[number] if number < len(first) else second[number - len(first)]
