"""From documents and options to an evaluated model."""
