"""Documents as the router's trainer sees them, and the way back from its weights to a table of clues.

A word's pieces and its vector are sums over the word, so what is learned about them folds into the word's
own row. Serving then needs no vectors, and pieces only for words that it has never seen.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.fitting.routing import settings
from lda_engine.kernels.clues import KIND, PAIR, PIECE, WORD, Index
from lda_engine.router import Router
from lda_engine.text import TextPipeline
from lda_engine.text.encoder import ONCE, GivenWords, count, words_of
from lda_engine.text.options import FREQUENCY_FILTERS
from lda_engine.text.pipeline import Analyzer
from lda_engine.text.word_table import END_OF_WORD, Packed, WordTable, pack
from lda_engine.vectors import common_words, word_vectors

_NO_CLUES = np.zeros(0, np.uint64)
_IDEOGRAPHIC = {"zh", "ja", "ko"}


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What the caller's options leave of a text."""

    is_ignored: Callable[[str], bool] | None
    """Whether a word must not count, if there are such words."""
    other_words: Sequence[str]
    """Distinct words that get a row even if no document has them."""
    keep_numbers: bool
    spells_out: bool
    """Whether pieces of words count."""
    knows_meaning: bool
    pairs_are_words: bool
    """As those of ideographs often are."""


def reading_of(pipeline: TextPipeline, terms: Sequence[str], *, guided: bool) -> Reading:
    """Every word counts, unless the caller named a stop list, stop words or a frequency filter."""
    options = pipeline.options
    is_closed = any(getattr(options, name) is not None for name in FREQUENCY_FILTERS)
    is_text = pipeline.rules.kind == "words"
    knows_meaning = is_text and guided
    others = common_words() if knows_meaning and "en" in pipeline.languages and not is_closed else []
    is_ignored = None
    if is_text and (is_closed or options.stop_words or options.stop_list in ("default", "sklearn")):
        unlisted = pipeline.without_stop_list() if options.stop_list == "auto" else pipeline
        analyzer, vocabulary = unlisted.analyzer(), {*terms, *chain(*pipeline.phrases)}
        others = [*dict.fromkeys(chain(others, sorted(analyzer.listed_words)))]

        def is_ignored(word: str) -> bool:
            term = analyzer.term(word)
            return term is None or (is_closed and term not in vocabulary)

    return Reading(
        is_ignored=is_ignored,
        other_words=others,
        keep_numbers=options.keep_numbers or not is_text,
        spells_out=is_text and not is_closed,
        knows_meaning=knows_meaning,
        pairs_are_words=not _IDEOGRAPHIC.isdisjoint(pipeline.languages),
    )


def words_of_all(
    analyzer: Analyzer, batches: Iterable[list[str] | GivenWords]
) -> tuple[Packed, NDArray[np.int64]]:
    """The documents' packed words, and the byte at which each document's end."""
    parts = [words_of(analyzer, batch) for batch in batches]
    offsets = np.cumsum([0, *(len(words) for words, _ in parts)])
    ends = [ends + offset for (_, ends), offset in zip(parts, offsets, strict=False)]
    return np.concatenate([words for words, _ in parts]), np.concatenate(ends)


@dataclass(frozen=True, kw_only=True, eq=False)
class Examples:
    sparse: Counts
    """A row for each document, over the clues, the pieces and one constant."""
    dense: NDArray[np.float32]
    """Each document's sum of word vectors."""
    words: Counts
    """Its whole words alone, damped and at unit length."""
    n_sparse: int
    _keep_numbers: bool
    _keys: NDArray[np.uint64]
    _rarity: NDArray[np.float32]
    _pieces: Any
    """Sparse, clues x pieces."""
    _piece_keys: NDArray[np.uint64]
    _word_rows: NDArray[np.int32]
    _vectors: NDArray[np.float32]
    """For the clues in `_word_rows`."""

    @classmethod
    def of(
        cls,
        words: Packed,
        ends: NDArray[np.int64],
        reading: Reading,
        n_categories: int,
        earlier: Router | None,
    ) -> Self:
        """From packed words, whose documents end at these bytes. Clues keep the rarity they had `earlier`."""
        from scipy.sparse import csr_array, hstack

        spellings = WordTable(reading.other_words)
        spellings.add(words)
        spelled = spellings.words(0, len(spellings))
        own_keys, own_pieces, piece_keys = _spell_out(spelled, reading.keep_numbers)
        ignored = own_keys[[*map(reading.is_ignored, spelled)]] if reading.is_ignored else _NO_CLUES
        others = own_keys[: len(reading.other_words)]
        keys, damped, rarity = _clues_of(words, ends, others, ignored, reading, n_categories)
        if earlier is not None:
            rows = earlier.index.rows(keys)
            rarity = np.where(rows < 0, rarity, earlier.rarity[rows])
        weighted = damped._replace(data=damped.data * rarity[damped.indices])
        lengths = np.sqrt(weighted._replace(data=weighted.data**2).lengths(), dtype=np.float32) + 1e-6
        damped.data[:] /= np.repeat(lengths, np.diff(damped.indptr))
        matrix = damped.to_sparse(len(keys))
        clues = matrix * rarity[None, :]

        word_rows, has_row = np.unique(Index.of(keys).rows(own_keys), return_index=True)
        counting = (word_rows >= 0) & (rarity[word_rows] > 0)
        word_rows, has_row = word_rows[counting], has_row[counting]
        to_rows = csr_array((np.ones(len(has_row), "f4"), (word_rows, has_row)), (len(keys), len(spelled)))
        pieces = to_rows @ own_pieces.to_sparse(len(piece_keys)) * np.float32(settings.PIECE_WEIGHT)
        uses = np.bincount(damped.indices, minlength=len(keys))
        affordable = reading.spells_out and uses @ np.diff(pieces.indptr) < settings.MOST_PIECE_ENTRIES
        shared = np.flatnonzero(((uses > 0) @ pieces > 1.5 * settings.PIECE_WEIGHT) & affordable)
        pieces = pieces[:, shared]

        vectors = np.zeros((len(word_rows), 0), np.float32)
        if reading.knows_meaning:
            vectors = word_vectors([spelled[at] for at in has_row.tolist()])
        vectors, dense = _centred(vectors, matrix[:, word_rows])
        constant = csr_array(np.full((len(ends), 1), settings.BIAS_WEIGHT, np.float32))
        sparse = hstack((clues.tocsr(), clues @ pieces, constant), format="csr")
        whole = damped.where(keys[damped.indices] & np.uint64(KIND) == WORD)
        return cls(
            sparse=Counts(sparse.indptr.astype(np.int64), sparse.indices.astype(np.int32), sparse.data),
            dense=dense,
            words=_at_unit_length(whole, np.sqrt(rarity)),
            n_sparse=sparse.shape[1],
            _keep_numbers=reading.keep_numbers,
            _keys=keys,
            _rarity=rarity,
            _pieces=pieces,
            _piece_keys=piece_keys[shared],
            _word_rows=word_rows,
            _vectors=vectors,
        )

    def margins(self, rows: NDArray[np.intp], weights: NDArray[np.float32]) -> NDArray[np.float32]:
        """`weights` has a row for each dense feature, then for each sparse one."""
        width = self.dense.shape[1]
        margins: NDArray[np.float32] = self.sparse.take(rows).to_sparse(self.n_sparse) @ weights[width:]
        return margins + self.dense[rows] @ weights[:width]

    def router(self, weights: NDArray[np.float32], earlier: Router | None) -> Router:
        """The table that gives these margins, on top of any `earlier` one with the same columns."""
        of_vectors, of_clues, of_pieces, bias = np.split(
            weights, np.cumsum([self.dense.shape[1], len(self._keys), len(self._piece_keys)])
        )
        folded = (of_clues + self._pieces @ of_pieces) * self._rarity[:, None]
        folded[self._word_rows] += self._vectors @ of_vectors
        # The pieces of an unknown word stand for a word as rare as any.
        rarest = self._rarity.max()
        piece_rarity = np.full(len(of_pieces), rarest / np.sqrt(settings.PIECES_A_WORD), np.float32)
        parts = [
            (self._keys, folded, self._rarity),
            (self._piece_keys, of_pieces * (rarest * settings.PIECE_WEIGHT), piece_rarity),
        ]
        bias = bias[0] * np.float32(settings.BIAS_WEIGHT)
        if earlier is not None:
            parts.append((earlier.keys, earlier.weights, earlier.rarity))
            bias += earlier.bias
        keys = _distinct(*(part[0] for part in parts))
        table, rarity = np.zeros((len(keys), len(bias)), np.float32), np.zeros(len(keys), np.float32)
        for part_keys, part_weights, part_rarity in parts:
            rows = np.searchsorted(keys, part_keys)
            table[rows] += part_weights
            rarity[rows] = part_rarity
        return Router(
            keys=keys,
            weights=table.astype(np.float16),
            rarity=rarity,
            bias=bias,
            column_of_topic=np.arange(len(bias), dtype=np.int32),
            keep_numbers=self._keep_numbers,
        )


def _clues_of(
    words: Packed,
    ends: NDArray[np.int64],
    others: NDArray[np.uint64],
    ignored: NDArray[np.uint64],
    reading: Reading,
    n_categories: int,
) -> tuple[NDArray[np.uint64], Counts, NDArray[np.float32]]:
    """The clues that get a row, 1 + the logarithm of their counts in each document, and their rarity."""
    clues, ends = Index.of(_distinct(ignored), 0).clues(
        words, ends, spell_out=False, keep_numbers=reading.keep_numbers
    )
    keys = _distinct(clues, others, ignored)
    is_pair = keys & np.uint64(KIND) == PAIR
    is_ignored = np.isin(keys, ignored)
    counts = count(Index.of(keys).rows(clues), ONCE, ends, len(keys)).counts

    frequency = np.bincount(counts.indices, minlength=len(keys))
    room = min(settings.MOST_CLUES, settings.MOST_CELLS // n_categories)
    # A pair that one document has says nothing beyond its words.
    claim = np.where(is_ignored, np.inf, np.where(is_pair, frequency - 1, frequency + 1.5))
    kept = np.sort(np.argsort(-claim, kind="stable")[: min(room, np.count_nonzero(claim > 0))])
    rarity = 1 + np.log((len(ends) + 1) / (np.maximum(frequency[kept], 1) + 1))
    pair_weight = 1 if reading.pairs_are_words else settings.PAIR_WEIGHT
    rarity *= np.where(is_pair[kept], pair_weight, 1) * ~is_ignored[kept]

    numbers = np.full(len(keys), -1, np.int32)
    numbers[kept] = np.arange(len(kept))
    counts = counts._replace(indices=numbers[counts.indices], data=1 + np.log(np.minimum(counts.data, 255)))
    return keys[kept], counts.where(counts.indices >= 0), rarity.astype(np.float32)


def _distinct(*keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """In ascending order. `np.unique` goes through a hash table, which is slower for these."""
    ordered = np.sort(np.concatenate(keys))
    return np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))


def _spell_out(
    words: Sequence[str], keep_numbers: bool
) -> tuple[NDArray[np.uint64], Counts, NDArray[np.uint64]]:
    """Each word's key, or 0 if it has none; its pieces; and their keys."""
    packed = pack(words)
    ends = np.flatnonzero(packed == END_OF_WORD) + 1
    clues, ends = Index.of(_NO_CLUES).clues(packed, ends, spell_out=True, keep_numbers=keep_numbers)
    kinds, owner = clues & np.uint64(KIND), np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0))
    own = np.zeros(len(ends), np.uint64)
    owners, first = np.unique(owner[kinds == WORD], return_index=True)
    own[owners] = clues[kinds == WORD][first]
    keys = _distinct(clues[kinds == PIECE])
    return own, count(Index.of(keys).rows(clues), ONCE, ends, len(keys)).counts, keys


def _centred(vectors: NDArray[np.float32], documents: Any) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The words' vectors, without what all of this corpus's texts share; and the documents' sums of them."""
    uses, has_vector = documents.sum(axis=0), vectors.any(axis=1)
    covered = uses @ has_vector
    if covered <= uses.sum() / 2:
        return vectors[:, :0], np.zeros((documents.shape[0], 0), np.float32)
    vectors[has_vector] -= uses @ vectors / covered
    dense = documents @ vectors
    scale = np.float32(
        settings.VECTOR_WEIGHT / np.sqrt(np.einsum("dj,dj", dense, dense) / len(dense) + 1e-12)
    )
    return vectors * scale, dense * scale


def _at_unit_length(documents: Counts, weights: NDArray[np.float32]) -> Counts:
    """Over only the words that some document has."""
    values = documents.data * weights[documents.indices]
    lengths = np.sqrt(documents._replace(data=values * values).lengths(), dtype=np.float32)
    numbers = np.cumsum(np.bincount(documents.indices, minlength=1) > 0, dtype=np.int32) - 1
    return Counts(
        documents.indptr, numbers[documents.indices], values / np.repeat(lengths, np.diff(documents.indptr))
    )
