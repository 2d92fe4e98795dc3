"""A snapshot's devices as `show` presents them: listed, or with each physical device's backends side by side."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from xcheck.catalog.schema import PROPERTIES, Worse
from xcheck.catalog.table import scaled, unit_of
from xcheck.machine import Machine, Subject
from xcheck.rules.driver import driver_name
from xcheck.snapshot.model import Answer, Snapshot, Value
from xcheck.witnesses import disagreements, links, physical_devices
from xcheck.wording import human


class DeviceView(Struct, frozen=True):
    """One device as one backend sees it."""

    backend: str
    platform: str
    position: int
    properties: dict[str, Value]  # by the schema's names
    queries: dict[str, Value]  # by the native names, the platform's included


class Line(Struct, frozen=True):
    """One property of one physical device."""

    property: str
    cells: tuple[str, ...]  # one for each backend; empty where it has no such property
    conflict: bool = False
    reasons: tuple[str, ...] = ()  # why the backends legitimately differ

    def why(self) -> str:
        """The reasons, with each sentence once."""
        sentences = (one.removesuffix(".") for reason in self.reasons for one in reason.split(". "))
        return " ".join(f"{one}." for one in dict.fromkeys(sentences))


class Table(Struct, frozen=True):
    """One physical device."""

    views: list[Subject]
    lines: list[Line]
    guessed: bool  # its backends are paired only by name or position


def devices(snapshot: Snapshot) -> list[DeviceView]:
    """One entry for each device of each backend, in the source's order."""
    return [
        DeviceView(
            device.backend,
            device.platform.name,
            device.position,
            {name: device.get(name) for name in PROPERTIES if name in device.readings},
            {
                key: one.value
                for key, one in (device.platform.answers | device.answers).items()
                if one.value is not None
            },
        )
        for device in Machine(snapshot).devices
    ]


def tables(machine: Machine) -> Iterator[Table]:
    all_links = links(machine)
    for views in physical_devices(machine):
        inside = [link for link in all_links if link.first in views]
        differing = [one for link in inside for one in disagreements(link)]
        lines = [
            Line(
                name,
                _cells(views, name, entry.unit),
                any(one.property == name and one.reason is None for one in differing),
                tuple(dict.fromkeys(one.reason for one in differing if one.property == name and one.reason)),
            )
            for name, entry in PROPERTIES.items()
            if any(name in view.readings for view in views)
        ]
        yield Table(views, lines, not all(link.certain for link in inside))


def _cells(views: Sequence[Subject], name: str, unit: str) -> tuple[str, ...]:
    values = [view.get(name) for view in views]
    numbers = {value for value in values if isinstance(value, int | float)}
    # Rounding must not make two amounts that differ look alike.
    exact = unit == "bytes" and len({human(number, unit) for number in numbers}) < len(numbers)
    return tuple("" if value is None else f"{value} {unit}" if exact else human(value, unit) for value in values)


def alike(found: Iterable[Table]) -> list[list[Table]]:
    """The physical devices, with those together that differ only in their identity."""
    groups: dict[object, list[Table]] = {}
    for table in found:
        key = (tuple(view.platform.id for view in table.views), *(one for one in table.lines if not is_identity(one)))
        groups.setdefault(key, []).append(table)
    return list(groups.values())


def is_identity(line: Line) -> bool:
    return PROPERTIES[line.property].worse is Worse.IDENTITY and not line.conflict


def twins_title(twins: Sequence[Table]) -> str:
    return f"{len(twins)} x " * (len(twins) > 1) + twins[0].views[0].name


def without_devices(machine: Machine) -> list[str]:
    """A sentence for each driver, platform or backend that gave no device."""
    silent = [one for one in machine.snapshot.drivers if not (one.platforms or one.start_failure)]
    return [
        *(f"{driver_name(one)} lists no platform." for one in silent),
        *(f"The {one.backend} platform {one.name} has no device." for one in machine.platforms if not one.devices),
        *(f"{name} is absent: {why.reason}." for name, why in machine.snapshot.environment.absent.items()),
    ]


def native_answers(subject: Subject) -> Iterator[tuple[str, str]]:
    """Each query that the driver knows, with its answer as people read it."""
    for key, answer in subject.answers.items():
        if answer.status != "unsupported" and (text := _answer_text(subject, key, answer)):
            yield key, text


def _answer_text(subject: Subject, key: str, answer: Answer) -> str:
    row = subject.row(key)
    if answer.status != "answered":
        return f"<{answer.status.replace('_', ' ')}{f': {why}' if (why := answer.code or answer.detail) else ''}>"
    return "" if answer.value is None else human(scaled(row, answer.value), unit_of(row))
