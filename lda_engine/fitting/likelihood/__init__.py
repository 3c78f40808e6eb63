"""Fitting for likelihood: documents as mixtures of topics. It starts in `trainer.py`."""
