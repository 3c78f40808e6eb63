"""The immutable model, what it answers, and its file."""
