"""The `lda-service` command."""

from service.processes import lasting_imports

with lasting_imports():
    from service.cli.program import main

__all__ = ["main"]
