"""From a stream of documents to a vocabulary and shards of counts on disk."""

from lda_engine.corpus.builder import Corpus, build_corpus

__all__ = ["Corpus", "build_corpus"]
