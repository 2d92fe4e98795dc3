"""A backend's catalog: one row for each query."""

from __future__ import annotations

import enum
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from xcheck.catalog.schema import PROPERTIES, Worse
from xcheck.catalog.types import ValueType
from xcheck.snapshot.model import Depth, Value

if TYPE_CHECKING:
    from xcheck.machine import Subject

Kind = Literal["query", "make", "function", "trial"]
"""A query; the call that makes an object; a query function's error paths; a trial."""

NO_TYPE = ValueType()


class Row(Struct, frozen=True):
    name: str  # native, as the newest header spells it without deprecation
    id: int | None = None
    type: ValueType = NO_TYPE
    scope: str = "device"  # "platform", "device", or the kind of object that answers
    kind: Kind = "query"
    worse: Worse | None = None  # by default the property's
    property: str | None = None
    scale: float = 1  # the value times this is in the property's unit
    unit: str = ""  # for a row without a property
    since: str | None = None  # the API version that requires it
    extensions: tuple[str, ...] = ()  # any of these requires it
    follows: tuple[str, ...] = ()  # queries or set members whose change also changes this one
    aliases: tuple[str, ...] = ()
    meaning: str = ""
    source: str = ""  # where the spec defines it


class Derived(Struct, frozen=True):
    """A property that takes more than a scale to get. The first one that gives a value wins."""

    property: str
    queries: tuple[str, ...]
    compute: Callable[..., Value]  # takes those queries' values; None means "not known"


class Standing(enum.Enum):
    """What a driver owes for one query."""

    REQUIRED = enum.auto()  # an answer
    OPTIONAL = enum.auto()  # a right answer, or none
    FOREIGN = enum.auto()  # nothing: neither its version nor its extensions define the query


DEVICE_SET = "the set of devices"
"""In `follows`: the value changes when a device of the platform comes or goes."""


class Catalog:
    """The table. A backend overrides the methods whose answer depends on the device."""

    shielded_paths: Collection[str] = ()  # error paths that a loader answers, so programs never meet the driver's

    def __init__(
        self,
        rows: Iterable[Row] = (),
        derived: Sequence[Derived] = (),
        member_causes: Mapping[str, tuple[str, ...]] | None = None,
    ) -> None:
        self.rows = {row.name: row for row in rows}
        self.derived = derived
        self.member_causes = member_causes or {}  # `follows`, for one member of a set
        self._by_any_name = {alias: row for row in self.rows.values() for alias in row.aliases} | self.rows
        self.property_rows = [row for row in self.rows.values() if row.property]

    def names(self) -> Iterable[str]:
        """Every name and alias."""
        return self._by_any_name.keys()

    def find(self, name: str) -> Row | None:
        return self._by_any_name.get(name)

    def in_scope(self, scope: str) -> list[Row]:
        return [row for row in self.rows.values() if row.scope == scope and row.kind == "query"]

    def standing(self, subject: Subject, key: str, row: Row) -> Standing:
        return Standing.OPTIONAL

    def declared_type(self, subject: Subject, row: Row) -> ValueType:
        """The type in the subject's release of the API, where releases differ."""
        return row.type

    def withdrawn(self, subject: Subject, key: str, row: Row) -> bool:
        """Whether the subject gives no answer because its API has dropped the query, which is no loss."""
        return False

    def requirer(self, subject: Subject, row: Row) -> str:
        """What makes a required query required, for a message."""
        listed = [name for name in row.extensions if name in (subject.get("extensions") or row.extensions)]
        return listed[0] if listed else f"version {row.since}" if row.since else "the API"

    def worse(self, subject: Subject, row: Row) -> Worse:
        on_cpu = PROPERTIES[row.property].on_cpu if row.property else None
        return on_cpu if on_cpu and subject.is_cpu else worse_of(row)

    def causes(self, subject: Subject, key: str, row: Row) -> tuple[str, ...]:
        """The keys and set members whose change would explain a change of this answer."""
        return row.follows + row.extensions

    def enablers(self, subject: Subject, row: Row) -> tuple[str, ...]:
        """Further keys whose change would explain that the query came or went, but not a new value."""
        return ()

    def error_codes(self, row: Row, path: str) -> tuple[str, ...]:
        """The results that the API's spec allows on an error path. None listed: it defines none."""
        return ()

    def first_depth(self, platform: Subject) -> Depth:
        """The least depth at which a probe lists this platform. Some runtimes make a context just to list one."""
        return "device"

    def sweeps(self, row: Row) -> bool:
        """Whether a probe that stored nothing for this query asked it all the same, in vain."""
        return False


def worse_of(row: Row) -> Worse:
    return row.worse or (PROPERTIES[row.property].worse if row.property else Worse.RENAMED)


def unit_of(row: Row) -> str:
    return PROPERTIES[row.property].unit if row.property else row.unit


def scaled(row: Row, value: Value) -> Value:
    """A value in the unit of the row's property."""
    if row.scale == 1 or not isinstance(value, int | float):
        return value
    result = round(value * row.scale, 6)
    return int(result) if result == int(result) else result
