"""Model names and references: `news` is the live version, `news@3` a fixed one."""

import re
from typing import Literal, NamedTuple

from service.errors import InvalidRequestError

DEFAULT_MODEL = "default"
NAME_PATTERN = r"^[a-z0-9_-]{1,64}$"
REFERENCE_PATTERN = r"^([a-z0-9_-]{1,64})(?:@([1-9][0-9]{0,8}))?$"
LAST_VERSION = 999_999_999

Promote = Literal["if_stable", "always", "never"]
"""When a new version takes over the bare name."""

_NAME_RULE = "1 to 64 of a-z, 0-9, - and _"


class Reference(NamedTuple):
    name: str
    version: int | None = None

    def __str__(self) -> str:
        return self.name if self.version is None else f"{self.name}@{self.version}"


def parse_reference(text: str) -> Reference:
    match = re.fullmatch(REFERENCE_PATTERN, text)
    if match is None:
        raise InvalidRequestError(
            f"{text[:80]!r} is not a model reference. Give a name ({_NAME_RULE}) "
            "and, if you like, a version from 1, as in news@3.",
            "invalid_reference",
        )
    return Reference(match[1], int(match[2]) if match[2] else None)


def check_name(text: str) -> str:
    if re.fullmatch(NAME_PATTERN, text) is None:
        raise InvalidRequestError(
            f"{text[:80]!r} is not a model name. Use {_NAME_RULE}, with no version.", "invalid_reference"
        )
    return text
