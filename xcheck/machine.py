"""A snapshot joined with the catalogs that say what its answers mean. Rules and reports read this."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePath
from typing import Any

from msgspec import Struct

from xcheck import registry
from xcheck.catalog.table import Row, Standing, scaled
from xcheck.snapshot.model import Answer, Driver, Record, Snapshot, Value, split_key


class Reading(Struct, frozen=True):
    """A property's value, and where it came from."""

    value: Value
    query: str
    precision: float = 0
    partial: bool = False  # a dump shows only some members of the set


class Subject:
    """A platform or a device."""

    def __init__(self, driver: Driver, record: Record, position: int, platform: Subject | None = None) -> None:
        self.driver, self.record, self.position = driver, record, position
        self.backend = driver.backend
        self.catalog = registry.catalog(driver.backend)
        self.is_device = platform is not None
        self.platform: Subject = platform or self
        self.devices: list[Subject] = []
        self.id: str = f"{platform.id if platform else driver.backend}/{position}"
        self.answers: dict[str, Answer] = record.answers | record.identity
        self.memo: dict[str, Any] = {}  # for facts that a backend's rules work out more than once

    def value(self, key: str) -> Value:
        """What the driver answered, or None if it gave no value."""
        answer = self.answers.get(key)
        return None if answer is None else answer.value

    def row(self, key: str) -> Row:
        """The key's row. A query that this xcheck doesn't know gets a blank one, and is still compared."""
        row = self.catalog.rows.get(key)
        if row is None:
            _, query = split_key(key)
            row = self.catalog.find(query) or Row(query)
        return row

    def standing(self, key: str) -> Standing:
        return self.catalog.standing(self, key, self.row(key))

    @cached_property
    def irregular(self) -> list[tuple[str, Answer]]:
        """The few answers that are more than a well-written value or a plain refusal. Most rules need no others."""
        return [
            (key, one)
            for key, one in self.answers.items()
            if one.status not in ("answered", "unsupported")
            or (one.expected is not None and one.expected != one.value)
            or not (one.size_set and one.terminated and one.read_size is None and one.written is None)
            or one.overrun
            or one.padding
        ]

    @cached_property
    def outcomes(self) -> dict[tuple[str, str], list[str]]:
        """For each error path and result, the keys that gave it."""
        keys: dict[tuple[str, str], list[str]] = {}
        for key, answer in self.answers.items():
            for outcome in answer.paths.items():
                keys.setdefault(outcome, []).append(key)
        return keys

    @cached_property
    def readings(self) -> dict[str, Reading]:
        """The schema's properties. A device also has its platform's."""
        found = dict(self.platform.readings) if self.is_device else {}
        for derived in reversed(self.catalog.derived):
            values = [self._trusted(query) for query in derived.queries]
            if None not in values and (value := derived.compute(*values)) is not None:
                answers = [self.answers[query] for query in derived.queries]
                precision = sum(answer.precision for answer in answers)
                partial = any(answer.shown is not None for answer in answers)
                found[derived.property] = Reading(value, derived.queries[0], precision, partial)
        for row in reversed(self.catalog.property_rows):
            if row.property and (value := self._trusted(row.name)) is not None:
                answer = self.answers[row.name]
                value = value.strip() if isinstance(value, str) else scaled(row, value)
                partial = answer.shown is not None
                found[row.property] = Reading(value, row.name, answer.precision * row.scale, partial)
        return found

    def get(self, name: str) -> Value:
        """A property's value, or None."""
        reading = self.readings.get(name)
        return None if reading is None else reading.value

    @property
    def name(self) -> str:
        if self.is_device:
            return str(self.get("name") or f"device {self.position}")
        return str(self.get("platform_name") or self.backend)

    @property
    def is_host(self) -> bool:
        return bool(self.get("device_type") == "host")

    @property
    def is_cpu(self) -> bool:
        return self.get("device_type") in ("cpu", "host")

    @property
    def is_simulated(self) -> bool:
        backend = registry.working(self.backend)
        return bool(backend and backend.simulated)

    def _trusted(self, query: str) -> Value:
        value = self.value(query)
        return None if value is None or self.standing(query) is Standing.FOREIGN else value


class Machine:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.platforms: list[Subject] = []
        counts = dict.fromkeys(snapshot.backends, 0)
        for driver in snapshot.drivers:
            for record in driver.platforms:
                platform = Subject(driver, record, counts[driver.backend])
                platform.devices = [Subject(driver, one, n, platform) for n, one in enumerate(record.devices)]
                counts[driver.backend] += 1
                self.platforms.append(platform)
        self.devices = [device for platform in self.platforms for device in platform.devices]

    @property
    def only_simulated(self) -> bool:
        backends = [registry.working(name) for name in self.snapshot.backends]
        # A layer that finds nothing but the host adds no driver.
        drivers = [backend for backend in backends if not (backend and backend.over)]
        only_hosts = all(device.is_host for device in self.devices)
        return bool(drivers) and only_hosts and all(backend and backend.simulated for backend in drivers)

    def subjects(self) -> Iterator[Subject]:
        for platform in self.platforms:
            yield platform
            yield from platform.devices


def library_stem(library: str | None) -> str | None:
    """The part of a library's file name that survives an upgrade."""
    return library and PurePath(library).name.partition(".so")[0]
