"""How a helper process gets the very version that the serving process chose for a request."""

from pathlib import Path
from typing import NamedTuple

from lda_engine import Limits, Model, load

# The last one used: a helper's memory stays bounded, and a run of requests loads it once.
_held: dict[tuple[str, int], Model] = {}


class ModelNotHeldError(Exception):
    """Asks the serving process to write the model file and call again."""


class Handover(NamedTuple):
    name: str
    version: int
    labels: dict[str, str]
    path: Path

    def model(self, limits: Limits) -> Model:
        key = self.name, self.version
        if key not in _held:
            if not self.path.exists():
                raise ModelNotHeldError
            _held.clear()
            _held[key] = load(self.path, limits=limits)
        return _held[key].with_labels(self.labels)
