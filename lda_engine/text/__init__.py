"""From text to word counts: `analyzer` finds words by `scanning` or `breaking`, and `encoder` counts them."""

from lda_engine.text.encoder import Encoded, Encoder
from lda_engine.text.options import TextOptions
from lda_engine.text.pipeline import TextPipeline

__all__ = ["Encoded", "Encoder", "TextOptions", "TextPipeline"]
