"""What an edited model says of itself: its keys, names, figures and changes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lda_engine.editing.rows import Row
from lda_engine.evaluation import measures
from lda_engine.evaluation.similarity import similarities
from lda_engine.model.contents import new_keys
from lda_engine.model.descriptions import Changes, Merge, ModelInfo, Quality, Split
from lda_engine.model.model import Model
from lda_engine.model.parameters import Parameters
from lda_engine.model.profiles import Profile
from lda_engine.model.renaming import Renames
from lda_engine.options import TrainOptions
from lda_engine.profiling import with_meanings
from lda_engine.retraining.changes import describe_changes, references


def edited_model(
    parent: Model,
    options: TrainOptions,
    rows: list[Row],
    parameters: Parameters,
    profiles: Sequence[Profile],
    coherence: NDArray[np.float64] | None = None,
    rerouted: float | None = None,
) -> Model:
    if any(profile.meaning for profile in parent.parameters.profiles):
        profiles = with_meanings(profiles, parameters)
    parameters = replace(parameters, profiles=tuple(profiles))
    spare = new_keys(parameters, after=parent.topic_keys)
    sources = {
        spare[k] if row.is_new else parent.topic_keys[row.sources[0]]: [
            parent.topic_keys[source] for source in row.sources
        ]
        for k, row in enumerate(rows)
    }

    def first_of(names: Mapping[str, str]) -> dict[str, str]:
        found = {key: next(filter(None, map(names.get, keys)), None) for key, keys in sources.items()}
        return {key: name for key, name in found.items() if name}

    categories = first_of(parent.categories)
    model = Model(
        parameters=parameters,
        topic_keys=tuple(sources),
        # An edited topic is now what later versions must resemble.
        origins=tuple(
            parameters.leading_words[k] if row.is_edited else parent.origins[row.sources[0]]
            for k, row in enumerate(rows)
        ),
        info=_info(parent, options, rows, parameters, categories, coherence),
        labels={key: label for key, label in first_of(parent.labels).items() if key in parent.topic_keys},
        categories=categories,
        ignored=parent.ignored.intersection(sources),
    )
    return replace(model, changes=_changes(parent, model, rows, rerouted))


def _info(
    parent: Model,
    options: TrainOptions,
    rows: list[Row],
    parameters: Parameters,
    categories: dict[str, str],
    coherence: NDArray[np.float64] | None,
) -> ModelInfo:
    info = parent.info
    heirs = {key: keys[0] for keys in options.merge or () for key in keys}
    # A category whose last topic is merged away lives on in the other, as if it had been renamed.
    gone = {*parent.categories.values()} - {*categories.values()}
    renamed = {name: categories[heirs[key]] for key, name in parent.categories.items() if name in gone}
    quality = info.quality
    if quality:
        earlier = np.array(quality.topic_coherence)
        of_topic = [
            coherence[k] if row.is_edited and coherence is not None else earlier[row.sources].mean()
            for k, row in enumerate(rows)
        ]
        quality = Quality(
            coherence=np.mean(of_topic),
            topic_coherence=tuple(of_topic),
            diversity=measures.diversity(parameters.top_word_ids),
            perplexity=None,
            accuracy=quality.accuracy,
        )
    recorded = info.options or TrainOptions()
    asked: dict[str, object] = {"n_topics": len(rows), "merge": options.merge, "split": options.split}
    if isinstance(recorded.alpha, list):
        asked["alpha"] = parameters.alpha.tolist()
    return info.model_copy(
        update={
            "options": recorded.model_copy(update=asked),
            "quality": quality,
            "warnings": (),
            "selection": (),
            "seeded": {label: heirs.get(key, key) for label, key in info.seeded.items()},
            "renamed": Renames(renamed).after(info.renamed),
        }
    )


def _changes(parent: Model, model: Model, rows: list[Row], rerouted: float | None) -> Changes:
    earlier, before, after = parent.parameters.leading_words, references(parent), references(model)
    parts: dict[int, list[int]] = {}
    for k, row in enumerate(rows):
        if row.portion is not None:
            parts.setdefault(row.sources[0], []).append(k)
    known = {
        "split": tuple(
            Split(source=before[k], into=tuple(after[p] for p in ids)) for k, ids in parts.items()
        ),
        "merged": tuple(
            Merge(sources=tuple(before[source] for source in row.sources), into=after[k])
            for k, row in enumerate(rows)
            if len(row.sources) > 1
        ),
        "rerouted": rerouted,
    }
    similarity = similarities(earlier, model.parameters.leading_words)
    return describe_changes(parent, model, earlier, similarity).model_copy(update=known)
