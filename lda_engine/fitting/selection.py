"""Choosing the number of topics by how stable they are or, for likelihood, by perplexity and coherence."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from lda_engine.corpus.subsets import hold_out, sample
from lda_engine.evaluation import measures
from lda_engine.evaluation.top_words import top_words
from lda_engine.families import damped
from lda_engine.fitting import fit
from lda_engine.fitting.run import TrainingRun
from lda_engine.fitting.topic_id import settings
from lda_engine.fitting.topic_id.stability import stablest_size
from lda_engine.limits import Limits
from lda_engine.progress import Progress

_VALIDATION_SHARE = 0.2  # most documents must go to the fits, or the best K would be that of a smaller corpus
_MOST_TOPICS = 200  # on real text perplexity keeps improving for long, so the search needs an end
_GROWTH = 1.5  # reaches `_MOST_TOPICS` in about a dozen fits
_REFINEMENTS = 2  # each halves the gaps, which leaves steps of about a tenth
_MOST_TRIALS = 1 + math.ceil(math.log(_MOST_TOPICS / 2, _GROWTH)) + 2 * _REFINEMENTS
_AS_GOOD = 0.02
"""Perplexities count as equal within this share of the best one's logarithmic gain over a single topic.

Smaller differences are left to coherence, or the largest K would nearly always win.
"""


class Candidate(BaseModel):
    """One number of topics that `auto` tried."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    n_topics: int = Field(description="The number of topics.")
    stability: float | None = Field(
        None, description="Under `topic_id`: how far independent groupings of the documents agree, up to 1."
    )
    perplexity: float | None = Field(
        None, description="Under `likelihood`: document-completion perplexity; lower is better."
    )
    coherence: float | None = Field(None, description="Under `likelihood`: the topics' mean NPMI.")
    diversity: float | None = Field(
        None, description="Under `likelihood`: the share of distinct words among the topics' top words."
    )
    chosen: bool = Field(description="Whether the model was trained with this number.")


class _Trial(NamedTuple):
    perplexity: float
    coherence: float
    diversity: float


def choose_n_topics(run: TrainingRun, limits: Limits) -> tuple[Candidate, ...]:
    """The candidates that were tried, by size, with one chosen."""
    least = max(min(2, run.sample.n_documents), len(run.options.seed_topics or ()))
    most = min(_MOST_TOPICS, limits.max_topics, limits.max_model_cells // run.n_words)
    most_trials = len(set(run.options.candidates or ())) or _MOST_TRIALS

    def report(n_trials: int) -> None:
        run.progress(Progress(stage="selecting", iteration=n_trials, max_iter=most_trials))

    return (_by_stability if run.for_topic_id else _by_perplexity)(run, min(least, most), most, report)


def _by_stability(
    run: TrainingRun, least: int, most: int, report: Callable[[int], None]
) -> tuple[Candidate, ...]:
    drawn, options = run.sample, run.options
    entries = min(settings.CHOICE_ENTRIES, settings.CHOICE_DOCUMENTS * len(drawn.data) // drawn.n_documents)
    documents = damped(run.families.merge(sample([drawn], entries, options.seed)))
    # Each step passes over a table of all words, and one that only one document has draws it nowhere.
    shared = np.bincount(documents.indices) > 1
    documents = documents.where(shared[documents.indices])
    documents = documents._replace(indices=np.cumsum(shared, dtype=np.int32)[documents.indices] - 1)
    best, tried = stablest_size(
        documents, options.candidates, (least, most), options.seed, run.n_threads, report
    )
    return tuple(Candidate(n_topics=k, stability=tried[k].stability, chosen=k == best) for k in sorted(tried))


def _by_perplexity(
    run: TrainingRun, least: int, most: int, report: Callable[[int], None]
) -> tuple[Candidate, ...]:
    drawn, tried = run.sample, dict[int, _Trial]()
    keys = np.random.default_rng(run.options.seed).random(drawn.n_documents)
    held = hold_out(np.ones(len(keys), np.bool_), _VALIDATION_SHARE, keys)
    documents, validation = ([drawn.take(np.flatnonzero(rows))] for rows in (~held, held))

    def score(n_topics: int) -> _Trial | None:
        options = run.fit_options(n_topics)
        found = fit(documents, run.n_words, options, progress=lambda _: report(len(tried) + 1))
        perplexity, words = (
            measures.perplexity(found.beta, found.alpha, validation, run.n_threads),
            top_words(found.beta),
        )
        coherence = measures.coherence(words, run.n_words, documents).mean()
        return None if perplexity is None else _Trial(perplexity, coherence, measures.diversity(words))

    if (single := score(1)) is None:  # too few documents to hold any out
        return (Candidate(n_topics=min(run.options.candidates or [least]), chosen=True),)

    def attempt(n_topics: int) -> int:
        """Try this number too. Returns the most coherent and distinct of those that predict best."""
        tried[n_topics] = tried.get(n_topics) or score(n_topics) or single
        lowest = min(trial.perplexity for trial in tried.values())
        ceiling = lowest * max(single.perplexity / lowest, 1) ** _AS_GOOD
        good = [size for size, trial in tried.items() if trial.perplexity <= ceiling]
        return max(good, key=lambda size: ((1 + tried[size].coherence) * tried[size].diversity, -size))

    if run.options.candidates:
        *_, best = map(attempt, run.options.candidates)
    else:
        best = _search(attempt, least, max(least, min(most, drawn.n_documents // 2)))
    return tuple(Candidate(n_topics=k, **tried[k]._asdict(), chosen=k == best) for k in sorted(tried))


def _search(attempt: Callable[[int], int], least: int, most: int) -> int:
    """Grow until two steps in a row bring nothing, then halve the gaps around the best."""
    sizes = [least]
    best = attempt(least)
    while sizes[-1] < most and best in sizes[-2:]:
        sizes.append(min(math.ceil(sizes[-1] * _GROWTH), most))
        best = attempt(sizes[-1])
    for _ in range(_REFINEMENTS):
        place = sizes.index(best)
        middles = {(best + neighbour) // 2 for neighbour in sizes[max(place - 1, 0) : place + 2]}
        for size in sorted(middles):
            best = attempt(size)
        sizes = sorted({*sizes, *middles})
    return best
