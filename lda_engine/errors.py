"""The engine's one exception tree, its warnings, and the wording that they share."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import ValidationError, with_config

_MOST_NAMED = 20  # a message stays readable
_OPTION = re.compile(r'`"?([a-z][a-z_.]*)(?:": "?([\w.]+)"?)?`')  # `mode`, or with a value `"mode": "refit"`


class LDAError(ValueError):
    """Something the caller can put right. `code` is stable; `detail` names the cause and the cure.

    `detail` puts each option in backticks, as Python and the API spell it, for a front end to name.
    Where the cure is to choose, as among a file's columns, `choices` maps the option to its possible values.
    """

    code = "lda_error"

    def __init__(
        self, detail: str, code: str | None = None, choices: dict[str, list[str]] | None = None
    ) -> None:
        super().__init__(detail)
        self.detail, self.choices = detail, choices
        if code is not None:
            self.code = code

    @property
    def option(self) -> str | None:
        """The option to choose a value for, or else the first that `detail` names."""
        return next(iter(self.choices or (mark[1] for mark in _OPTION.finditer(self.detail))), None)

    def worded(self, names: Mapping[str, str]) -> str:
        """`detail`, with these names for its options."""

        def named(mark: re.Match[str]) -> str:
            option, value = mark.groups("")
            return f"{names[option]} {value}".strip() if option in names else mark[0]

        return _OPTION.sub(named, self.detail)


class InvalidOptionsError(LDAError):
    code = "invalid_options"


class InvalidDocumentError(LDAError):
    code = "invalid_document"


class EmptyVocabularyError(LDAError):
    code = "empty_vocabulary"


class UnreadableFileError(LDAError):
    code = "unreadable_file"


class InvalidModelError(LDAError):
    code = "invalid_model"


class LimitExceededError(LDAError):
    code = "limit_exceeded"


class TrainingError(LDAError):
    code = "training_failed"


class OutageError(TrainingError):
    """Something that training needs is out of reach. The same call may succeed later."""


@with_config(use_attribute_docstrings=True)
@dataclass(frozen=True, slots=True)
class Notice:
    """A warning about a result that is still usable."""

    code: str
    """A stable name for the kind of warning."""
    detail: str
    """What was noticed, and what to do about it."""


def listed(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" ({rest:,} more)" if rest > 0 else "")


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(str(part)[:50] for part in problem["loc"])
    return f"{place}: {problem['msg']}" if place else problem["msg"]
