"""From text to word counts: `markup`, then `breaking` or `scanning`, `terms`, `phrases` and `counting`."""

from lda_engine.text.encoder import Encoded, Encoder
from lda_engine.text.language_check import language_notices
from lda_engine.text.options import TextOptions
from lda_engine.text.pipeline import TextPipeline

__all__ = ["Encoded", "Encoder", "TextOptions", "TextPipeline", "language_notices"]
