"""Steps through JSON of any size. The standard library parses each value, and takes what Python writes: NaN,
and the half of an emoji that is left where a text was cut."""

import json
import math
import re
from collections import deque
from collections.abc import Iterator
from typing import IO, Any

from lda_engine.errors import UnreadableFileError
from lda_engine.readers.source import Source

CHUNK_LENGTH = 2**18
DECODER = json.JSONDecoder(strict=False)  # lets a raw tab through
_LONGEST_CUT = 32  # of a number, a word or an escape that goes on in the next chunk
_NOT_SPACE = re.compile(r"\S")


class JsonCursor:
    def __init__(self, text: IO[str], source: Source) -> None:
        self._text, self._source = text, source
        self._held, self._at, self._line = "", 0, 1

    def peek(self) -> str:
        """The next character that is no space, or nothing at the end."""
        while not (found := _NOT_SPACE.search(self._held, self._at)):
            self._at = len(self._held)
            if not self._read_on():
                return ""
        self._at = found.start()
        return found[0]

    def value(self, longest: float = math.inf) -> Any:
        self.peek()
        while True:
            safe = len(self._held) - _LONGEST_CUT
            try:
                value, end = DECODER.raw_decode(self._held, self._at)
                if end < safe or not self._read_on():
                    self._at = end
                    return value
            except json.JSONDecodeError as error:
                if len(self._held) - self._at > longest:
                    raise self._source.too_long("A JSON value") from None
                if not ((error.pos >= safe or error.msg.startswith("Unterminated")) and self._read_on()):
                    raise self._malformed(error.msg, error.pos) from None

    def items(self) -> Iterator[Any]:
        """Those of the list that comes next."""
        return (self.value(self._source.max_record_length) for _ in self._members("]"))

    def leaves(self, prefix: str = "") -> Iterator[tuple[str, Any]]:
        """The paths and values in the object that comes next. A list is given as an iterator."""
        for _ in self._members("}"):
            path = f"{prefix}{self.value(self._source.max_record_length)}"
            self._take(":")
            if self.peek() == "{":
                yield from self.leaves(f"{path}.")
            elif self.peek() == "[":
                yield path, (items := self.items())
                deque(items, 0)
            else:
                yield path, self.value(self._source.max_record_length)

    def _members(self, closing: str) -> Iterator[None]:
        self._take("[{")
        mark = self._take(closing) if self.peek() == closing else ","
        while mark == ",":
            yield
            mark = self._take("," + closing)

    def _take(self, marks: str) -> str:
        if not (mark := self.peek()) or mark not in marks:
            raise self._malformed(f"Expecting {' or '.join(map(repr, marks))}", self._at)
        self._at += 1
        return mark

    def _read_on(self) -> bool:
        # By doubling, so that a long value is not parsed over and over.
        if more := self._text.read(max(CHUNK_LENGTH, len(self._held) - self._at)):
            self._line += self._held.count("\n", 0, self._at)
            self._held, self._at = self._held[self._at :] + more, 0
        return bool(more)

    def _malformed(self, cause: str, at: int) -> UnreadableFileError:
        line = self._line + self._held.count("\n", 0, at)
        return UnreadableFileError(
            f"The JSON is malformed or cut short ({cause}: line {line}). Mend it, or export it again."
        )
