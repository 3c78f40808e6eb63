"""What Linux tells of memory running out: that it is about to, and that it has."""

from contextlib import suppress
from pathlib import Path
from time import monotonic

MEMBERSHIP = Path("/proc/self/cgroup")
HIERARCHY = Path("/sys/fs/cgroup")
COUNTERS = Path("/proc/vmstat")

_DYING_SECONDS = 5  # the kernel counts a kill first, and a large process then takes a while to go
_USABLE_SHARE = 0.9  # the rest is for what a child takes between two looks
_RECLAIMABLE = ("active_file", "inactive_file", "slab_reclaimable")


class KernelKills:
    """The evidence that a SIGKILL was for lack of memory: the kernel counts those, in containers too."""

    def __init__(self) -> None:
        self._before = self._last = _count_kills()
        self._counted_at = monotonic()

    def look(self) -> None:
        """Call it often, so that a long task is not blamed for another process's death long ago."""
        if monotonic() - self._counted_at > _DYING_SECONDS:
            self._before, self._last, self._counted_at = self._last, _count_kills(), monotonic()

    def lately(self) -> bool:
        return _count_kills() > self._before


def _count_kills() -> int:
    with suppress(OSError, KeyError):
        return _figures(COUNTERS)["oom_kill"]
    return 0


class MemoryLimits:
    """The limits at which the kernel would kill the whole service, and not one child alone.

    Kubernetes asks for that on cgroup v2 (`memory.oom.group`).
    """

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
    return sum(size for name, size in _figures(group / "memory.stat").items() if name in _RECLAIMABLE)


def _figures(file: Path) -> dict[str, int]:
    return {name: int(figure) for name, figure in map(str.split, file.read_text().splitlines())}
