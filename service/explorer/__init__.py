"""The topic explorer: a static page at `/` that talks to the public API."""

from service.explorer.assets import mount_explorer

__all__ = ["mount_explorer"]
