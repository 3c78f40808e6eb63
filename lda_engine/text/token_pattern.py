"""Runs a model file's regular expression so that it cannot hang the process.

`re` cannot be stopped once it backtracks. The `regex` package takes a time limit, but has another idea
of a word character, so a pattern is first respelled to match what it did in scikit-learn.
"""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from re import _parser  # type: ignore[attr-defined]
from typing import Any

import regex

from lda_engine.errors import LimitExceededError

# scikit-learn's default takes linear time, and `re` runs it faster.
_DEFAULT = r"(?u)\b\w\w+\b"
# So does any plain run of characters, such as [a-z]{3,} or \b\w+\b.
_RUN = r"(?:\\[wdS]|\[(?:\\.|[^\\\]])+\]){1,3}(?:[+*]|\{\d\d?,\d*\})"
_LINEAR = re.compile(rf"(?:\(\?[aiu]+\))?(?:{_RUN}|\\b{_RUN}\\b)")
# Ordinary patterns need a hundredth of this.
_SECONDS = 1.0
_SECONDS_A_CHARACTER = 2e-5
# Compiling has no time limit, so its input has a bound; ordinary patterns have a few dozen nodes.
_LARGEST_UNROLLED = 20_000

_WORD = r"[\p{L}\p{N}_]"
_CLASSES = {r"\w": _WORD, r"\W": r"[^\p{L}\p{N}_]", r"\s": r"[\s\x1c-\x1f]", r"\S": r"[^\s\x1c-\x1f]"}
_OUTSIDE_SETS = _CLASSES | {
    r"\b": f"(?(?<={_WORD})(?!{_WORD})|(?={_WORD}))",
    r"\B": f"(?(?<={_WORD})(?={_WORD})|(?!{_WORD}))",
}
_INSIDE_SETS = _CLASSES | {literal: f"\\{literal}" for literal in "[]&|~"}
_ESCAPE_OR_SET = re.compile(r"\\.|(\[\^?)(\]?(?:\\.|[^\\\]])*)\]", re.DOTALL)
_MEMBER = re.compile(r"\\?.", re.DOTALL)


def may_backtrack(pattern: str) -> bool:
    return not _LINEAR.fullmatch(pattern)


class TokenPattern:
    """Raises ValueError for a pattern that cannot be used."""

    def __init__(self, pattern: str) -> None:
        try:
            plain = re.compile(pattern)
            if plain.groups > 1:
                raise ValueError("token_pattern must have at most one group")
            if _unrolled_size(_parser.parse(pattern)) > _LARGEST_UNROLLED:
                raise ValueError("token_pattern is too long, or its repeats are too large")
            # Version 1 allows a set inside a set; (?-f) keeps its case folding simple, as that of `re` is.
            respelled = f"(?V1)(?-f){_ESCAPE_OR_SET.sub(_respell, pattern)}"
            self._compiled: Any = plain if pattern == _DEFAULT else regex.compile(respelled)
        except (re.error, regex.error, OverflowError, RecursionError):
            raise ValueError("token_pattern must be a regular expression") from None

    def tokens(self, text: str) -> list[str]:
        with self._bounded(text) as limit:
            found: list[str] = self._compiled.findall(text, **limit)
        return found

    def spans(self, text: str) -> list[tuple[int, int]]:
        with self._bounded(text) as limit:
            return [match.span(self._compiled.groups) for match in self._compiled.finditer(text, **limit)]

    def paced(self, texts: Iterable[str]) -> Iterator[str]:
        """The texts, which share one limit: else each of a thousand short ones could take its second."""
        start, allowed = time.thread_time(), _SECONDS
        for text in texts:
            yield text
            allowed += _SECONDS_A_CHARACTER * len(text)
            if not isinstance(self._compiled, re.Pattern) and time.thread_time() - start > allowed:
                raise _stopped(allowed)

    @contextmanager
    def _bounded(self, text: str) -> Iterator[dict[str, Any]]:
        # Waiting for the GIL after each match would count against the limit, so it is kept.
        limit = {"timeout": _SECONDS + _SECONDS_A_CHARACTER * len(text), "concurrent": False}
        try:
            yield {} if isinstance(self._compiled, re.Pattern) else limit
        except TimeoutError:
            raise _stopped(limit["timeout"]) from None


def _stopped(seconds: float) -> LimitExceededError:
    return LimitExceededError(
        f"The model's token_pattern was stopped after {seconds:.1f} seconds. "
        "Convert the model again with a pattern that backtracks less, or send tokens."
    )


def _respell(match: re.Match[str]) -> str:
    if match[1] is None:
        return _OUTSIDE_SETS.get(match[0], match[0])
    members = (_INSIDE_SETS.get(member, member) for member in _MEMBER.findall(match[2]))
    return f"{match[1]}{''.join(members)}]"


def _unrolled_size(node: Any) -> int:
    """`regex` compiles x{1000} to a thousand copies of x, with no time limit."""
    if not isinstance(node, _parser.SubPattern | list | tuple):
        return 0
    if isinstance(node, tuple) and str(node[0]).endswith("_REPEAT"):
        least, _, body = node[1]
        return int(least + 1) * _unrolled_size(body)
    return 1 + sum(map(_unrolled_size, node))
