"""The topics of an edited model, and their numbers."""

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from lda_engine.families import FILLER, Families
from lda_engine.fitting.topic_id.weighting import weighted_beta
from lda_engine.inference import as_probabilities
from lda_engine.model.model import Model
from lda_engine.model.parameters import Parameters, sparse_counts
from lda_engine.options import TrainOptions
from lda_engine.router import NO_COLUMN, Router


@dataclass(frozen=True, eq=False)
class Row:
    """Where a topic of the edited model comes from."""

    sources: list[int]
    """The earlier topics. It has the key of the first, unless `is_new`."""
    portion: NDArray[np.float32] | None = None
    """(V,) for a part of a split topic: its share of each word."""
    is_new: bool = False

    @property
    def is_edited(self) -> bool:
        return len(self.sources) > 1 or self.portion is not None

    def of(self, table: NDArray[np.float32]) -> NDArray[np.float32]:
        """Its words, from a table of the earlier topics'."""
        words: NDArray[np.float32] = table[self.sources].sum(axis=0)
        return words if self.portion is None else words * self.portion


def arranged(parent: Model, options: TrainOptions, portions: dict[int, NDArray[np.float32]]) -> list[Row]:
    """By their ids. New parts, and then the last topics, take the ids that a merge frees."""
    rows = {k: Row([k]) for k in range(parent.n_topics)}
    for keys in options.merge or ():
        first, *others = sources = [*map(parent.topic_keys.index, keys)]
        rows = {k: row for k, row in rows.items() if k not in others} | {first: Row(sources)}
    rows |= {k: Row([k], parts[0]) for k, parts in portions.items()}
    added = [Row([k], part, is_new=True) for k, parts in portions.items() for part in parts[1:]]
    n_topics = len(rows) + len(added)
    moving = chain(added, (row for k, row in rows.items() if k >= n_topics))
    return [rows.get(k) or next(moving) for k in range(n_topics)]


def edited_parameters(before: Parameters, rows: list[Row]) -> Parameters:
    firsts, edited = [row.sources[0] for row in rows], np.array([row.is_edited for row in rows])
    table = before.word_counts(1.0)
    counts = np.array([row.of(table) for row in rows])
    fractions = [
        1 if row.portion is None else row.portion @ table[k] / max(table[k].sum(), 1e-30) or 1e-6
        for k, row in zip(firsts, rows, strict=True)
    ]

    def added_up(values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.array([values[row.sources].sum() * f for row, f in zip(rows, fractions, strict=True)])

    beta, alpha = before.beta[firsts], before.alpha[firsts]
    if before.contrast == 1 or before.counts is None:
        joint = before.beta * np.maximum(before.shares, 1e-9).astype(np.float32)[:, None]
        beta[edited] = as_probabilities(np.array([row.of(joint) for row in rows if row.is_edited]))
        alpha = added_up(before.alpha).clip(1e-12, 1e12)
    else:
        # Such a beta has an arbitrary factor on each word, which the other topics' rows fix. A split's parts
        # take only its root, or it would tilt the balance between them.
        anew = weighted_beta(counts, families_in(before), before.eta or 1.0)
        factors = (beta[~edited].sum(axis=0) + 1e-12) / (anew[~edited].sum(axis=0) + 1e-12)
        powers = np.array([1 if row.portion is None else 0.5 for row in rows], np.float32)
        beta[edited] = as_probabilities(anew[edited] * factors ** powers[edited, None])
    return replace(
        before,
        beta=beta,
        counts=before.counts and sparse_counts(counts),
        alpha=alpha,
        topic_scale=np.array([before.topic_scale[row.sources].max() for row in rows]),
        topic_tokens=added_up(before.topic_tokens),
        router=before.router and _edited_router(before.router, rows),
        profiles=(),
    )


def _edited_router(router: Router, rows: list[Row]) -> Router | None:
    """A merged topic has its first column, which takes over the clues of any that is left with no topic."""
    owned = [[c for c in router.column_of_topic[row.sources].tolist() if c != NO_COLUMN] for row in rows]
    firsts = [columns[0] if columns else NO_COLUMN for columns in owned]
    weights, bias = router.weights.copy(), router.bias.copy()
    for first, columns in zip(firsts, owned, strict=True):
        for orphan in set(columns).difference(firsts):
            weights[:, first] = np.maximum(weights[:, first], weights[:, orphan])
            bias[first] = max(bias[first], bias[orphan])
    return replace(router, weights=weights, bias=bias).for_topics(np.array(firsts))


def families_in(parameters: Parameters) -> Families:
    families = Families(parameters.pipeline.families(parameters.vocabulary), parameters.term_frequency)
    shown = parameters.word_families
    return families if shown is None else families.hiding(families.of_word[shown == FILLER])
