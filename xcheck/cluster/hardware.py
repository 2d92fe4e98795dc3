"""Says which nodes are the same hardware, also where some of them have lost devices."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import Struct

from xcheck.machine import Machine, Subject, library_stem

# What comes and goes with a driver's version: "pthread-haswell-MODEL", "VENDOR MODEL", "MODEL (LLVM 15.0.6, 256 bits)".
_DRIVERS_PREFIX = re.compile(r"^(?:(?:[a-z0-9_]+-)+(?=[A-Z]))?(?:[A-Z]{3,} (?=\S))?")
_DRIVERS_SUFFIX = re.compile(r" \((?=[^()]*(?:,|\d\.\d))[^()]*\)$")
_LAST_NUMBER = re.compile(r"\d{1,18}$")
_LONGEST_NAME = 256

Family = frozenset[str]
"""The models that a node of some hardware has, if it has lost nothing."""


class Hardware(Struct, frozen=True):
    """The device models that one snapshot shows."""

    gpus: frozenset[str]  # and other devices that aren't the CPU
    cpus: frozenset[str]
    simulated: frozenset[str]
    libraries: frozenset[str]  # of the drivers that give a GPU
    idle_libraries: frozenset[str]  # of the drivers that give no device

    @property
    def models(self) -> Family:
        return self.gpus or self.cpus


def hardware_of(machine: Machine) -> Hardware:
    real = [device for device in machine.devices if not device.is_simulated]
    gpus = [device for device in real if not device.is_cpu]
    idle = [one for one in machine.snapshot.drivers if not one.has_devices]
    return Hardware(
        gpus=frozenset(map(_model, gpus)),
        # Two runtimes on one processor are two devices, with limits of their own.
        cpus=frozenset(f"{device.platform.name}: {_model(device)}" for device in real if device.is_cpu),
        simulated=frozenset(_model(device) for device in machine.devices if device.is_simulated),
        libraries=frozenset(library_stem(device.driver.library) or "" for device in gpus) - {""},
        idle_libraries=frozenset(library_stem(driver.library) or "" for driver in idle),
    )


def driver_versions(machine: Machine) -> tuple[tuple[str, str], ...]:
    """Each backend and version once."""
    versions = (
        (device.backend, device.get("driver_version") or device.get("api_version")) for device in machine.devices
    )
    return tuple(sorted({(backend, str(version)) for backend, version in versions if version}))


def name_versions(versions: Iterable[tuple[str, str]]) -> str:
    return ", ".join(f"{backend} {version}" for backend, version in versions)


class Families:
    """A node that shows only a part of what others show, or nothing, is of their hardware."""

    def __init__(self, nodes: Iterable[tuple[str, Hardware]]) -> None:
        self._sizes: Counter[Family] = Counter()
        self._examples: dict[Family, tuple[str, Hardware]] = {}
        self._having: dict[str, set[Hardware]] = {}  # by a model or a driver's library
        self._wholes: dict[Hardware, set[Family]] = {}
        for name, hardware in sorted(nodes, key=lambda node: node[0]):
            if hardware.models:
                self._sizes[hardware.models] += 1
                self._examples.setdefault(hardware.models, (name, hardware))
            for sign in (*hardware.gpus, *hardware.cpus, *hardware.libraries):
                self._having.setdefault(sign, set()).add(hardware)

    def of(self, name: str, hardware: Hardware) -> Family:
        """Where several fit, the node's name and then their size decide."""
        if hardware not in self._wholes:
            self._wholes[hardware] = self._candidates(hardware)

        def likelihood(family: Family) -> tuple[int, int, list[str]]:
            return (
                _LAST_NUMBER.sub("", name) == _LAST_NUMBER.sub("", self._examples[family][0]),
                self._sizes[family],
                sorted(family),
            )

        if whole := max(self._wholes[hardware], key=likelihood, default=None):
            return self.of(name, self._examples[whole][1])
        return hardware.models or hardware.simulated

    def _candidates(self, part: Hardware) -> set[Family]:
        if part.gpus:
            larger = {whole.gpus for whole in self._with_any(part.gpus) if part.gpus < whole.gpus}
            return {family for family in larger if not self._is_mixture(family)}
        # A driver that is there and gives nothing tells which GPUs the node should have.
        if by_driver := {whole.gpus for whole in self._with_any(part.idle_libraries)}:
            return by_driver
        if part.cpus:
            return {whole.models for whole in self._with_any(part.cpus) if part.cpus < whole.cpus | whole.gpus}
        return set(self._sizes)

    def _with_any(self, signs: Iterable[str]) -> Iterator[Hardware]:
        return (hardware for sign in signs for hardware in self._having.get(sign, ()))

    def _is_mixture(self, family: Family) -> bool:
        """A few nodes with models A and B don't make outliers of the many with only A and the many with only B."""
        parts = {one.gpus for one in self._with_any(family) if one.gpus < family}
        return family == frozenset().union(*(part for part in parts if self._sizes[part] >= self._sizes[family]))


def _model(device: Subject) -> str:
    """The part of a device's name that its driver's version and its slicing leave alone."""
    words = _DRIVERS_SUFFIX.sub("", _DRIVERS_PREFIX.sub("", device.name[:_LONGEST_NAME])).split()
    if words[-1:] == [device.get("slice_profile")]:
        words = words[:-2]  # the profile, and the vendor's word for a slice
    return " ".join(words)
