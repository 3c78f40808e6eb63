"""Themes: the topics in nested groups. They are worked out when asked for; only categories are stored."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.evaluation.top_words import top_indices
from lda_engine.model.contents import Contents
from lda_engine.model.descriptions import Theme

_WORDS = 10_000  # the rest are light in every topic
_MOST_CATEGORIES = 30  # more are no overview, and are grouped as topics are


def themes(model: Contents, n: int | None) -> list[Theme]:
    topic_ids = np.array([k for k, key in enumerate(model.topic_keys) if key not in model.ignored], np.intp)
    if not len(topic_ids):
        return []
    names = [model.categories.get(model.topic_keys[k]) for k in topic_ids]
    n_categories = len(set(names) - {None})
    natural = n_categories + _readable(names.count(None))
    if n is None:
        n = natural if n_categories <= _MOST_CATEGORIES else _readable(len(names))
    shares, found = model.document_shares, []
    for group in _groups(model, topic_ids, names, natural, n):
        members = topic_ids[group][np.argsort(-shares[topic_ids[group]], kind="stable")]
        categories = {names[at] for at in group}
        first = model.topic_keys[members[0]]
        label = categories.pop() if len(categories) == 1 and n >= natural else None
        found.append(
            Theme(
                label=label or model.labels.get(first, model.parameters.default_labels[members[0]]),
                topic_keys=tuple(model.topic_keys[k] for k in members),
                document_share=min(shares[members].sum(), 1),
            )
        )
    return sorted(found, key=lambda theme: -theme.document_share)


def _readable(n_topics: int) -> int:
    return min(round(1.25 * n_topics**0.5), 12)


def _groups(
    model: Contents, topic_ids: NDArray[np.intp], names: list[str | None], natural: int, n: int
) -> list[list[int]]:
    """Ward's method. Down to `natural` groups, only topics of one category, or of none, are joined."""
    beta = model.parameters.beta
    roots = np.sqrt(beta[np.ix_(topic_ids, top_indices(beta.max(axis=0), _WORDS))], dtype=np.float64)
    products = roots @ roots.T
    costs = products.diagonal()[:, None] + products.diagonal() - 2 * products
    np.fill_diagonal(costs, np.inf)
    kinds = np.array([-1 if name is None else names.index(name) for name in names])
    apart = np.where(kinds[:, None] == kinds, np.where(kinds < 0, 1e3, 0), 1e6)
    groups, sizes = {at: [at] for at in range(len(names))}, np.ones(len(names))
    while len(groups) > n:
        ranked = costs + apart if len(groups) > natural else costs
        a, b = divmod(int(ranked.argmin()), len(names))
        joined = (sizes + sizes[a]) * costs[a] + (sizes + sizes[b]) * costs[b] - sizes * costs[a, b]
        costs[a] = costs[:, a] = joined / (sizes + sizes[a] + sizes[b])
        costs[b] = costs[:, b] = np.inf
        sizes[a] += sizes[b]
        groups[a] += groups.pop(b)
    return list(groups.values())
