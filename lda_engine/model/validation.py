"""The checks that every model passes, whether it was trained, converted or read from a file."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from pydantic import TypeAdapter, ValidationError

from lda_engine.errors import InvalidModelError, InvalidOptionsError
from lda_engine.limits import Limits
from lda_engine.model.parameters import SMALLEST_PROBABILITY, Parameters
from lda_engine.options import Label

_LABELS = TypeAdapter(dict[str, Label])
_RANGES = {
    "beta": (SMALLEST_PROBABILITY / 2, 1.0),
    "alpha": (1e-12, 1e12),
    "topic_scale": (1e-300, 1.0),
    "topic_tokens": (0.0, 1e24),
    "term_frequency": (0.0, 1e24),
}


def check_size(n_topics: int, n_words: int, limits: Limits) -> None:
    limits.check("max_topics", n_topics, "The number of topics")
    limits.check("max_model_cells", n_topics * n_words, f"{n_topics:,} topics times {n_words:,} words")


def check_parameters(parameters: Parameters, limits: Limits) -> None:
    if parameters.beta.ndim != 2 or not parameters.beta.size:
        raise InvalidModelError(f"beta has the shape {parameters.beta.shape}. It must be topics x words.")
    n_topics, n_words = parameters.beta.shape
    check_size(n_topics, n_words, limits)
    _check_vocabulary(parameters.vocabulary, n_words)

    shapes = {"beta": (n_topics, n_words), "term_frequency": (n_words,)}
    for name, array in parameters.arrays():
        if array.shape != (shape := shapes.get(name, (n_topics,))):
            raise InvalidModelError(
                f"{name} has the shape {array.shape}. "
                f"With {n_topics} topics and {n_words} words it must be {shape}."
            )
        low, high = _RANGES[name]
        if not (array.min() >= low and array.max() <= high):  # NaN fails too
            raise InvalidModelError(
                f"{name} ranges from {array.min():g} to {array.max():g}. "
                f"It must be within {low:g} to {high:g}."
            )
    if np.abs(parameters.beta.sum(axis=1, dtype=np.float64) - 1).max() > 1e-4:
        raise InvalidModelError("A row of beta does not sum to 1. Divide each row by its sum.")
    if parameters.eta is not None and not 0 < parameters.eta <= 1e12:
        raise InvalidModelError(f"eta is {parameters.eta:g}. It must be above 0 and at most 1e12.")


def _check_vocabulary(vocabulary: tuple[str, ...], n_words: int) -> None:
    if len(vocabulary) != n_words:
        raise InvalidModelError(
            f"beta has {n_words:,} columns, but the vocabulary has {len(vocabulary):,} words. "
            "beta must be topics x words; transpose it if it is words x topics."
        )
    try:
        "".join(vocabulary).encode()
    except (TypeError, UnicodeEncodeError):
        raise InvalidModelError("Every word of the vocabulary must be a string of valid Unicode.") from None
    if len(set(vocabulary)) != n_words:
        word, _ = Counter(vocabulary).most_common(1)[0]
        raise InvalidModelError(f"The vocabulary has {word[:50]!r} more than once. Sum its columns into one.")


def check_labels(labels: Mapping[str, str]) -> dict[str, str]:
    try:
        return _LABELS.validate_python(labels)
    except ValidationError as error:
        raise InvalidOptionsError(f"A label is not valid: {first_problem(error)}.") from None


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(str(part)[:50] for part in problem["loc"])
    return f"{place}: {problem['msg']}" if place else problem["msg"]
