"""The state of a collapsed Gibbs sampler, and its moves.

All work is cut into parts by the size of the corpus, not by the number of threads, and so is the result.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma

from lda_engine.counts import Shards
from lda_engine.errors import LimitExceededError
from lda_engine.fitting.likelihood import settings
from lda_engine.fitting.likelihood.priors import bounded_alpha
from lda_engine.kernels.blocks import Sweep, Tokens, count_blocks, place_tokens
from lda_engine.kernels.gibbs import FullCounts
from lda_engine.kernels.sparse_gibbs import SparseCounts
from lda_engine.kernels.table import Table, inverse_totals, pad_alpha, zero_table
from lda_engine.threads import Result, available_cores, run_tasks

MAX_TOKENS = 1_000_000_000  # each takes 10 bytes of memory
MAX_TOPICS = 2**15 - 1  # a token's topic is an int16
MAX_REPEATS = 2**24
"""Of one word in the corpus, and of tokens in one document: float32 counts no higher one by one."""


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
        self._n_words, self._n_parts = n_words, 1
        while (
            self._n_parts < settings.MOST_PARTS
            and (2 * self._n_parts) ** 2 * settings.SMALLEST_BLOCK <= self.n_tokens
        ):
            self._n_parts *= 2
        self._kind = FullCounts if self._n_topics <= settings.MOST_TOPICS_IN_FULL else SparseCounts
        self._lay_out(shards, frequency)
        self.count()

    def _lay_out(self, shards: Shards, frequency: NDArray[np.number]) -> None:
        n_parts, word_part = self._n_parts, np.empty(self._n_words, np.int64)
        there_and_back = np.concatenate((np.arange(n_parts), np.arange(n_parts)[::-1]))
        word_part[np.argsort(-frequency, kind="stable")] = np.resize(there_and_back, self._n_words)
        first_block = (np.cumsum(self._lengths) * n_parts / (self.n_tokens + 1)).astype(np.int64) * n_parts

        sizes, first = np.zeros(n_parts * n_parts, np.int64), 0
        for shard in shards:
            count_blocks(shard, first_block[first:], word_part, sizes)
            first += shard.n_documents
        self._bounds = np.append(0, np.cumsum(sizes))
        self.tokens = Tokens(
            np.zeros(self.n_tokens, np.int32),
            np.zeros(self.n_tokens, np.int32),
            self._rng.integers(self._n_topics, size=self.n_tokens, dtype=np.int16),
        )
        ends, first, mixed, seed = self._bounds[:-1].copy(), 0, self._kind.most_mixed, self._seed()
        for shard in shards:
            place_tokens(
                shard, first, first_block[first:], word_part, ends.copy(), ends, mixed, seed, self.tokens
            )
            first += shard.n_documents

    def _seed(self) -> np.uint64:
        return self._rng.integers(2**64, dtype=np.uint64)

    def count(self, pseudo_counts: Table | None = None) -> None:
        """Count the assignment afresh, on top of `pseudo_counts`, which has a row for each word."""
        table = zero_table(self._n_words, self._n_topics)
        if pseudo_counts is not None:
            # Whole sixty-fourths, so that adding and removing tokens stays exact in float32.
            table[:] = np.round(pseudo_counts * 64) / 64
        self._totals = table.sum(axis=0, dtype=np.float64)
        self._totals += np.bincount(self.tokens.topics, minlength=len(self._totals))
        self._counts = self._kind(self.tokens, len(self._lengths), self._n_topics, table)

    def sweep(self) -> None:
        """Redraw every token once."""
        # Twice the width keeps threads off each other's cache lines.
        totals, done = np.tile(self._totals, (self._n_parts, 2)), np.zeros(len(self._bounds), np.int64)
        sweep = Sweep(
            self._bounds, done, totals, pad_alpha(self.alpha), self.eta, self._n_topics, self._seed()
        )
        n_threads = min(self._n_threads or available_cores(), self._n_parts)
        run_tasks(lambda _: self._counts.sample(sweep), n_threads, n_threads)
        self._totals += (totals[:, : len(self._totals)] - self._totals).sum(axis=0)

    def _by_part(self, size: int, work: Callable[[int, int], Result]) -> list[Result]:
        """What `work` gives for each part of the range up to `size`."""
        bounds = np.linspace(0, size, self._n_parts + 1).astype(int).tolist()
        return run_tasks(lambda part: work(bounds[part], bounds[part + 1]), self._n_parts, self._n_threads)

    def _gains(self, prior: NDArray[np.float64], *, of_words: bool) -> NDArray[np.float64]:
        n_rows, padded = self._n_words if of_words else len(self._lengths), pad_alpha(prior)
        parts = self._by_part(n_rows, lambda start, stop: self._counts.gains(of_words, start, stop, padded))
        return np.asarray(np.sum(parts, axis=0)[: self._n_topics])

    def learn_alpha(self) -> None:
        """One step of Minka's fixed point."""
        lengths, repeats = self._distinct_lengths
        alpha_sum = self.alpha.sum()
        whole = repeats @ (digamma(lengths + alpha_sum) - digamma(alpha_sum))
        self.alpha = bounded_alpha(
            self.alpha * self._gains(self.alpha, of_words=False) / whole, self.mean_length
        )

    def learn_eta(self) -> None:
        """One step of Minka's fixed point, for a symmetric prior."""
        gain = self._gains(np.full(self._n_topics, self.eta), of_words=True).sum()
        eta_sum = self._n_words * self.eta
        whole = self._n_words * (digamma(self._totals + eta_sum) - digamma(eta_sum)).sum()
        self.eta = float(np.clip(self.eta * gain / whole, *settings.ETA_RANGE))

    def add_counts(self, table: Table) -> None:
        """Add each word's count in each topic, pseudo-counts included."""
        self._by_part(self._n_words, lambda start, stop: self._counts.add_words(start, stop, table))

    def perplexity(self) -> float:
        """In-sample perplexity under the current assignment."""
        inverse = inverse_totals(self._totals + self._n_words * self.eta, self._n_topics)
        alpha = pad_alpha(self.alpha)
        parts = self._by_part(
            self.n_tokens,
            lambda start, stop: self._counts.log_likelihood(start, stop, alpha, self.eta, inverse),
        )
        # Over all documents, the product would wake BLAS's threads, which then spin on the sampler's cores.
        lengths, repeats = self._distinct_lengths
        normalisers = repeats @ (lengths * np.log(lengths + self.alpha.sum()))
        return float(np.exp((normalisers - sum(parts)) / self.n_tokens))
