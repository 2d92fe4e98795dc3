"""A snapshot's devices as `show` presents them: listed, or with each physical device's backends side by side."""

from collections.abc import Iterator

from msgspec import Struct

from xcheck.catalog.schema import PROPERTIES
from xcheck.catalog.table import scaled, unit_of
from xcheck.machine import Machine, Subject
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
                tuple(human(view.get(name), entry.unit) if name in view.readings else "" for view in views),
                any(one.property == name and one.reason is None for one in differing),
                tuple(dict.fromkeys(one.reason for one in differing if one.property == name and one.reason)),
            )
            for name, entry in PROPERTIES.items()
            if any(name in view.readings for view in views)
        ]
        yield Table(views, lines, not all(link.certain for link in inside))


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
