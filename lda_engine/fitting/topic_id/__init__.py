"""Fitting for the topic id: topics as groups of whole documents. It starts in `trainer.py`."""
