"""Whether a loss comes from what the job was given, and not from the driver."""

import re
from collections.abc import Iterable, Mapping

from xcheck import registry
from xcheck.compare.causes import Cause
from xcheck.compare.values import leading_properties
from xcheck.machine import Subject
from xcheck.probing.confinement import DENIED, LIMITS_OF
from xcheck.snapshot.model import Environment
from xcheck.wording import count, human

# A driver offers at least this share of what the job was given, and a limit that follows at least this.
_LEAST_SHARE, _LEAST_FOLLOWER_SHARE = 1 / 2, 1 / 8


class Confinement:
    def __init__(self, old: Environment, new: Environment) -> None:
        self._old, self._new = old.confinement, new.confinement
        self.differing = differing(self._old, self._new)

    def hiding(self, device: Subject) -> str | None:
        """The difference that can keep this device of the baseline from the job."""
        backend = registry.working(device.backend)
        if backend is None:
            return None
        patterns = {
            **backend.visibility,
            **{DENIED + glob: whom for glob, whom in backend.device_files.items()},
        }
        description = f"{device.get('vendor') or ''} {device.name}"
        imposed = (name for name in self.differing if name in self._new and name in patterns)
        return self.describe(name for name in imposed if re.search(patterns[name], description, re.IGNORECASE))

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
    limits = {name for names in LIMITS_OF.values() for name in names}
    return "; ".join(f"{name} is {_setting(name, confinement)}" for name in confinement if name not in limits)


def _setting(name: str, settings: Mapping[str, object]) -> str:
    value = settings.get(name)
    if not isinstance(value, int):
        return "not set" if value is None else f'"{value}"'
    if name in LIMITS_OF["memory"]:
        return human(value, "bytes")
    return count(value, "CPU") if name in LIMITS_OF["cpus"] else f"in force for {count(value, 'file')}"


def _tightest(confinement: Mapping[str, int | str], names: Iterable[str]) -> float:
    return min((limit for name in names if isinstance(limit := confinement.get(name), int)), default=float("inf"))
