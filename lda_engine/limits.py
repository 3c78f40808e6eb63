"""Bounds on what the engine accepts."""

from dataclasses import dataclass

from lda_engine.errors import LimitExceededError


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    max_unpacked_bytes: int = 16 * 2**30
    max_document_length: int = 10_000_000
    """Characters of a text, or entries of a token list or of counts."""
    max_topics: int = 2_000
    max_model_cells: int = 100_000_000
    """Topics times words."""

    def check(self, name: str, value: int, what: str) -> None:
        """Refuse `value`, described by `what`, if it is past the limit called `name`."""
        limit: int = getattr(self, name)
        if value > limit:
            raise LimitExceededError(
                f"{what} is {value:,}, past the limit of {limit:,}. Reduce it, or raise `{name}`."
            )


DEFAULT_LIMITS = Limits()
