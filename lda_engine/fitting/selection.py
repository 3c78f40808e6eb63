"""Choosing the number of topics by held-out perplexity and coherence."""

import math
from collections.abc import Callable

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from lda_engine.corpus.subsets import hold_out, sample
from lda_engine.counts import Counts
from lda_engine.errors import InvalidOptionsError
from lda_engine.evaluation import measures
from lda_engine.evaluation.top_words import top_words
from lda_engine.fitting import fit
from lda_engine.fitting.run import TrainingRun
from lda_engine.inference import EStep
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
_ROUTING_ENTRIES = 300_000  # a fit for the topic id is several in one, so it gets a smaller sample
_MOST_ROUTES = 100  # more than anyone routes to, and the largest fits take most of the time
_ROUTES_AS_GOOD = 0.05  # the same for the topic id, where the fewest topics among equals win
_SPLITS = 6  # of each document into halves; one alone is noisy on short texts
_TOPIC_WEIGHTS = np.linspace(0.1, 0.9, 9)  # of a topic's words against the corpus's; the best one counts


class Candidate(BaseModel):
    """One number of topics that `auto` tried."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    n_topics: int = Field(description="The number of topics.")
    perplexity: float = Field(
        description="Document-completion perplexity, under `topic_id` from the likeliest topic alone; "
        "lower is better."
    )
    coherence: float = Field(description="Mean NPMI of the topics; higher is better.")
    diversity: float = Field(description="The share of distinct words among the topics' top words.")
    chosen: bool = Field(description="Whether the model was trained with this number.")


def choose_n_topics(run: TrainingRun, limits: Limits) -> tuple[Candidate, ...]:
    """The candidates that were tried, by size, with one chosen."""
    drawn = sample([run.sample], _ROUTING_ENTRIES, run.options.seed) if run.for_topic_id else run.sample
    keys = np.random.default_rng(run.options.seed).random(drawn.n_documents)
    held = hold_out(np.ones(len(keys), np.bool_), _VALIDATION_SHARE, keys)
    documents, validation = ([drawn.take(np.flatnonzero(rows))] for rows in (~held, held))
    tried: dict[int, Candidate] = {}
    most_trials = len(set(run.options.candidates or ())) or _MOST_TRIALS

    def score(n_topics: int) -> Candidate:
        report = Progress(stage="selecting", iteration=len(tried) + 1, max_iter=most_trials)
        options = run.fit_options(n_topics)
        found = fit(documents, run.n_words, options, progress=lambda _: run.progress(report))
        beta = found.beta
        if run.for_topic_id:
            perplexity = _routing_perplexity(run, EStep(beta, found.alpha), n_topics, *documents, *validation)
        else:
            perplexity = measures.perplexity(beta, found.alpha, validation, run.n_threads)
        if perplexity is None:
            raise InvalidOptionsError("There are too few documents for `auto`. Give `n_topics` as a number.")
        words = top_words(beta, found.families.of_word if found.families else None)
        return Candidate(
            n_topics=n_topics,
            perplexity=perplexity,
            coherence=measures.coherence(words, run.n_words, documents).mean(),
            diversity=measures.diversity(words),
            chosen=False,
        )

    def attempt(n_topics: int) -> int:
        """Try this number too, and return the best so far."""
        if n_topics not in tried:
            tried[n_topics] = score(n_topics)
        return (_fewest if run.for_topic_id else _best)(list(tried.values()), baseline)

    baseline = score(1).perplexity
    if run.options.candidates:
        for n_topics in run.options.candidates:
            best = attempt(n_topics)
    else:
        least = max(2, len(run.options.seed_topics or ()))
        most = min(
            _MOST_ROUTES if run.for_topic_id else _MOST_TOPICS,
            limits.max_topics,
            limits.max_model_cells // run.n_words,
        )
        best = _search(attempt, least, max(least, min(most, drawn.n_documents // 2)))
    return tuple(tried[k].model_copy(update={"chosen": k == best}) for k in sorted(tried))


def _routing_perplexity(
    run: TrainingRun, e_step: EStep, n_topics: int, documents: Counts, validation: Counts
) -> float | None:
    """How well the topic id of half a document's words predicts the other half.

    A topic predicts by the plain words of its `documents`, since beta is no measure of fit here.
    A word's repeats and inflections count once and stay on one side, or they would predict each other.
    """
    if not validation.n_documents:
        return None
    families, n_families = run.families, run.families.matrix.shape[1]
    merged = families.merge(documents)
    topic_ids = measures.likeliest_topics(e_step, documents, run.n_threads)
    counts = merged._replace(data=np.ones_like(merged.data)).sums(topic_ids, n_topics, n_families)
    overall = (counts.sum(axis=0) + 0.5) / (counts.sum() + 0.5 * n_families)
    by_topic = (counts + overall) / (counts.sum(axis=1, keepdims=True) + 1)

    rng, owner = np.random.default_rng(0), measures.document_of_entry(validation)
    of_family, of_document = (rng.integers(2**_SPLITS, size=n) for n in (n_families, validation.n_documents))
    sides = of_family[families.of_word[validation.indices]] ^ of_document[owner]
    own, common = [], []
    for split in range(_SPLITS):
        shown = (sides >> split) % 2 == 1
        seen, unseen = validation.where(shown), families.merge(validation.where(~shown))
        rows = measures.document_of_entry(unseen)
        routed = np.diff(seen.indptr)[rows] > 0
        topics, words = measures.likeliest_topics(e_step, seen, run.n_threads)[rows], unseen.indices
        own.append(np.where(routed, by_topic[topics, words], overall[words]))
        common.append(overall[words])
    of_topic, of_corpus = np.concatenate(own), np.concatenate(common)
    if not len(of_topic):
        return None
    return math.exp(-max(np.log(w * of_topic + (1 - w) * of_corpus).mean() for w in _TOPIC_WEIGHTS))


def _as_good(candidates: list[Candidate], baseline: float, margin: float) -> list[Candidate]:
    lowest = min(candidate.perplexity for candidate in candidates)
    ceiling = lowest * max(baseline / lowest, 1) ** margin
    return [candidate for candidate in candidates if candidate.perplexity <= ceiling]


def _fewest(candidates: list[Candidate], baseline: float) -> int:
    return min(candidate.n_topics for candidate in _as_good(candidates, baseline, _ROUTES_AS_GOOD))


def _best(candidates: list[Candidate], baseline: float) -> int:
    """Among those that predict as well as any, the one whose topics are most coherent and distinct."""
    return max(
        _as_good(candidates, baseline, _AS_GOOD),
        key=lambda candidate: ((1 + candidate.coherence) * candidate.diversity, -candidate.n_topics),
    ).n_topics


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
