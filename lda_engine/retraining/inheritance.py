"""Options left out of a retraining, and every check that needs no documents."""

import math
from collections import Counter
from itertools import chain
from typing import Any

from lda_engine.errors import InvalidOptionsError, listed
from lda_engine.limits import DEFAULT_LIMITS, Limits
from lda_engine.model.model import Model
from lda_engine.options import TrainOptions
from lda_engine.text import TextOptions

_NEVER_INHERITED = ("mode", "n_topics", "candidates", "merge", "split", "text")
_ALTERNATIVES = (("alpha", "alpha_sum"), ("eta", "eta_sum"))


def resolve_options(
    options: TrainOptions, parent: Model | None = None, limits: Limits = DEFAULT_LIMITS
) -> TrainOptions:
    """The options with `mode`, and with what `refit` and `update` inherit from `parent`. Refuses bad ones."""
    if options.merge or options.split:
        _check_edit(options, parent)
    if options.decay is not None and options.mode != "update":
        raise InvalidOptionsError('`decay` applies only to `"mode": "update"`. Remove it, or set that mode.')
    if "n_topics" not in options.model_fields_set and (options.candidates or isinstance(options.alpha, list)):
        n_topics = len(options.alpha) if isinstance(options.alpha, list) else "auto"
        options = options.model_copy(update={"n_topics": n_topics})
    if options.mode == "fresh" or (options.mode is None and parent is None):
        options = options.model_copy(update={"mode": "fresh"})
    else:
        if parent is None:
            raise InvalidOptionsError(
                f"`{options.mode}` continues from a live model, and there is none. "
                'Check the name, or train once with `"mode": "fresh"`.',
                "no_parent_model",
            )
        options = _inherit(options, parent)
        if options.mode == "update":
            _check_update(options, parent)
    if options.guide == "embeddings" and options.fit_for == "likelihood":
        raise InvalidOptionsError(
            '`guide` works only with `"fit_for": "topic_id"`. Remove one of the two options.'
        )
    _check_topic_counts(options, limits)
    return options


def _inherit(options: TrainOptions, parent: Model) -> TrainOptions:
    """What was left to training stays so: nine documents' `min_df` must not pass to a million."""
    given = {name: getattr(options, name) for name in options.model_fields_set}
    inherited: dict[str, Any] = {"n_topics": parent.n_topics}
    dropped = set(_NEVER_INHERITED)
    for names in _ALTERNATIVES:
        if given.keys() & names:
            dropped.update(names)
    if parent.info.options and given.get("algorithm") not in (None, parent.info.options.algorithm):
        dropped.update(("max_iter", "tol"))  # their scale differs by algorithm
    if options.mode != "update":
        dropped.add("decay")
    if given.get("fit_for") == "likelihood":
        dropped.update(("guide", "categories"))
    inherited |= {name: value for name, value in parent.info.requested.items() if name not in dropped}
    inherited["fit_for"] = "topic_id" if given.get("guide") == "embeddings" else fitted_for(parent)
    if options.mode is None and given.get("algorithm") == "gibbs":
        del inherited["fit_for"]  # whoever names only the sampler wants it to run

    # What was given for the parent's number of topics yields to another number.
    n_topics = given.get("n_topics", parent.n_topics)
    if isinstance(inherited.get("alpha"), list):
        # In the order of the final ids.
        inherited["alpha"] = parent.parameters.alpha.tolist() if n_topics == parent.n_topics else None
    if n_topics == "auto":
        n_topics = min(options.candidates or (), default=math.inf)
    if len(inherited.get("seed_topics") or ()) > n_topics:
        del inherited["seed_topics"]
    # And the number yields to what is given for another.
    inherited["n_topics"] = max(inherited["n_topics"], len(options.seed_topics or ()))

    text, asked = parent.parameters.pipeline.options, TrainOptions.model_validate(parent.info.requested).text
    if options.mode != "update" and parent.info.options and "language" not in asked.model_fields_set:
        text = text.merged(TextOptions(language="auto"))  # an older file has "en" here, though nobody asked
    text = text.merged(options.text)
    return TrainOptions.model_validate(inherited | given | {"mode": options.mode or "refit", "text": text})


def fitted_for(model: Model) -> str:
    """A model that does not say, an import or one from before the option, was fitted for likelihood."""
    return (model.info.options and model.info.options.fit_for) or "likelihood"


def _check_edit(options: TrainOptions, parent: Model | None) -> None:
    if parent is None:
        raise InvalidOptionsError(
            "`merge` and `split` edit the topics of a live model, and there is none. Check the name.",
            "no_parent_model",
        )
    given = options.model_dump(exclude_defaults=True, exclude={"merge", "split", "seed"})
    if others := [f"`{name}`" for name, value in given.items() if (name, value) != ("mode", "refit")]:
        raise InvalidOptionsError(
            f"`merge` and `split` leave all else as it is, so {listed(others)} cannot apply. "
            "Leave that out, or give it to a job of its own."
        )
    keys, known = Counter(chain(*options.merge or (), options.split or ())), set(parent.topic_keys)
    if unknown := [repr(key) for key in keys if key not in known]:
        raise InvalidOptionsError(
            f"The model has no topic with the key {listed(unknown)}. "
            f"Give keys of its topics, such as {parent.topic_keys[0]!r}."
        )
    if repeated := [repr(key) for key, count in keys.items() if count > 1]:
        raise InvalidOptionsError(
            f"`merge` and `split` name {listed(repeated)} twice. Edit a topic once a job."
        )


def _check_update(options: TrainOptions, parent: Model) -> None:
    parent.parameters.pipeline.check_unchanged(options.text)
    if options.n_topics == "auto" or options.n_topics < parent.n_topics:
        raise InvalidOptionsError(
            f"An update keeps all {parent.n_topics} topics, so `n_topics` must be a number from "
            f'{parent.n_topics} up. For fewer, or for `auto`, use `"mode": "refit"`.'
        )


def _check_topic_counts(options: TrainOptions, limits: Limits) -> None:
    if options.n_topics != "auto" and options.candidates:
        raise InvalidOptionsError(
            '`candidates` applies only to `"n_topics": "auto"`. Remove it, or set that.'
        )
    counts = options.candidates or ([] if options.n_topics == "auto" else [options.n_topics])
    n_seeded = len(options.seed_topics or ())
    limits.check("max_topics", max([*counts, n_seeded]), "The number of topics")
    if counts and n_seeded > min(counts):
        raise InvalidOptionsError(
            f"`seed_topics` names {n_seeded} topics, more than the {min(counts)} asked for. "
            "Ask for more topics."
        )
    if isinstance(options.alpha, list) and len(options.alpha) != options.n_topics:
        raise InvalidOptionsError(
            f"`alpha` has {len(options.alpha)} values, "
            f"and `n_topics` is {options.n_topics}. "
            "Give one value a topic, one number for all, or null to learn it."
        )
