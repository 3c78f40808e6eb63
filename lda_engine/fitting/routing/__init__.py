"""Teaching a router which category a document has. It starts in `trainer.py`."""
