"""The processes that take heavy work off a server or a worker. Helpers and trainers are both `children`."""

from service.processes.lifetime import die_with_supervisor, lasting_imports

__all__ = ["die_with_supervisor", "lasting_imports"]
