"""The profiles of an edited model's topics."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus import Corpus
from lda_engine.editing.rows import Row
from lda_engine.model.labels import distinct_labels
from lda_engine.model.model import Model
from lda_engine.model.parameters import Parameters
from lda_engine.model.profiles import Profile, pooled
from lda_engine.profiling import profiles_of


def merged_profiles(parent: Model, rows: list[Row]) -> list[Profile]:
    """A part of a split topic has the whole's for now."""
    if not (before := parent.parameters.profiles):
        return []
    profiles, merged = [before[row.sources[0]] for row in rows], {}
    for k, row in enumerate(rows):
        if len(sources := [before[source] for source in row.sources]) > 1:
            sizes = [source.n_documents for source in sources]
            merged[k] = Profile(
                n_documents=sum(sizes),
                phrases=pooled([source.phrases for source in sources], sizes),
                is_junk=all(source.is_junk for source in sources),
            )
    taken = [profile.label for k, profile in enumerate(profiles) if profile.label and k not in merged]
    for k, label in zip(merged, distinct_labels([p.phrases for p in merged.values()], taken), strict=True):
        profiles[k] = merged[k].model_copy(update={"label": label})
    return profiles


def counted_profiles(
    parent: Model,
    rows: list[Row],
    parameters: Parameters,
    corpus: Corpus,
    old: NDArray[np.intp],
    new: NDArray[np.intp],
) -> list[Profile]:
    """The documents may be only some, so each topic's count goes where those that are here went."""
    if not (merged := merged_profiles(parent, rows)):
        return []
    standing = {k: merged[k] for k, row in enumerate(rows) if row.portion is None}
    profiles = profiles_of(corpus, new, parameters, standing) if len(standing) < len(rows) else merged
    flows = np.zeros((parent.n_topics, len(rows)))
    for k, row in enumerate(rows):
        flows[row.sources, k] = 1e-9
    np.add.at(flows, (old[old >= 0], new[old >= 0]), 1)
    sizes = [p.n_documents for p in parent.parameters.profiles] / flows.sum(axis=1) @ flows
    return [p.model_copy(update={"n_documents": n}) for p, n in zip(profiles, sizes.tolist(), strict=True)]
