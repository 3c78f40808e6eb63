"""What training saw of each topic's documents. Shares, default labels, themes and suggestions rest on it."""

from pydantic import Field

from lda_engine.model.descriptions import FrozenRecord


class Profile(FrozenRecord):
    n_documents: float = Field(ge=0, le=1e18)
    """After an update, the earlier ones count as far as they are remembered."""
