"""What this job was given of the machine. Only real restrictions are listed, so twins agree."""

import os
import resource
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

CPU_AFFINITY = "CPU affinity"
CPU_QUOTA = "cgroup CPU quota"
MEMORY_CGROUP = "cgroup memory limit"
DENIED = "the denial of "  # followed by a glob of device files
FILE_SIZE = "ulimit -f"
_MEMORY_RLIMITS = {"ulimit -d": resource.RLIMIT_DATA, "ulimit -v": resource.RLIMIT_AS}

LIMITS_OF = {"cpus": (CPU_AFFINITY, CPU_QUOTA), "memory": (*_MEMORY_RLIMITS, MEMORY_CGROUP)}
"""The entries that can cut each resource. Their values count CPUs and bytes."""

RLIMITS = (*_MEMORY_RLIMITS, FILE_SIZE)
"""The entries that can stop a driver's compiler, or its making an object. Their values count bytes."""

_CGROUP_ROOT = Path("/sys/fs/cgroup")


def confinement(variables: Iterable[str], device_files: Iterable[str]) -> dict[str, int | str]:
    cpus, memory = os.cpu_count() or 1, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = [
        (CPU_AFFINITY, len(os.sched_getaffinity(0)), cpus),
        (CPU_QUOTA, min(_cgroup_cpu_quotas(), default=cpus), cpus),
        (MEMORY_CGROUP, min(_cgroup_memory_limits(), default=memory), memory),
    ]
    found: dict[str, int | str] = {name: given for name, given, whole in limits if given < whole}
    found |= _rlimits(_MEMORY_RLIMITS | {FILE_SIZE: resource.RLIMIT_FSIZE})
    found |= {name: storable(os.environ[name]) for name in sorted(variables) if os.environ.get(name, "all") != "all"}
    found |= {DENIED + pattern: count for pattern in sorted(device_files) if (count := denied_files(pattern))}
    return found


def memory_is_limited() -> bool:
    return bool(_rlimits(_MEMORY_RLIMITS))


def host_memory_available() -> int:
    """The bytes that this process can still take without swapping, or passing a limit of its job."""
    system, own = _fields(Path("/proc/meminfo")), _fields(Path("/proc/self/status"))
    used = {"ulimit -d": own.get("VmData", 0), "ulimit -v": own.get("VmSize", 0)}
    below_rlimits = (limit - 1024 * used[name] for name, limit in _rlimits(_MEMORY_RLIMITS).items())
    return max(0, min([1024 * system.get("MemAvailable", 0), *below_rlimits, *_cgroup_memory_left()]))


def denied_files(pattern: str) -> int:
    """How many device files exist that this job may not open, by their mode or by its cgroup."""
    folder, name = os.path.split(pattern)
    return sum(not os.access(path, os.R_OK | os.W_OK) for path in Path(folder).glob(name))


def names_a_device_twice(variable: str) -> bool:
    entries = os.environ.get(variable, "").split(",")
    return len(set(entries)) < len(entries)


def storable(text: str) -> str:
    """A path or variable as valid Unicode."""
    return os.fsencode(text).decode(errors="backslashreplace")


def _rlimits(wanted: dict[str, int]) -> dict[str, int]:
    limits = {name: resource.getrlimit(which)[0] for name, which in wanted.items()}
    return {name: limit for name, limit in limits.items() if limit != resource.RLIM_INFINITY}


def _cgroup_memory_limits() -> Iterator[int]:
    for folder in _cgroup_folders("memory"):
        yield from _numbers(folder / "memory.max") + _numbers(folder / "memory.limit_in_bytes")


def _cgroup_memory_left() -> Iterator[int]:
    for folder in _cgroup_folders("memory"):
        # Usage counts cached files, of which the kernel gives up the idle ones first.
        stat = _fields(folder / "memory.stat")
        idle = stat.get("total_inactive_file", stat.get("inactive_file", 0))
        used = sum(_numbers(folder / "memory.current") + _numbers(folder / "memory.usage_in_bytes")) - idle
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            yield from (limit - max(0, used) for limit in _numbers(folder / name))


def _cgroup_cpu_quotas() -> Iterator[int]:
    for folder in _cgroup_folders("cpu"):
        names = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        match [number for name in names for number in _numbers(folder / name)]:
            case [quota, period]:
                yield -(-quota // period)


def _cgroup_folders(controller: str) -> Iterator[Path]:
    """This process's cgroup and those above it, in version 2 or in version 1's tree for the controller."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text(errors="surrogateescape").splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                path = Path(group.lstrip("/"))
                yield from (_CGROUP_ROOT / controllers / folder for folder in (path, *path.parents))


def _numbers(file: Path) -> list[int]:
    with suppress(OSError):
        return [int(word) for word in file.read_bytes().split() if word.isdigit()]
    return []


def _fields(file: Path) -> dict[str, int]:
    """The lines of a kernel file that are a name and a number."""
    with suppress(OSError):
        lines = (line.split() for line in file.read_text(errors="replace").splitlines())
        return {words[0].rstrip(":"): int(words[1]) for words in lines if words[1:] and words[1].isdecimal()}
    return {}
