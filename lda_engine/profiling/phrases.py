"""The short phrases that each topic's documents have in common, and how well each reads as a name."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.counts import Counts
from lda_engine.evaluation.top_words import top_indices
from lda_engine.families import FILLER
from lda_engine.model.labels import is_state
from lda_engine.model.parameters import Parameters
from lda_engine.model.profiles import MOST_PHRASES, Phrases, Use
from lda_engine.text.breaking import GAP, fold
from lda_engine.text.word_table import WordTable

LEAST_DOCUMENTS = 5
"""A phrase that fewer different texts have may be somebody's own words, and stays out of the model."""
_MOST_WORDS, _MOST_CHARACTERS = 4, 40
_BY_CHANCE = 3  # so many texts may share a phrase by one writer's habit, or by quoting each other
_BOUND = 0.6  # a phrase that so often goes on in one way is a fragment, as "Los" is of "Los Angeles"
_FRAGMENT, _FILLER, _SEVERAL_WORDS, _LOOSE_WORD = 0.3, 0.25, 2.2, 0.8  # factors on how well a phrase reads
_UNIT, _TAG, _NO_NOUN, _STATE = 0.2, 0.15, 0.2, 0.6
_ALWAYS = 0.9
_LEAST_MERIT = 0.008  # under it, a topic's top words name it better
_NOUN = 0.15  # a word is surely one if so many of its uses are like that in "of hockey is"
_CAPITALISED, _SHOUTED = 0.65, 0.2
_BEFORE_NOUNS = re.compile("an?|the|my|y?our|his|its|their|any|some|of|in|on|for|from|with|about|at|by")
_PRONOUN = re.compile("i|you|s?he|it|we|they|me|that|which|who")
_SPELLINGS = 25  # uses of a phrase that are looked at to spell it
_UNSPACED = "[\u0e00-\u0eff\u2e80-\u9fff]"  # Thai, Lao, Chinese and Japanese
_IS_UNSPACED = re.compile(_UNSPACED)
_BESIDE_UNSPACED = re.compile(f"(?<={_UNSPACED}) | (?={_UNSPACED})")
_AMID_UNSPACED = re.compile(f"(?<={_UNSPACED}) (?={_UNSPACED})")


class _Grams(NamedTuple):
    """The common runs of so many words."""

    at: NDArray[np.intp]
    """Which one begins at each position of the text, or -1."""
    firsts: NDArray[np.intp]
    """Where each first does."""
    uses: NDArray[np.intp]

    def uses_at(self, marked: NDArray[np.bool_]) -> NDArray[np.intp]:
        """Each one's uses that begin at these positions."""
        return np.bincount(self.at[marked & (self.at >= 0)], minlength=len(self.uses))


@dataclass(frozen=True)
class Wording:
    """Different texts, as one run of words in which a word's inflections are the same."""

    texts: Sequence[str]
    words: list[str]
    ids: NDArray[np.int32]
    documents: NDArray[np.intp]
    """The text of each position."""
    families: NDArray[np.intp]
    """By position, and -1 where no phrase may pass: at punctuation, a number or a redaction."""
    is_function: NDArray[np.bool_]
    is_filler: NDArray[np.bool_]
    is_english: bool
    bare: Callable[[str], str]

    @classmethod
    def of(cls, texts: Sequence[str], parameters: Parameters) -> "Wording":
        pipeline, table, numbers = parameters.pipeline, WordTable(), dict[str, int]()
        analyzer: Any = pipeline.analyzer()
        packed, ends = analyzer.words(texts)
        ids = table.add(packed, ends)
        words = table.words(0, len(table))
        function_words = {*pipeline.rules.model_dump()["stop_list"], *pipeline.function_words}
        shown = parameters.word_families
        filler = {
            parameters.vocabulary[w] for w in (() if shown is None else np.flatnonzero(shown == FILLER))
        }
        kinds = np.zeros((3, len(words)), np.intp) - [[1], [0], [0]]
        for at in np.flatnonzero(np.bincount(ids) > 1).tolist():
            term = analyzer.term(words[at])
            if fold(words[at]) in function_words or term in function_words:
                kinds[:, at] = numbers.setdefault(words[at], len(numbers)), True, False
            elif term is not None:
                kinds[:, at] = numbers.setdefault(analyzer.family(term), len(numbers)), False, term in filler
        documents = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0))
        families, is_function, is_filler = kinds[:, ids]
        is_english = pipeline.languages == ("en",)
        return cls(
            texts, words, ids, documents, families, is_function > 0, is_filler > 0, is_english, analyzer.bare
        )

    def phrases(self, topic_ids: NDArray[np.intp], sizes: NDArray[np.float64]) -> list[Phrases]:
        """For each topic. The texts have these topics, and are a sample of so many documents of each."""
        grams = self._common_grams()
        if not grams:
            return [{} for _ in sizes]
        forms = np.concatenate([*self._forms(grams)])
        lengths = np.repeat(np.arange(len(grams)) + 1, [len(of_size.uses) for of_size in grams])
        firsts = np.concatenate([of_size.firsts for of_size in grams])
        counts = self._documents_with(grams, topic_ids, len(sizes))
        drawn = np.maximum(np.bincount(topic_ids, minlength=len(sizes)), 1)
        everywhere = (sizes / drawn) @ counts
        found = []
        for k in range(len(sizes)):
            row = slice(counts.indptr[k], counts.indptr[k + 1])
            columns, shares = counts.indices[row], counts.data[row] / drawn[k]
            weights = (
                (shares - _BY_CHANCE / drawn[k]) * forms[columns] * (counts.data[row] >= LEAST_DOCUMENTS)
            )
            own = np.minimum(shares * sizes[k] / np.maximum(everywhere[columns], 1e-9), 1)
            text = "".join(f"\0{self.texts[d]}" for d in np.flatnonzero(topic_ids == k).tolist()).replace(
                "İ", "I"
            )
            lowered, phrases = text.lower(), Phrases()  # of the same length, without that one letter
            # By the root, so that some phrases which the topic shares with others are there for its theme.
            for at in top_indices(weights * np.sqrt(own), MOST_PHRASES) if len(columns) else ():
                if weights[at] > 0:
                    first, length = firsts[columns[at]], lengths[columns[at]]
                    words = self._words(grams[length - 1].at, first, length)
                    spelled = self._without_grammar(_spelled(words, text, lowered), words)
                    if len(spelled) <= _MOST_CHARACTERS:
                        phrases[spelled] = Use(round(weights[at], 4), round(own[at], 3))
            found.append(phrases if any(use.merit >= _LEAST_MERIT for use in phrases.values()) else {})
        return _favouring_nouns(found)

    def _common_grams(self) -> list[_Grams]:
        grams, keys = list[_Grams](), self.families
        for n in range(_MOST_WORDS):
            places = np.flatnonzero(keys >= 0)
            _, firsts, numbers, uses = np.unique(keys[places], True, True, True)
            if not (common := uses >= LEAST_DOCUMENTS).any():
                break
            at = np.full(len(keys), -1)
            at[places] = np.where(common, np.cumsum(common) - 1, -1)[numbers]
            grams.append(_Grams(at, places[firsts[common]], uses[common]))
            following = _shifted(grams[0].at, n + 1)
            goes_on = (at >= 0) & (following >= 0) & (self.documents == _shifted(self.documents, n + 1))
            keys = np.where(goes_on, at * len(keys) + following, -1)
        return grams

    def _forms(self, grams: list[_Grams]) -> Iterator[NDArray[np.float64]]:
        """For each length, how well each run reads as a name; 0 if it cannot be one."""
        is_gap, is_content = self._where(GAP.__eq__), (self.families >= 0) & ~self.is_function
        opens, closes = np.roll(is_gap, 1) & self._where(_IS_UNSPACED.match), np.roll(is_gap, -1)
        usual = (np.count_nonzero(closes & is_content) or 1) / (np.count_nonzero(is_content) or 1)
        follows_number = np.roll(self._where(lambda word: word[:1].isdigit()), 1)
        is_pronoun = self._where(_PRONOUN.fullmatch)

        # A function word that is bound to the word before, and needs none after it, is part of it: "top up".
        is_particle = np.zeros_like(is_gap)
        for pairs in grams[1:2]:
            is_bound = pairs.uses >= _BOUND * grams[0].uses[grams[0].at[pairs.firsts]]
            is_bound &= pairs.uses_at(np.roll(closes, -1)) >= usual * pairs.uses / 2
            is_particle = np.roll(np.append(is_bound, False)[pairs.at] & is_content, 1) & self.is_function
        is_loose = self.is_function & ~is_particle

        is_led = np.roll(self._where(_BEFORE_NOUNS.fullmatch), 1)

        def as_nouns(runs: _Grams, length: int) -> NDArray[np.float64]:
            rates = runs.uses_at(is_led & ~np.roll(is_content, -length)) / runs.uses
            return np.clip(rates / _NOUN, _NO_NOUN if self.is_english else 1, 1)

        nouns = np.append(as_nouns(grams[0], 1), 0)[grams[0].at]
        nouns = np.maximum(nouns, _STATE * self._where(is_state)) * is_content

        for n, runs in enumerate(grams):
            inside = runs.firsts[:, None] + np.arange(n + 1)
            loose, filler, ends = is_loose[inside], self.is_filler[inside], np.roll(closes, -n)
            may_be = is_content[runs.firsts] & ~loose[:, -1] & (loose.sum(axis=1) <= 1)
            may_be &= ~is_pronoun[inside].any(axis=1)
            may_be &= n > 0 or self._where(lambda word: len(word) > 1)[runs.firsts]
            forms = may_be * _FILLER ** filler.sum(axis=1) * _LOOSE_WORD ** loose.sum(axis=1)
            forms *= np.where((is_content[inside] & ~filler).sum(axis=1) > 1, _SEVERAL_WORDS, 1)
            forms *= np.maximum(nouns[inside].max(axis=1), as_nouns(runs, n + 1))
            # A name can end a clause, which a verb or an adjective seldom does.
            forms *= np.clip((runs.uses_at(ends) / usual + 2) / (runs.uses + 2), 0.15, 1) ** 0.6
            forms[runs.uses_at(follows_number) >= _BOUND * runs.uses] *= _UNIT  # "percent"
            forms[runs.uses_at(opens) >= _ALWAYS * runs.uses] *= _TAG  # "图文", before a caption
            forms[runs.uses_at(np.roll(is_particle, -n - 1)) >= _BOUND * runs.uses] *= _FRAGMENT
            for longer in grams[n + 1 : n + 2]:
                for offset, added in ((0, n + 1), (1, 0)):
                    part = runs.at[longer.firsts + offset]
                    goes_on = is_content[longer.firsts + added] & (longer.uses >= _BOUND * runs.uses[part])
                    forms[np.unique(part[goes_on])] *= _FRAGMENT
            yield forms

    def _where(self, test: Callable[[str], object]) -> NDArray[np.bool_]:
        return np.array([bool(test(word)) for word in self.words], np.bool_)[self.ids]

    def _documents_with(self, grams: list[_Grams], topic_ids: NDArray[np.intp], n_topics: int) -> Any:
        """Sparse, topics x runs of all sizes."""
        from scipy.sparse import coo_array, hstack

        parts = []
        for at, _, uses in grams:
            places = np.flatnonzero(at >= 0)
            entries = np.ones(len(places), np.float32), (self.documents[places], at[places])
            parts.append(coo_array(entries, shape=(len(topic_ids), len(uses))).tocsr().sign())
        members = Counts(np.arange(len(topic_ids) + 1), topic_ids.astype("i4"), np.ones(len(topic_ids), "f4"))
        return (members.to_sparse(n_topics).T @ hstack(parts)).tocsr()

    def _words(self, at: NDArray[np.intp], first: int, length: int) -> list[str]:
        """Those of the run that begins at `first`, in their commonest inflection."""
        ids = self.ids[np.flatnonzero(at == at[first])[:_SPELLINGS, None] + np.arange(length)]
        return [self.words[word] for word in Counter(map(tuple, ids.tolist())).most_common(1)[0][0]]

    def _without_grammar(self, phrase: str, words: list[str]) -> str:
        """Without an article that is joined to its first word, or a particle that is joined to its last."""
        first, last = self.bare(words[0]), self.bare(words[-1])
        start = len(words[0].removesuffix(first)) if words[0].endswith(first) else 0
        ending = len(words[-1].removeprefix(last)) if words[-1].startswith(last) else 0
        return phrase[start : len(phrase) - ending] or phrase


def _favouring_nouns(found: list[Phrases]) -> list[Phrases]:
    """Where most phrases have a capital, as German nouns do, the others are verbs and adjectives."""
    texts = [text for phrases in found for text in phrases]
    if sum(text != text.lower() for text in texts) <= _CAPITALISED * len(texts):
        return found
    return [
        {
            text: Use(use.weight * (_NO_NOUN if text.islower() else 1), use.own)
            for text, use in phrases.items()
        }
        for phrases in found
    ]


def _spelled(words: list[str], text: str, lowered: str) -> str:
    """With the capitals, hyphens and spaces that the text gives them in the midst of a sentence."""
    unspaced, seen = any(map(_IS_UNSPACED.match, words)), Counter[str]()
    spaced = " ".join(words)
    plain = _BESIDE_UNSPACED.sub("", spaced)
    for wanted in dict.fromkeys((plain, _AMID_UNSPACED.sub("", spaced), "-".join(words))):
        start = 0
        while seen.total() < _SPELLINGS and (start := lowered.find(wanted, start + 1)) > 0:
            before, after = text[max(start - 2, 0) : start], text[start + len(wanted) :][:1]
            is_amid = (before[0].isalnum() and before[-1] == " ") or _IS_UNSPACED.match(before[-1])
            if unspaced or (is_amid and not (after.isalnum() and not _IS_UNSPACED.match(after))):
                seen[text[start : start + len(wanted)]] += 1
    return max(
        seen, key=lambda one: seen[one] * (_SHOUTED if one.isupper() and one[5:] else 1), default=plain
    )


def _shifted(values: NDArray[np.intp], by: int) -> NDArray[np.intp]:
    """What stands so many positions later, and -1 past the end."""
    return np.append(values, np.full(by, -1))[by:]
