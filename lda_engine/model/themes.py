"""Themes: the topics in nested groups. They are worked out when asked for; only categories are stored."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.evaluation.top_words import top_indices
from lda_engine.model.contents import Contents
from lda_engine.model.descriptions import Theme
from lda_engine.model.labels import distinct_labels
from lda_engine.model.parameters import Parameters
from lda_engine.model.profiles import MEANING_SIZE, Phrases, Use, pooled

_WORDS = 5000  # the rest are light in every topic
_MEANING = 0.3  # its weight beside the words, which know the corpus's jargon
_MOST_THEMES = 12
_LONGEST_WORD = 64  # two must fit in a label
_MOST_CATEGORIES = 30  # more are no overview, and are grouped as topics are
_LATER, _LAST = 1e3, 1e6  # beyond any cost of joining


def themes(model: Contents, n: int | None) -> list[Theme]:
    keys, shares = model.topic_keys, model.document_shares
    topic_ids = np.array(
        [k for k in np.argsort(-shares, kind="stable") if keys[k] not in model.ignored], "i8"
    )
    if not len(topic_ids):
        return []
    names = [model.categories.get(keys[k]) for k in topic_ids]
    n_categories = len(set(names) - {None})
    natural = n_categories + _readable(names.count(None))
    if n is None:
        n = natural if n_categories <= _MOST_CATEGORIES else _readable(len(names))
    alike = _word_likeness(model.parameters)
    if any(profile.meaning for profile in model.parameters.profiles):
        alike = alike + _MEANING * _meaning_likeness(model.parameters)
    joined = _groups(alike[np.ix_(topic_ids, topic_ids)], shares[topic_ids], names, natural, n)
    groups = sorted(
        (topic_ids[sorted(group)].tolist() for group in joined), key=lambda ids: -shares[ids].sum()
    )
    return [
        Theme(label=label, topic_keys=tuple(keys[k] for k in ids), document_share=min(shares[ids].sum(), 1))
        for ids, label in zip(groups, _labels(model, groups), strict=True)
    ]


def _word_likeness(parameters: Parameters) -> NDArray[np.float64]:
    """(K, K) the cosine between the ways in which two topics' words differ from the corpus's."""
    words, counts = top_indices(parameters.beta.max(axis=0), _WORDS), parameters.counts
    n_words = len(parameters.vocabulary)
    table = counts.to_sparse(n_words)[:, words].toarray() if counts else parameters.beta[:, words]
    roots = np.sqrt(table / np.maximum(table.sum(axis=1, keepdims=True), 1e-30))
    roots -= parameters.document_shares.astype(np.float32) @ roots
    roots /= np.maximum(np.linalg.norm(roots, axis=1, keepdims=True), 1e-6)
    cosines: NDArray[np.float64] = (roots @ roots.T).astype(np.float64)
    return cosines


def _meaning_likeness(parameters: Parameters) -> NDArray[np.float64]:
    """(K, K) the same between their mean word vectors, where training noted those."""
    places = np.zeros((len(parameters.profiles), MEANING_SIZE))
    for place, profile in zip(places, parameters.profiles, strict=True):
        place[: len(profile.meaning)] = profile.meaning
    cosines: NDArray[np.float64] = places @ places.T
    return cosines


def _readable(n_topics: int) -> int:
    return min(round(1.25 * n_topics**0.5), _MOST_THEMES)


def _groups(
    products: NDArray[np.float64], shares: NDArray[np.float64], names: list[str | None], natural: int, n: int
) -> list[list[int]]:
    """Ward's method. Down to `natural` groups, it joins only topics of one category, and then those of none.

    A topic weighs as the root of its share, so that a small one neither holds a theme nor counts for nothing.
    """
    sizes = np.sqrt(shares + 1e-9)
    costs = products.diagonal()[:, None] + products.diagonal() - 2 * products
    costs *= sizes[:, None] * sizes / (sizes[:, None] + sizes)
    np.fill_diagonal(costs, np.inf)
    kinds = np.array([-1 if name is None else names.index(name) for name in names])
    apart = np.where(kinds[:, None] == kinds, np.where(kinds < 0, _LATER, 0), _LAST)
    groups, ranked = {at: [at] for at in range(len(names))}, costs + apart
    while len(groups) > n:
        a, b = divmod(int((ranked if len(groups) > natural else costs).argmin()), len(names))
        joined = (sizes + sizes[a]) * costs[a] + (sizes + sizes[b]) * costs[b] - sizes * costs[a, b]
        costs[a] = costs[:, a] = joined / (sizes + sizes[a] + sizes[b])
        ranked[a] = ranked[:, a] = costs[a] + apart[a]
        costs[b] = costs[:, b] = ranked[b] = ranked[:, b] = np.inf
        sizes[a] += sizes[b]
        groups[a] += groups.pop(b)
    return list(groups.values())


def _labels(model: Contents, groups: list[list[int]]) -> list[str]:
    """A whole category has its name, and a lone topic its label. No two are the same."""
    keys, parameters, labels = model.topic_keys, model.parameters, dict[int, str]()
    categories = [{model.categories.get(keys[k]) for k in ids} for ids in groups]
    own = [model.labels.get(keys[ids[0]], parameters.default_labels[ids[0]]) for ids in groups]
    for at, names in enumerate(categories):
        if len(names) == 1 and categories.count(names) == 1 and (name := next(iter(names))):
            labels[at] = name
    for at, ids in enumerate(groups):
        if len(ids) == 1 and own[at] not in labels.values():
            labels.setdefault(at, own[at])
    phrases = [
        {} if at in labels else pooled([_phrases(parameters, k) for k in ids], [*model.document_shares[ids]])
        for at, ids in enumerate(groups)
    ]
    for at, label in enumerate(distinct_labels(phrases, labels.values())):
        labels.setdefault(at, label or f"{own[at][:150]} ({groups[at][0]})")
    return [labels[at] for at in range(len(groups))]


def _phrases(parameters: Parameters, topic_id: int) -> Phrases:
    """Its top words stand in where it has none."""
    if parameters.profiles and (phrases := parameters.profiles[topic_id].phrases):
        return phrases
    words, row = parameters.top_word_ids[topic_id], parameters.beta[topic_id]
    own = np.minimum(row[words] * parameters.shares[topic_id] / parameters.marginal[words], 1)
    return {
        text[:_LONGEST_WORD]: Use(row.item(word), float(share))
        for text, word, share in zip(parameters.top_words[topic_id], words, own, strict=True)
    }
