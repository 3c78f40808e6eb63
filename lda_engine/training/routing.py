"""Fitting for the topic id: each topic is counted from a group of whole documents, by its telling words.

Fitting for likelihood shares a document's words among topics, and so forms topics of style and of
everyday words, which then win the documents that they should not.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.kernels.table import Table, Topics, as_matrix, by_word, pad_alpha, zero_table
from lda_engine.training.categories import group_by_category, sharpen, weights_of
from lda_engine.training.estimate import Estimate
from lda_engine.training.grouping import Problem, add_members, group
from lda_engine.training.types import FitOptions, FittedTopics, Start
from lda_engine.training.words import FILLER, Families, damped

ALPHA_SUM = 0.5
"""Small, so that a short text gets a clear answer. Equal for all topics, because in a text with fewer words
than there are topics, the E-step turns a slight lead in alpha into a certain win."""
_ETA_SHARE, _MOST_ETA = 0.5, 2.0
"""Eta is this share of a topic's mean count of a word, up to a bound. It is far more than likelihood would
choose, so that a word with little to tell follows the others. Still more would blur real mixtures."""
_ANCHOR = 0.8
"""How far the sample's documents stay in their groups. The E-step alone would drift to a worse sorting."""
_TAUGHT_ANCHOR = 0.9  # however small the sample, since the E-step knows nothing of categories


class RoutingEstimate(Estimate):
    """`counts` holds the damped words of the documents that the E-step gave to each topic."""

    whole_documents = True

    def __init__(
        self,
        sample: Counts,
        n_tokens: float,
        families: Families,
        options: FitOptions,
        start: Start,
        keep_alive: Callable[[], None],
    ) -> None:
        """Groups the `sample` of a corpus with `n_tokens`. `start` is about the sample's documents."""
        n_topics, lengths = options.n_topics, sample.lengths()
        known, documents = start.categorised, damped(families.merge(sample))
        weights = np.ones(len(lengths), np.float32) if known is None else weights_of(known.of_row)
        documents.data[:] *= np.repeat(weights, np.diff(documents.indptr))

        def by_family(topic_word: NDArray[np.floating] | None) -> Table:
            """On the scale of `documents`."""
            if topic_word is None:
                return zero_table(families.matrix.shape[1], n_topics)
            return by_word(topic_word @ families.matrix * (documents.data.sum() / n_tokens))

        problem = Problem(
            documents=documents,
            prior=by_family(start.prior_counts if start.plain_prior is None else start.plain_prior),
            n_groups=n_topics,
            embedded=start.embedded,
            n_threads=options.n_threads,
        )
        rng = np.random.default_rng(options.seed)
        grouped = partial(group, rng=rng, keep_alive=keep_alive)
        if known is None:
            found, self._categories = grouped(problem, by_family(start.topic_word)), None
        else:
            found, self._categories = group_by_category(problem, by_family(start.topic_word), known, grouped)
            found.refine(keep_alive)

        self.families = families.with_filler(documents, found.counts, taught=known is not None)
        is_telling = self.families.of_word != FILLER
        self._weights = (found.emphasis()[families.of_word] * is_telling)[:, None]
        share = lengths.sum() / n_tokens
        counts = zero_table(len(families.of_word), n_topics)
        memberships = found.memberships * (weights / weights.mean())[:, None]
        add_members(damped(sample), memberships, counts, options.n_threads)
        # Weighted counts are scaled back to tokens. A topic with no document here takes the common factor.
        tokens, weighted = lengths @ found.memberships, (counts * self._weights).sum(axis=0, dtype=np.float64)
        common = lengths.sum() / max(weighted.sum(), 1e-12)
        self._scale = ((tokens + 1) / (weighted + 1 / common)).astype(np.float32)
        counts /= np.float32(share)
        alpha = np.full(n_topics, ALPHA_SUM / n_topics) if options.alpha is None else options.alpha
        eta = options.eta or min(
            _ETA_SHARE * n_tokens / (n_topics * self.families.matrix.shape[1]), _MOST_ETA
        )
        prior = None if start.prior_counts is None else by_word(start.prior_counts)
        super().__init__(counts, prior, np.array(alpha, np.float64), eta, n_tokens, learns_alpha=False)

        self._anchor, self._anchor_share = counts * self._weights * self._scale, np.float32(_ANCHOR * share)
        if known is not None:
            self._anchor_share = np.float32(_TAUGHT_ANCHOR)
            if not len(known.of_topic):  # an update's documents would speak against the categories they lack
                sharpened = sharpen(
                    found.problem,
                    families.matrix.T @ as_matrix(self._anchor, n_topics),
                    eta,
                    families.contrast,
                    keep_alive,
                )
                self._anchor = by_word(families.share_out(sharpened.T))

    def own_counts(self) -> Table:
        counts: Table = self.counts * self._weights
        counts *= self._scale * (1 - self._anchor_share)
        counts += self._anchor_share * self._anchor
        return counts

    def complete(self, fitted: FittedTopics) -> FittedTopics:
        return replace(fitted, families=self.families, categories=self._categories)

    def topics(self) -> Topics:
        beta = self.families.beta(self.word_topic().T, self.eta)
        return Topics(by_word(beta), pad_alpha(self.alpha), len(self.alpha))
