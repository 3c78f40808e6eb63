"""The `lda-service` command."""

from service.cli.program import main

__all__ = ["main"]
