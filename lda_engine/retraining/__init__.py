"""Training that follows an earlier model: where it starts, and how topics keep their identity."""
