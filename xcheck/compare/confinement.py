"""Whether a loss comes from what the job was given, and not from the driver."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import takewhile

from xcheck import registry
from xcheck.compare.causes import Cause
from xcheck.compare.pairing import driver_stems
from xcheck.compare.values import leading_properties
from xcheck.machine import Machine, Subject
from xcheck.matching import uuid
from xcheck.probing.confinement import DENIED, LIMITS_OF, RLIMITS
from xcheck.snapshot.model import Environment
from xcheck.wording import count, human

# A driver offers at least this share of what the job was given, and a limit that follows at least this.
_LEAST_SHARE, _LEAST_FOLLOWER_SHARE = 1 / 2, 1 / 8
_UUID_ENTRY = re.compile(r"[A-Z]+-[0-9a-f-]{8,}")
_NO_LIST = "void"  # a container that was given its devices in another way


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

    def promised(self, missing: Sequence[Subject], seen: Sequence[Subject], here: Machine) -> list[Subject]:
        """The missing devices that the job was given all the same. `seen` is what their platform has now."""
        backend = registry.working(missing[0].backend) if missing else None
        if backend is None:
            return []
        # Some drivers have a platform for each device.
        models, driver = {one.name for one in missing}, driver_stems(missing[0].driver)
        siblings = (
            one for one in here.devices if one.backend == missing[0].backend and driver_stems(one.driver) == driver
        )
        seen = list(dict.fromkeys([*seen, *(one for one in siblings if one.name in models)]))
        restrictions = self._concerning(missing[0], self._new)
        lists = {
            name: list(dict.fromkeys(str(self._new[name]).split(",")))
            for name in reversed(list(backend.visibility))
            if name in restrictions and self._new[name] != _NO_LIST
        }
        # Of a backend that sees every device, only the job's may be left here, so a list can't count them.
        if not lists or backend.ignores_visibility:
            return self._seen_by_others(missing, seen, here)
        given = min(self._listed(lists, missing[0].platform), self._may_open(restrictions, missing[0].platform))
        named_first = sorted(missing, key=lambda device: not any(str(device.position) in one for one in lists.values()))
        return named_first[: max(given - len(seen), 0)]

    def _listed(self, lists: Mapping[str, list[str]], platform: Subject) -> int:
        """How many devices the variables leave, the outermost first: each one's indices count what the last left."""
        left: int | None = None
        for name, entries in lists.items():
            # Only a baseline without that variable has all of the machine's devices.
            present = len(platform.devices) if left is None and name not in self._old else left
            named = sum(1 for _ in takewhile(partial(_names_a_device, present), entries))
            left = named if left is None else min(left, named)
        return left or 0

    def _may_open(self, restrictions: Iterable[str], platform: Subject) -> int:
        """A glob has a file for each device. Any other file is one that they all need."""
        denied = [name for name in restrictions if name.startswith(DENIED)]
        if not all("*" in name for name in denied):
            return 0
        counts = ((self._new[name], self._old.get(name, 0)) for name in denied)
        more = (now - then if isinstance(now, int) and isinstance(then, int) else 0 for now, then in counts)
        return len(platform.devices) - max(more, default=0)

    def _seen_by_others(self, missing: Sequence[Subject], seen: Sequence[Subject], here: Machine) -> list[Subject]:
        """The job has as many devices of a model as another backend shows that is at least as restricted."""
        own = _by_model(seen)
        others = [_by_model(one.devices) for one in here.platforms if one.backend != missing[0].backend]
        lost = []
        for model, alike in _by_model(missing).items():
            restrictions = set(self._concerning(alike[0], self._new))
            views = (models.get(model) for models in others)
            witnesses = (one for one in views if one and restrictions <= set(self._concerning(one[0], self._new)))
            most: list[Subject] = max(witnesses, key=len, default=[])
            identities = set(map(uuid, most))
            alike.sort(key=lambda device: uuid(device) not in identities)
            lost += alike[: max(len(most) - len(own.get(model, ())), 0)]
        return lost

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


def _by_model(devices: Iterable[Subject]) -> dict[str, list[Subject]]:
    """Without slices, of which the backends list different amounts."""
    models: dict[str, list[Subject]] = {}
    for device in devices:
        if not (device.is_cpu or device.get("slice_profile") or device.get("slice_layout")):
            models.setdefault(device.name, []).append(device)
    return models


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
