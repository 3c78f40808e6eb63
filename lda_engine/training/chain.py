"""The state of a collapsed Gibbs sampler, and its moves.

Documents and words are each cut into P parts. Blocks that share neither can be swept at the same
time (Yan, Xu & Qi 2009), so only the topic totals are ever stale. P follows the size of the corpus,
not the number of threads, and so does the result.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma

from lda_engine.counts import Shards
from lda_engine.errors import LimitExceededError
from lda_engine.kernels import gibbs
from lda_engine.kernels.table import Table, inverse_totals, zero_table
from lda_engine.threads import run_tasks
from lda_engine.training.types import ETA_RANGE, bounded_alpha

MAX_TOKENS = 1_000_000_000  # each takes 10 bytes of memory
MAX_TOPICS = 2**15 - 1  # a token's topic is an int16
MAX_REPEATS = 2**24
"""Of one word in the corpus, and of tokens in one document: float32 counts no higher one by one."""
_EXACT_BELOW_TOKENS = 20_000  # with few tokens, stale totals would matter, and speed does not
_LAG = 128  # tokens between renewals of 1 / totals, each of which costs K divisions
_SMALLEST_BLOCK = 15_000
"""Tokens. A smaller block is swept in little more time than it takes to wake a thread."""
_MOST_PARTS = 16  # each part misses the others' changes to the totals, so more parts are less exact


def _check_limit(what: str, found: float, limit: int) -> None:
    if found > limit:
        raise LimitExceededError(f"The sampler holds at most {limit:,} {what}, and there are {found:,.0f}.")


class Chain:
    """Every token's topic. The shards' counts must be whole numbers."""

    def __init__(
        self,
        shards: Shards,
        n_words: int,
        alpha: NDArray[np.float64],
        eta: float,
        rng: np.random.Generator,
        n_threads: int | None,
    ) -> None:
        self.alpha, self.eta = alpha, eta
        self._rng, self._n_threads, self._n_topics = rng, n_threads, len(alpha)
        self._lengths = np.concatenate([shard.lengths() for shard in shards])
        self.n_tokens = int(self._lengths.sum())
        self.mean_length = self.n_tokens / max(int(np.count_nonzero(self._lengths)), 1)
        self._distinct_lengths = np.unique(self._lengths, return_counts=True)
        frequency = sum((np.bincount(s.indices, s.data, n_words) for s in shards), np.zeros(n_words))
        _check_limit("topics", self._n_topics, MAX_TOPICS)
        _check_limit("tokens", self.n_tokens, MAX_TOKENS)
        _check_limit("tokens of one word or document", max(frequency.max(), self._lengths.max()), MAX_REPEATS)
        self._lay_out(shards, frequency)
        self.document_topic = zero_table(len(self._lengths), self._n_topics)
        self.word_topic = zero_table(n_words, self._n_topics)
        self.count()
        self._scratch = [gibbs.allocate_scratch(self._n_topics) for _ in self._starts]

    def _lay_out(self, shards: Shards, frequency: NDArray[np.number]) -> None:
        n_words, n_parts = len(frequency), 1
        while n_parts < _MOST_PARTS and (2 * n_parts) ** 2 * _SMALLEST_BLOCK * n_parts**2 <= self.n_tokens:
            n_parts *= 2
        word_part = np.empty(n_words, np.int64)
        there_and_back = np.concatenate((np.arange(n_parts), np.arange(n_parts)[::-1]))
        word_part[np.argsort(-frequency, kind="stable")] = np.resize(there_and_back, n_words)
        document_part = (np.cumsum(self._lengths) * n_parts / (self.n_tokens + 1)).astype(np.int64)

        sizes, first = np.zeros((n_parts, n_parts), np.int64), 0
        for shard in shards:
            gibbs.count_blocks(shard, document_part[first:], word_part, sizes)
            first += shard.n_documents
        self._starts = np.cumsum(sizes).reshape(sizes.shape) - sizes
        self._stops, first = self._starts.copy(), 0
        self.tokens = gibbs.Tokens(
            np.zeros(self.n_tokens, np.int32),
            np.zeros(self.n_tokens, np.int32),
            self._rng.integers(self._n_topics, size=self.n_tokens, dtype=np.int16),
        )
        for shard in shards:
            uniform = self._rng.random(int(shard.data.sum(dtype=np.float64)), np.float32)
            gibbs.place_tokens(
                shard, first, document_part[first:], word_part, self._stops, uniform, self.tokens
            )
            first += shard.n_documents

    def _tables(self) -> gibbs.Tables:
        return gibbs.Tables.of(self.document_topic, self.word_topic, self.alpha, self.eta)

    def count(self, pseudo_counts: Table | None = None) -> None:
        """Count the assignment afresh, on top of `pseudo_counts`, which has the shape of `word_topic`."""
        self.document_topic[:] = 0
        # Whole sixty-fourths, so that adding and removing tokens stays exact in float32.
        self.word_topic[:] = 0 if pseudo_counts is None else np.round(pseudo_counts * 64) / 64
        gibbs.count_assignment(self.tokens, self._tables())
        self._totals = self.word_topic.sum(axis=0, dtype=np.float64)

    def sweep(self) -> None:
        """Redraw every token once."""
        tables, seed, n_parts = self._tables(), self._rng.integers(2**64, dtype=np.uint64), len(self._starts)
        lag = 1 if self.n_tokens < _EXACT_BELOW_TOKENS else _LAG
        unrolled = gibbs.unrolling(self._n_topics)
        for turn in range(n_parts):
            # Twice the width keeps threads off each other's cache lines.
            totals = np.tile(self._totals, (n_parts, 2))

            def sweep_block(part: int, turn: int = turn, totals: NDArray[np.float64] = totals) -> None:
                block = (part + turn) % n_parts, part
                start, stop = self._starts[block], self._stops[block]
                gibbs.sample(
                    self.tokens, start, stop, tables, totals[part], lag, seed, self._scratch[part], unrolled
                )

            run_tasks(sweep_block, n_parts, self._n_threads)
            self._totals += (totals[:, : len(self._totals)] - self._totals).sum(axis=0)

    def learn_alpha(self) -> None:
        """One step of Minka's fixed point."""
        gains = gibbs.alpha_gains(self._tables())
        lengths, repeats = self._distinct_lengths
        alpha_sum = self.alpha.sum()
        whole = repeats @ (digamma(lengths + alpha_sum) - digamma(alpha_sum))
        self.alpha = bounded_alpha(self.alpha * gains / whole, self.mean_length)

    def learn_eta(self) -> None:
        """One step of Minka's fixed point, for a symmetric prior."""
        n_words, gain = len(self.word_topic), gibbs.eta_gain(self._tables())
        eta_sum = n_words * self.eta
        whole = n_words * (digamma(self._totals + eta_sum) - digamma(eta_sum)).sum()
        self.eta = float(np.clip(self.eta * gain / whole, *ETA_RANGE))

    def perplexity(self) -> float:
        """In-sample perplexity under the current assignment."""
        inverse = inverse_totals(self._totals + len(self.word_topic) * self.eta, self._n_topics)
        tables, parts = self._tables(), np.zeros(len(self._starts))

        def score(part: int) -> None:
            parts[part] = gibbs.log_likelihood(
                self.tokens, self._starts[part, 0], self._stops[part, -1], tables, inverse
            )

        run_tasks(score, len(parts), self._n_threads)
        normalisers = self._lengths @ np.log(self._lengths + self.alpha.sum())
        return float(np.exp((normalisers - parts.sum()) / self.n_tokens))
