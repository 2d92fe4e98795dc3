"""Finds the backends that see one physical device, and sets their answers side by side."""

from collections.abc import Hashable, Iterator
from itertools import combinations

from msgspec import Struct
from msgspec.structs import replace

from xcheck import registry
from xcheck.catalog.schema import PROPERTIES, Worse
from xcheck.machine import Machine, Reading, Subject
from xcheck.matching import Pairing, pci_address, uuid
from xcheck.snapshot.model import Snapshot


class Link(Struct, frozen=True):
    """Two backends' views of one device. If one is a layer, it is `second`."""

    first: Subject
    second: Subject
    certain: bool


class Disagreement(Struct, frozen=True):
    property: str
    first: Reading
    second: Reading
    reason: str | None  # why it is legitimate, if it is


def layer_of(backend: str) -> tuple[str, ...]:
    """The backends that this one sits on."""
    found = registry.working(backend)
    return found.over if found else ()


def links(machine: Machine) -> list[Link]:
    platforms = sorted(machine.platforms, key=lambda platform: (bool(layer_of(platform.backend)), platform.backend))
    return [link for pair in combinations(platforms, 2) if _comparable(*pair) for link in _link_devices(*pair)]


def physical_devices(machine: Machine) -> list[list[Subject]]:
    """The devices, with the views of one physical device together."""
    groups = {device.id: [device] for device in machine.devices}
    for link in links(machine):
        ours, theirs = groups[link.first.id], groups[link.second.id]
        if ours is not theirs:
            ours += theirs
            groups |= {device.id: ours for device in theirs}
    return list({id(group): group for group in groups.values()}.values())


def given_to_the_job(snapshot: Snapshot) -> Snapshot:
    """Without the devices that only a backend sees which looks past the job's visible-device variables."""
    backends = {name: backend for name in snapshot.backends if (backend := registry.working(name))}
    all_seeing = {name for name, backend in backends.items() if backend.ignores_visibility}
    variables = {variable for backend in backends.values() for variable in backend.visibility}
    if not variables & snapshot.environment.confinement.keys() or all_seeing in (set(), backends.keys()):
        return snapshot
    alone = [group[0] for group in physical_devices(Machine(snapshot)) if len(group) == 1]
    others = {id(one.record) for one in alone if one.backend in all_seeing and not one.get("slice_layout")}
    drivers = [
        replace(
            driver,
            platforms=[
                replace(platform, devices=[device for device in platform.devices if id(device) not in others])
                for platform in driver.platforms
            ],
        )
        for driver in snapshot.drivers
    ]
    return replace(snapshot, drivers=drivers)


def shared_properties(link: Link) -> list[str]:
    on_cpu = link.first.is_cpu or link.second.is_cpu
    shared = (PROPERTIES[name] for name in link.first.readings if name in link.second.readings)
    return [entry.name for entry in shared if entry.crossed and not (on_cpu and entry.on_cpu is Worse.DRIFTS)]


def disagreements(link: Link) -> Iterator[Disagreement]:
    for name in shared_properties(link):
        first, second = link.first.readings[name], link.second.readings[name]
        if not _agree(name, first, second):
            reason = _excuse(name, link.first, link.second) or _excuse(name, link.second, link.first)
            yield Disagreement(name, first, second, reason)


def _comparable(first: Subject, second: Subject) -> bool:
    if first.backend == second.backend or first.is_simulated or second.is_simulated:
        return False
    if not layer_of(second.backend):
        return True
    under = second.driver.over
    return first.backend in layer_of(second.backend) and first.driver.library in (
        under or first.driver.library,
        None,
    )


def _link_devices(first: Subject, second: Subject) -> Iterator[Link]:
    # A GPU that is cut into slices describes none of them.
    pairing = Pairing(*([one for one in side.devices if not one.get("slice_layout")] for side in (first, second)))
    pairing.by_unique(uuid, pci_address)
    same_driver = second.driver.over is not None and second.driver.over == first.driver.library
    if same_driver or (first.get("platform_name") and first.name == second.name):
        pairing.by_unique(_name)
    certain = len(pairing.pairs)
    if layer_of(second.backend) and (same_driver or first.name == second.name):
        pairing.in_order(_name)
        if len(first.devices) == len(second.devices):
            pairing.in_order(lambda device: device.get("device_type"))
    pairing.by_unique(_name)
    for n, (ours, theirs) in enumerate(pairing.pairs):
        if n < certain or not _told_apart(ours, theirs):
            yield Link(ours, theirs, n < certain)


def _name(device: Subject) -> Hashable | None:
    return device.get("name") or None


def _told_apart(first: Subject, second: Subject) -> bool:
    return any(key(first) and key(second) and key(first) != key(second) for key in (uuid, pci_address))


def _agree(name: str, first: Reading, second: Reading) -> bool:
    ours, theirs = first.value, second.value
    if ours == theirs or first.partial or second.partial:
        return True
    if isinstance(ours, int | float) and isinstance(theirs, int | float):
        # One API's kHz is another's MHz, rounded.
        slack = first.precision + second.precision + (PROPERTIES[name].unit == "MHz")
        return float(ours) == float(theirs) or abs(ours - theirs) < slack
    return False


def _excuse(name: str, ours: Subject, theirs: Subject) -> str | None:
    for difference in registry.differences(ours.backend):
        listed = difference.other == theirs.backend and name in difference.properties
        if listed and (not difference.applies or difference.applies(ours, theirs, ours.get(name), theirs.get(name))):
            return difference.reason
    return None
