"""What a vendor asks for first: the drivers, their libraries and versions, and the job's surroundings."""

from collections.abc import Iterator

from xcheck.machine import Machine
from xcheck.result import Result
from xcheck.rules.driver import driver_name
from xcheck.snapshot.model import Snapshot
from xcheck.wording import listing, tally

Rows = list[tuple[str, ...]]
"""A table. The first row is its head."""


def driver_rows(result: Result) -> Rows:
    now, before = (list(_drivers(side)) if side else [] for side in (result.snapshot, result.baseline))
    head = ("Backend", "Platform", "Devices", "Driver version", "Library")
    if not before or before == now:
        return [head, *now]
    new, old = _sides(result)
    return [("Side", *head), *((new, *row) for row in now), *((old, *row) for row in before)]


def setting_rows(result: Result) -> Rows:
    sides = [_settings(side) for side in (result.snapshot, result.baseline) if side]
    names = dict.fromkeys(name for side in sides for name in side)
    head = ("Setting", *(_sides(result) if len(sides) == 2 else ["Value"]))
    return [head, *((name, *(side.get(name, "") for side in sides)) for name in names)]


def _sides(result: Result) -> tuple[str, str]:
    return ("Candidate", "Installed") if result.command == "validate" else ("Now", "Baseline")


def _drivers(snapshot: Snapshot) -> Iterator[tuple[str, ...]]:
    for platform in Machine(snapshot).platforms:
        driver = platform.driver
        versions = dict.fromkeys(str(version) for one in platform.devices if (version := one.get("driver_version")))
        yield (
            platform.backend,
            ", ".join(str(part) for part in (platform.name, platform.get("platform_version")) if part),
            tally(device.name for device in platform.devices) or "none",
            listing(versions),
            f"read from {driver.origin}" if driver.is_dump else driver_name(driver) if driver.library else "",
        )
    for driver in (one for one in snapshot.drivers if not one.platforms):
        yield driver.backend, "doesn't start" if driver.start_failure else "none", "none", "", driver_name(driver)


def _settings(snapshot: Snapshot) -> dict[str, str]:
    environment = snapshot.environment
    settings = {
        "Time": snapshot.time,
        "xcheck": environment.xcheck,
        "Depth": None if snapshot.from_dump else environment.depth,
        "Kernel": environment.kernel,
        **environment.confinement,
        **environment.tuning,
    }
    return {name: str(value) or '""' for name, value in settings.items() if value is not None}
