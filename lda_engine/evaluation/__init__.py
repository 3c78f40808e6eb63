"""Judging and comparing topics, the same for every trainer."""
