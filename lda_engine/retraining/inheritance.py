"""Options left out of a retraining, and every check that needs no documents."""

import json
from collections.abc import Iterable
from typing import Any

from lda_engine.errors import InvalidOptionsError, listed
from lda_engine.limits import DEFAULT_LIMITS, Limits
from lda_engine.model.model import Model
from lda_engine.options import TrainOptions

_NEVER_INHERITED = ("mode", "n_topics", "candidates", "text")
_OF_ONE_RUN = ("mode", "candidates", "decay", "seed")  # nobody misses these in the next
_ALTERNATIVES = (("alpha", "alpha_sum"), ("eta", "eta_sum"))


def resolve_options(
    options: TrainOptions, parent: Model | None = None, limits: Limits = DEFAULT_LIMITS
) -> TrainOptions:
    """The options with what `refit` and `update` inherit from `parent`. Refuses what cannot work."""
    if options.decay is not None and options.mode != "update":
        raise InvalidOptionsError('`decay` applies only to `"mode": "update"`. Remove it, or set that mode.')
    if options.candidates and "n_topics" not in options.model_fields_set:
        options = options.model_copy(update={"n_topics": "auto"})
    if options.mode != "fresh":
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
        dropped.add("guide")
    inherited |= {name: value for name, value in parent.info.requested.items() if name not in dropped}
    guided = given.get("guide") == "embeddings"
    inherited["fit_for"] = "topic_id" if guided else fitted_for(parent)
    if isinstance(inherited.get("alpha"), list):
        inherited["alpha"] = parent.parameters.alpha.tolist()  # in the order of the final ids
    text = parent.parameters.pipeline.options.merged(options.text)
    return TrainOptions.model_validate(inherited | given | {"text": text})


def fitted_for(model: Model) -> str:
    """A model that does not say, an import or one from before the option, was fitted for likelihood."""
    return (model.info.options and model.info.options.fit_for) or "likelihood"


def dropped_options(asked: TrainOptions, model: Model, parent: Model) -> tuple[list[str], list[str]]:
    """In words: the parent's options that `model` lost by leaving them out, and what its lists lost."""
    assert model.info.options is not None
    earlier: dict[str, Any] = {
        name: value for name, value in parent.info.requested.items() if name not in _OF_ONE_RUN
    }
    if "n_topics" in earlier or not model.categories:  # else categories chose it then, and do so now
        earlier["n_topics"] = parent.n_topics
    earlier = _flat(earlier, parent)
    now = _flat(model.info.options.model_dump(mode="json"), model)
    given = asked.model_fields_set | {f"text.{name}" for name in asked.text.model_fields_set}
    given |= {name for names in _ALTERNATIVES if given.intersection(names) for name in names}
    left_out, replaced = [], []
    for name, value in earlier.items():
        if value is None or value == now[name]:
            continue
        is_list = isinstance(value, list | dict) and name != "alpha"
        lost = [repr(entry) for entry in _missing(value, now[name])] if is_list else []
        if name in given and lost:
            replaced.append(f"{listed(lost)} from `{name}`")
        elif name not in given and asked.mode == "fresh":
            left_out.append(f"`{name}` ({listed(lost) if lost else json.dumps(value)})")
    return left_out, replaced


def _flat(options: dict[str, Any], model: Model) -> dict[str, Any]:
    """With the text options as they were asked for, each under its dotted name."""
    text = model.parameters.pipeline.options.model_dump(mode="json")
    others = {name: value for name, value in options.items() if name != "text"}
    return others | {f"text.{name}": value for name, value in text.items()}


def _missing(entries: Iterable[str], kept: Iterable[str] | None) -> list[str]:
    return sorted(set(entries).difference(kept or ()))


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
            f"`alpha` (given or inherited) has {len(options.alpha)} values, "
            f"and `n_topics` is {options.n_topics}. "
            "Give one value a topic, one number for all, or null to learn it."
        )
