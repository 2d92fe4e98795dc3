"""The records of a snapshot. Their fields are the stored format: see docs/snapshots.md."""

from collections.abc import Iterator
from typing import Any, Literal, TypeAlias, get_args

from msgspec import Struct, field

Value: TypeAlias = Any
"""Plain JSON data, as the query's type decodes it."""

Status = Literal["answered", "unsupported", "failed", "crashed", "hung", "not_asked"]
Depth = Literal["device", "objects", "trials"]
DEPTHS: tuple[Depth, ...] = get_args(Depth)

PROBE = "probe"
REPLAY = "replay"
TRIAL = "trial"


class Stored(Struct, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Frozen(Struct, omit_defaults=True, forbid_unknown_fields=True, frozen=True):
    pass


class Answer(Frozen, frozen=True, gc=False):
    """What one query gave. A query that has no answer in a record was not asked."""

    status: Status = "answered"
    value: Value = None
    expected: Value = None  # what the object was made with, or what the trial's claim was
    size: int | None = None  # as reported; absent where the API reports none
    size_set: bool = True
    read_size: int | None = None  # the size reported with the value, where it differs
    written: int | None = None  # where it differs from the size
    overrun: int = 0  # bytes written outside the buffer
    terminated: bool = True
    padding: int = 0  # bytes of the reported size that lie behind a string's terminator
    raw: str | None = None  # in hex, where the bytes don't fit the declared type
    code: str | None = None  # the API's error, or the signal of a crash
    step: str | None = None  # the call that failed, crashed or hung, if not the first
    detail: str | None = None
    paths: dict[str, str] = field(default_factory=dict)  # error path -> result
    precision: float = 0  # a dump rounded the value: the real one is less than this far away
    shown: list[str] | None = None  # a dump can show only these members of the set


class Skip(Frozen, frozen=True):
    """A depth that was asked for but not reached on one device."""

    depth: Depth
    reason: str
    blocked: bool = False  # something stood in the way, as opposed to an extra not being installed


class Record(Stored, kw_only=True):
    id: str | None = None  # in a file, the key of this record's entry under `identity`
    skipped: list[Skip] = field(default_factory=list)
    answers: dict[str, Answer] = field(default_factory=dict)
    identity: dict[str, Answer] = field(default_factory=dict)


class Device(Record, kw_only=True):
    pass


class Platform(Record, kw_only=True):
    devices: list[Device] = field(default_factory=list)


class Failure(Frozen, frozen=True):
    """How a driver failed outside any query."""

    status: Literal["failed", "crashed", "hung"]
    code: str | None = None
    detail: str | None = None
    denied: bool = False  # the job lacks a permission or a resource, so the driver isn't to blame
    needs_other_kernel_module: bool = False


class Driver(Stored, kw_only=True):
    backend: str
    library: str | None = None
    over: str | None = None  # for a layer, the library of the driver under it
    origin: str = PROBE  # or REPLAY, or the tool whose dump this is
    chosen: bool = False  # it stands in for the installed drivers, so others weren't looked for
    registrations: int = 1
    loaded: list[str] = field(default_factory=list)  # libraries in the worker, where they were listed
    start_failure: Failure | None = None
    stray_failure: Failure | None = None  # between two queries
    cut_short: str | None = None  # why the remaining queries were not asked
    excerpt: str | None = None  # why a dump may not be all of the machine, though no cut is proved
    run: int = 1  # where a file holds several runs of tools for this backend, which one
    platforms: list[Platform] = field(default_factory=list)

    @property
    def is_dump(self) -> bool:
        return self.origin not in (PROBE, REPLAY)

    @property
    def is_partial_dump(self) -> bool:
        """Whether a device that it doesn't list may be there all the same."""
        return self.is_dump and bool(self.cut_short or self.excerpt)

    @property
    def is_whole_probe(self) -> bool:
        return not (self.is_dump or self.cut_short)

    @property
    def has_devices(self) -> bool:
        return any(platform.devices for platform in self.platforms)

    def records(self) -> Iterator[Record]:
        for platform in self.platforms:
            yield platform
            yield from platform.devices


class Absence(Frozen, frozen=True):
    """Why a backend that was looked for gave no driver."""

    reason: str
    kind: Literal["runtime", "extra", "plugin"] = "runtime"  # what is missing or broken


class Environment(Stored, kw_only=True):
    """What explains a difference without being one."""

    xcheck: str | None = None
    depth: Depth = "device"
    kernel: str | None = None
    confinement: dict[str, int | str] = field(default_factory=dict)
    tuning: dict[str, str] = field(default_factory=dict)
    injected: list[str] = field(default_factory=list)
    absent: dict[str, Absence] = field(default_factory=dict)


class Snapshot(Struct, kw_only=True):
    drivers: list[Driver]
    environment: Environment = field(default_factory=Environment)
    host: str | None = None
    time: str | None = None

    @property
    def backends(self) -> list[str]:
        """The backends that found a driver."""
        return list(dict.fromkeys(driver.backend for driver in self.drivers))

    @property
    def looked_for(self) -> set[str]:
        """Those, and the ones that found none."""
        return {*self.backends, *self.environment.absent}

    @property
    def replayed(self) -> bool:
        return any(driver.origin == REPLAY for driver in self.drivers)

    @property
    def from_dump(self) -> bool:
        return any(driver.is_dump for driver in self.drivers)


def answer_key(query: str, on: str | None = None) -> str:
    """`QUERY` for a platform or device, `OBJECT:QUERY` for an object, `trial:NAME` for a trial."""
    return f"{on}:{query}" if on else query


def split_key(key: str) -> tuple[str | None, str]:
    """The object, if any, and the query. A C++ name's double colon is part of the query."""
    on, colon, query = key.partition(":")
    return (on, query) if colon and not query.startswith(":") else (None, key)


def depth_of(key: str) -> Depth:
    on, _ = split_key(key)
    return "device" if on is None else "trials" if on == TRIAL else "objects"


def reaches(depth: Depth, other: Depth) -> bool:
    return DEPTHS.index(depth) >= DEPTHS.index(other)
