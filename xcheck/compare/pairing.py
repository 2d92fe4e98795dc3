"""Matches a backend's platforms, drivers and devices with the baseline's."""

from collections.abc import Hashable, Sequence

from xcheck.machine import Subject, library_stem
from xcheck.matching import Pairing, pci_address, uuid
from xcheck.snapshot.model import Driver


def pair_platforms(old: Sequence[Subject], new: Sequence[Subject]) -> Pairing[Subject]:
    pairing = Pairing(old, new)
    pairing.by_unique(
        lambda platform: (platform.name, platform.driver.library, platform.driver.over),
        lambda platform: (platform.name, platform.get("platform_version")),
        lambda platform: (platform.name, _models(platform)),
    )
    pairing.in_order(lambda platform: platform.name)
    # A platform that was renamed is known by its devices, or by its driver.
    pairing.by_unique(_vendor_and_models, _library_and_types)
    if any(platform.driver.is_partial_dump for platform in (*old, *new)):  # it may lack the platform's own answers
        pairing.by_unique(lambda platform: _models(platform) or None)
    return pairing


def pair_drivers(
    old: Sequence[Driver], new: Sequence[Driver], platforms: Pairing[Subject]
) -> list[tuple[Driver, Driver]]:
    """Also those that give no platform now, which only their file can match."""
    known = [(ours.driver, theirs.driver) for ours, theirs in platforms.pairs]
    taken = {id(driver) for pair in known for driver in pair}
    pairing = Pairing(*([driver for driver in side if id(driver) not in taken] for side in (old, new)))
    pairing.by_unique(lambda driver: (driver.library, driver.over), driver_stems)
    with_devices = [driver for driver in pairing.left if driver.has_devices]
    silent = [driver for driver in pairing.right if not driver.platforms]
    last = [(with_devices[0], silent[0])] if len(with_devices) == len(silent) == 1 else []
    return known + pairing.pairs + last


def pair_devices(old: Subject, new: Subject, *, by_position: bool) -> Pairing[Subject]:
    pairing = Pairing(old.devices, new.devices)
    pairing.by_unique(uuid)
    # Slices of one profile on one parent are interchangeable.
    pairing.in_order(lambda device: device.get("slice_profile") and pci_address(device))
    pairing.by_unique(pci_address)
    pairing.in_order(lambda device: device.get("name"))
    if by_position:
        pairing.in_order(lambda device: (device.get("device_type"), device.get("slice_profile")))
        pairing.in_order(lambda device: device.get("slice_profile") or device.position)
    return pairing


def _models(platform: Subject) -> Hashable:
    return frozenset(device.name for device in platform.devices)


def _vendor_and_models(platform: Subject) -> Hashable | None:
    return (platform.get("platform_vendor"), _models(platform)) if platform.devices else None


def _library_and_types(platform: Subject) -> Hashable | None:
    types = frozenset(device.get("device_type") for device in platform.devices)
    return platform.driver.library and (driver_stems(platform.driver), types)


def driver_stems(driver: Driver) -> Hashable:
    return library_stem(driver.library), library_stem(driver.over)
