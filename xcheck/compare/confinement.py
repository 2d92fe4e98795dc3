"""Whether a loss comes from what the job was given, and not from the driver."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import takewhile

from xcheck import registry
from xcheck.compare.causes import Cause
from xcheck.compare.values import leading_properties
from xcheck.machine import Subject
from xcheck.probing.confinement import DENIED, LIMITS_OF, RLIMITS
from xcheck.snapshot.model import Environment
from xcheck.wording import count, human

# A driver offers at least this share of what the job was given, and a limit that follows at least this.
_LEAST_SHARE, _LEAST_FOLLOWER_SHARE = 1 / 2, 1 / 8
_UUID_ENTRY = re.compile(r"[A-Z]+-[0-9a-f-]{8,}")


class Confinement:
    def __init__(self, old: Environment, new: Environment) -> None:
        self._old, self._new = old.confinement, new.confinement
        self.differing = differing(self._old, self._new)

    def hiding(self, device: Subject) -> str | None:
        """The difference that can keep this device of the baseline from the job."""
        return self.describe(name for name in self._concerning(device, self._new) if name in self.differing)

    def was_hiding(self, device: Subject) -> bool:
        """Whether a difference can have kept this device from the job that recorded the baseline."""
        return any(name in self.differing for name in self._concerning(device, self._old))

    def promised(self, missing: Sequence[Subject], seen: int) -> list[Subject]:
        """The missing devices that the job was given all the same: its variables name more than it sees."""
        if not missing:
            return []
        restrictions = self._concerning(missing[0], self._new)
        lists = [str(self._new[name]).split(",") for name in restrictions]
        if not lists or any(name.startswith(DENIED) for name in restrictions):
            return []
        # Indices count the machine's devices, which only a baseline without that variable has all of.
        present = len(missing[0].platform.devices)
        given = min(
            sum(1 for _ in takewhile(partial(_names_a_device, None if name in self._old else present), entries))
            for name, entries in zip(restrictions, lists, strict=True)
        )
        named_first = sorted(missing, key=lambda device: not any(str(device.position) in one for one in lists))
        return named_first[: max(given - seen, 0)]

    def obstructing(self) -> str | None:
        """The tighter resource limits, any of which can keep a driver from making an object."""
        return self.describe(name for name in RLIMITS if _tightest(self._new, [name]) < _tightest(self._old, [name]))

    def _concerning(self, device: Subject, side: Mapping[str, object]) -> list[str]:
        """The entries of one side that can hide the device."""
        backend = registry.working(device.backend)
        if backend is None or not side:
            return []
        patterns = {**backend.visibility, **{DENIED + glob: whom for glob, whom in backend.device_files.items()}}
        description = f"{device.get('vendor') or ''} {device.name}"
        return [name for name in side if name in patterns and re.search(patterns[name], description, re.IGNORECASE)]

    def cutting(self, loss: Cause, old: Subject) -> str | None:
        """The difference that explains a limit's shrinking. Only a CPU's limits are cut in this way."""
        device = loss.subject
        row = device.row(loss.key)
        for leader in leading_properties(device.catalog, row) if device.is_cpu else ():
            names = LIMITS_OF[leader.confined_by] if leader.confined_by else ()
            before, after = old.get(leader.name), device.get(leader.name)
            if not set(names) & set(self.differing) or None in (before, after) or before == after:
                continue
            was, given = _tightest(self._old, names), _tightest(self._new, names)
            share = _LEAST_FOLLOWER_SHARE if row.follows and leader.name == row.property else _LEAST_SHARE
            if given > was if after > before else given < was and after >= given * share:
                return self.describe(name for name in names if name in self.differing)
        return None

    def describe(self, names: Iterable[str]) -> str | None:
        return describe(names, self._old, self._new)


def differing(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return [name for name in {**old, **new} if old.get(name) != new.get(name)]


def describe(names: Iterable[str], old: Mapping[str, object], new: Mapping[str, object]) -> str | None:
    parts = [f"{name} is {_setting(name, new)} (baseline: {_setting(name, old)})" for name in names]
    return "; ".join(parts) or None


def hiding_devices(confinement: Mapping[str, object]) -> str:
    """The entries that can hide a device."""
    limits = {*RLIMITS, *(name for names in LIMITS_OF.values() for name in names)}
    return "; ".join(f"{name} is {_setting(name, confinement)}" for name in confinement if name not in limits)


def _names_a_device(present: int | None, entry: str) -> bool:
    """A list of devices ends at the first entry that is neither an index nor a UUID."""
    if entry.isdecimal():
        return present is None or (len(entry) < 9 and int(entry) < present)
    return _UUID_ENTRY.fullmatch(entry) is not None


def _setting(name: str, settings: Mapping[str, object]) -> str:
    value = settings.get(name)
    if not isinstance(value, int):
        return "not set" if value is None else f'"{value}"'
    if name in (*RLIMITS, *LIMITS_OF["memory"]):
        return human(value, "bytes")
    return count(value, "CPU") if name in LIMITS_OF["cpus"] else f"in force for {count(value, 'file')}"


def _tightest(confinement: Mapping[str, int | str], names: Iterable[str]) -> float:
    return min((limit for name in names if isinstance(limit := confinement.get(name), int)), default=float("inf"))
