"""Rules, and the one shape that all their findings have."""

from collections.abc import Callable, Iterable
from typing import Literal, get_args

from msgspec import Struct

from xcheck.catalog.table import unit_of
from xcheck.machine import Subject
from xcheck.snapshot.model import Driver, Value, split_key

Severity = Literal["info", "warning", "error"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
State = Literal["new", "known", "fixed", "untracked", "waived"]
STATES: tuple[State, ...] = get_args(State)
FAMILIES = ("driver", "size", "protocol", "spec", "consistency", "cross", "baseline", "trial")


def at_least(severity: Severity, floor: Severity) -> bool:
    return SEVERITIES.index(severity) >= SEVERITIES.index(floor)


class Finding(Struct, frozen=True, kw_only=True):
    rule: str
    severity: Severity
    state: State = "new"
    backend: str | None = None
    device: str | None = None
    property: str | None = None
    query: str | None = None
    expected: Value = None
    actual: Value = None
    message: str
    log: str | None = None  # what the driver printed about it, such as a build log
    extent: float | None = None  # how far the fault goes, where that can be told
    unit: str | None = None  # of `expected` and `actual`, where they are the query's values
    platform: str | None = None
    position: int | None = None  # of the device in its platform
    object: str | None = None  # the object that was asked, or "trial"
    subject: str | None = None  # the platform, device or driver, unique in its snapshot
    driver_version: str | None = None
    related: tuple[str, ...] = ()  # other changes with the same cause
    waiver: str | None = None  # the reason given for waiving it


class Fault(Struct, frozen=True):
    """What a rule saw on a platform or device.

    The message doesn't name the device, so that reports can fold it over many. `actual` is the faulty
    value: the fault is `known` only while that stays the same.
    """

    key: str | None
    message: str
    expected: Value = None
    actual: Value = None
    severity: Severity | None = None  # where it isn't the rule's
    log: str | None = None
    extent: float | None = None  # how far it goes, if that can be told; it stays `known` while this doesn't grow


class Rule(Struct, frozen=True):
    name: str  # family.name
    severity: Severity
    meaning: str
    remedy: str = "Report it to the driver's vendor. Until it is fixed, don't rely on that answer."
    source: str = ""
    check: Callable[[Subject], Iterable[Fault]] | None = None  # run on each platform and each device

    def on(self, subject: Subject, fault: Fault) -> Finding:
        on, _ = split_key(fault.key or "")
        row = subject.row(fault.key) if fault.key else None
        version = subject.get("driver_version") or next(
            (device.get("driver_version") for device in subject.devices), None
        )
        return Finding(
            rule=self.name,
            severity=fault.severity or self.severity,
            backend=subject.backend,
            device=subject.name if subject.is_device else None,
            property=row.property if row else None,
            query=row.name if row else None,
            expected=fault.expected,
            actual=fault.actual,
            message=f"{fault.message} The log says: {fault.log}" if fault.log else fault.message,
            log=fault.log,
            extent=fault.extent,
            unit=(unit_of(row) or None) if row and self.name.startswith("baseline.") else None,
            platform=subject.platform.name,
            position=subject.position if subject.is_device else None,
            object=on,
            subject=subject.id,
            driver_version=version and str(version),
        )

    def on_driver(self, driver: Driver, fault: Fault) -> Finding:
        return Finding(
            rule=self.name,
            severity=fault.severity or self.severity,
            backend=driver.backend,
            expected=fault.expected,
            actual=fault.actual,
            message=fault.message,
            subject=driver_id(driver),
        )


def driver_id(driver: Driver) -> str:
    return f"{driver.backend}/{driver.library}" + (f" over {driver.over}" if driver.over else "")


def rule(
    name: str, severity: Severity, meaning: str, *, remedy: str | None = None, source: str = ""
) -> Callable[[Callable[[Subject], Iterable[Fault]]], Rule]:
    """Turns a generator of faults into a rule."""

    def define(check: Callable[[Subject], Iterable[Fault]]) -> Rule:
        if remedy is None:
            return Rule(name, severity, meaning, source=source, check=check)
        return Rule(name, severity, meaning, remedy, source, check)

    return define
