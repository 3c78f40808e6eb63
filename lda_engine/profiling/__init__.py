"""Reads the training documents once more, to note what each topic's are like."""

from lda_engine.profiling.census import profiled, profiles_of, topics_of, with_meanings

__all__ = ["profiled", "profiles_of", "topics_of", "with_meanings"]
