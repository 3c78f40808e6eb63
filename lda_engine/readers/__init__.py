"""The one reader behind uploads, bulk scoring and the command line."""

from lda_engine.readers.options import ReadOptions
from lda_engine.readers.reading import read_documents

__all__ = ["ReadOptions", "read_documents"]
