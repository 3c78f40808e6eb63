"""How often each term occurs, and the filters that choose the vocabulary by it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus.storage import Batch
from lda_engine.errors import EmptyVocabularyError
from lda_engine.kernels.compiler import kernel
from lda_engine.text.options import TextOptions

# A word in nearly every document, as a footer's is, tells no topic from another.
_DEFAULT_MAX_DF = 0.95
# Each word costs a number for every topic, in training and in serving.
_DEFAULT_MAX_FEATURES = 50_000
# A small corpus has no words to spare, while a large one repeats even its typing errors.
_FEW_DOCUMENTS = 100
_MANY_DOCUMENTS, _MANY_TOKENS = 10_000, 500_000

Mask = NDArray[np.bool_]


class Frequencies:
    def __init__(self, n_terms: int) -> None:
        self.n_documents = 0
        self.tokens = np.zeros(n_terms, np.int64)
        self.documents = np.zeros(n_terms, np.int64)
        self.given = np.zeros(n_terms, np.bool_)
        """Whether the term came in a document of tokens or counts."""
        self._last_document = np.full(n_terms, -1, np.int64)

    def add(self, batch: Batch) -> None:
        _tally(
            batch.ids,
            batch.weights,
            batch.ends,
            self.n_documents,
            self.tokens,
            self.documents,
            self._last_document,
        )
        self.n_documents += len(batch.ends)
        if not batch.is_text:
            self.given[batch.ids] = True


@dataclass(frozen=True)
class Selection:
    kept: Mask
    too_common: Mask
    options: TextOptions
    """With the filters that were applied in place of those left open."""


def select(
    frequencies: Frequencies,
    options: TextOptions,
    *,
    always: Mask,
    may_be_empty: bool,
    inherited: TextOptions | None = None,
) -> Selection:
    """Apply `min_df`, `max_df` and `max_features` in turn, to all terms but those marked `always`.

    A filter that was asked for applies to every term, and may leave none, which is an error. A default
    applies only to terms from text, and is given up rather than leave none.
    So is a filter that is the same in `inherited`, a parent's options.
    """
    n, df = frequencies.n_documents, frequencies.documents
    kept = df > 0
    is_large = n >= _MANY_DOCUMENTS and frequencies.tokens.sum() >= _MANY_TOKENS
    defaults = {
        "max_df": 1.0 if n < _FEW_DOCUMENTS else _DEFAULT_MAX_DF,
        "min_df": 1 if n < _FEW_DOCUMENTS else 5 if is_large else 2,
    }
    resolved: dict[str, float | None] = {}
    too_common = np.zeros_like(kept)
    for name, default in defaults.items():
        asked: float | None = getattr(options, name)
        if asked and asked == getattr(inherited, name, None) and _fails(name, asked, df[kept], n).all():
            asked = None
        value = default if asked is None else asked
        fails = _fails(name, value, df, n)
        fails &= kept & ~always
        if asked is None:
            fails &= ~frequencies.given
            if not (kept & ~fails).any() or frequencies.given[kept].all():
                value, fails = 1 if name == "min_df" else 1.0, np.zeros_like(kept)
        elif not may_be_empty and not (kept & ~fails).any():
            raise _emptied(name, value, df[kept], n, after_max_df=bool(too_common.any()))
        resolved[name], kept = value, kept & ~fails
        if name == "max_df":
            too_common = fails

    exempt = kept & (always if options.max_features else always | frequencies.given)
    ranked = np.flatnonzero(kept & ~exempt)
    resolved["max_features"] = most = options.max_features or (_DEFAULT_MAX_FEATURES if len(ranked) else None)
    if most is not None:
        room = max(0, most - int(np.count_nonzero(kept & always)))
        kept[ranked[np.argsort(-frequencies.tokens[ranked], kind="stable")[room:]]] = False
    return Selection(kept, too_common, options.model_copy(update=resolved))


def _fails(name: str, value: float, df: NDArray[np.int64], n: int) -> Mask:
    # Shares are compared as shares: 0.07 * 100 is a little more than 7.
    if name == "min_df":
        return (df / n if value < 1 else df) < value
    return (df / n if value <= 1 else df) > value


def _emptied(
    name: str, value: float, df: NDArray[np.int64], n: int, *, after_max_df: bool
) -> EmptyVocabularyError:
    if name == "max_df":
        cause = f"the rarest is in {df.min():,} of {n:,} documents. Raise it"
    elif after_max_df:
        cause = f"`text.max_df` left none that is in more than {df.max():,} of {n:,} documents. Lower it"
    else:
        cause = f"none is in more than {df.max():,} of {n:,} documents. Lower it"
    return EmptyVocabularyError(f"`text.{name}` = {value} removes every word: {cause}, or leave it out.")


@kernel
def _tally(
    ids: NDArray[np.int32],
    weights: NDArray[np.float32],
    ends: NDArray[np.int64],
    first_document: int,
    tokens: NDArray[np.int64],
    documents: NDArray[np.int64],
    last_document: NDArray[np.int64],
) -> None:
    start = 0
    for document, end in enumerate(ends, first_document):
        for at in range(start, end):
            term = ids[at]
            if term >= 0:
                tokens[term] += np.int64(weights[at]) if len(weights) else 1
                documents[term] += last_document[term] != document
                last_document[term] = document
        start = end
