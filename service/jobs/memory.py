"""The memory limits at which the kernel would kill the whole service, and not the trainer alone.

Kubernetes asks for that on cgroup v2 (`memory.oom.group`). Elsewhere a job may use all the memory there is.
"""

from contextlib import suppress
from pathlib import Path

MEMBERSHIP = Path("/proc/self/cgroup")
HIERARCHY = Path("/sys/fs/cgroup")

_USABLE_SHARE = 0.9  # the rest is for what a trainer takes between two looks
_RECLAIMABLE = ("active_file", "inactive_file", "slab_reclaimable")


class MemoryLimits:
    def __init__(self) -> None:
        self._limits: dict[Path, int] = {}
        dies_whole = False
        for group in _own_groups():
            # The root has no such files, nor has a group without the memory controller.
            with suppress(OSError):
                dies_whole |= (group / "memory.oom.group").read_text().strip() == "1"
                if dies_whole and (limit := (group / "memory.max").read_text().strip()) != "max":
                    self._limits[group] = int(limit)

    def nearly_reached(self) -> int | None:
        """The limit that leaves too little room, in bytes, if one does."""
        for group, limit in self._limits.items():
            used, usable = int((group / "memory.current").read_text()), _USABLE_SHARE * limit
            if used > usable and used - _reclaimable(group) > usable:
                return limit
        return None


def _own_groups() -> list[Path]:
    """This process's group, then those above it."""
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            if line.startswith("0::/"):
                own = Path(line.removeprefix("0::/"))
                return [HIERARCHY / group for group in (own, *own.parents)]
    return []


def _reclaimable(group: Path) -> int:
    """Caches count as used, but the kernel drops them before it kills."""
    figures = map(str.split, (group / "memory.stat").read_text().splitlines())
    return sum(int(size) for name, size in figures if name in _RECLAIMABLE)
