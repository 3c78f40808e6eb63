"""Merging and splitting the topics of a trained model."""
