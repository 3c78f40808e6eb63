"""The HTTP layer: thin routes over the backend and the engine."""
