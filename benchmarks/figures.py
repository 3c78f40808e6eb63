"""A measured figure beside its target."""

from typing import NamedTuple


class Figure(NamedTuple):
    what: str
    value: object
    target: str = ""
    met: bool = True

    def __str__(self) -> str:
        verdict = f"  [{self.target}: {'met' if self.met else 'MISSED'}]" if self.target else ""
        return f"{self.what}: {self.value}{verdict}"
