"""What a corpus shows about how its texts are to be read."""

from lda_engine.corpus.storage import RawSpool
from lda_engine.text.detection import EXCERPT_LENGTH, SAMPLE_SIZE, find_languages
from lda_engine.text.options import TextOptions
from lda_engine.text.pipeline import TextPipeline


def pipeline_for(corpus: RawSpool, options: TextOptions, parent: TextPipeline | None) -> TextPipeline:
    """What `parent` found stays, since the documents of a retraining may be too few to show it again."""
    if options.languages:
        return TextPipeline.for_text(options)
    known = (
        parent.languages if parent and not parent.options.languages and parent.rules.kind == "words" else ()
    )
    found = find_languages([_middle(text) for text in corpus.sample(SAMPLE_SIZE)])
    return TextPipeline.for_text(options, tuple(dict.fromkeys((*known, *found))))


def _middle(text: str) -> str:
    """A text's ends are often headers and footers."""
    start = max(len(text) - EXCERPT_LENGTH, 0) // 2
    return text[start : start + EXCERPT_LENGTH]
