"""What a backend gives xcheck."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from msgspec import Struct, field

from xcheck.errors import XcheckError
from xcheck.libraries import find_library, libraries_in
from xcheck.snapshot.model import PROBE, Absence, Driver, Value

if TYPE_CHECKING:
    from xcheck.catalog.table import Catalog
    from xcheck.machine import Subject
    from xcheck.probing.session import Session
    from xcheck.rules.finding import Rule


class Runtime(Struct, frozen=True):
    """One driver to probe, in a process of its own."""

    library: str | None = None
    env: dict[str, str | None] = field(default_factory=dict)  # for that process; None unsets a variable
    options: dict[str, Any] = field(default_factory=dict)  # JSON data for the backend's own probe
    over: str | None = None  # for a layer, the library of the driver under it
    package: str | None = None  # the unpacked folder, or the library, whose neighbours it must load
    registrations: int = 1
    origin: str = PROBE
    stands_for: str | None = None  # for a replay, the backend whose answers it gives


class Search(Struct, frozen=True):
    """What a backend may consult while it looks for its drivers."""

    runtimes: Callable[[str], list[Runtime]]  # another backend's drivers in this run, chosen or installed
    faults: Sequence[str] = ()  # to inject


class Absent(Exception):
    """The backend has nothing to probe. With `extra`, a Python package is missing, and not the runtime."""

    def __init__(self, reason: str, *, extra: bool = False) -> None:
        super().__init__(reason)
        self.absence = Absence(reason, "extra" if extra else "runtime")


class Difference(Struct, frozen=True):
    """A way in which this backend legitimately differs from another one, for the same device."""

    other: str
    properties: tuple[str, ...]
    reason: str
    applies: Callable[[Subject, Subject, Value, Value], bool] | None = None  # ours, theirs, and their values


class Importer(Struct, frozen=True):
    """Reads another tool's output. `recognises` is a cheap first look, and `read` may still find nothing.

    `read` marks a partial dump with Driver.cut_short or .excerpt, and numbers several runs with Driver.run.
    """

    tool: str
    recognises: Callable[[str], bool]
    read: Callable[[str], list[Driver]]


class Backend(ABC):
    """The object behind an `xcheck.backends` entry point. The entry point's name is the backend's name.

    Every run imports it, so it imports its catalog, probe, rules and importers only when asked for them.
    """

    libraries: ClassVar[tuple[str, ...]] = ()  # file names of the driver's library, best first
    over: ClassVar[tuple[str, ...]] = ()  # for a layer, the backends that it sits on
    simulated: ClassVar[bool] = False  # runs by default only where no driver is installed
    visibility: ClassVar[Mapping[str, str]] = {}  # variable -> regex for the vendors or names it can hide; inner first
    device_files: ClassVar[Mapping[str, str]] = {}  # glob of device files -> the same kind of regex
    tuning: ClassVar[str | None] = None  # regex for the variables that tune the driver
    ignores_visibility: ClassVar[bool] = False  # it also lists devices that the job was not given

    def installed(self, search: Search) -> list[Runtime]:
        """The installed drivers, found without loading any. Raises Absent if there is none."""
        for name in self.libraries:
            if library := find_library(name):
                return [Runtime(library)]
        raise Absent(f"{' or '.join(self.libraries)} is not installed")

    def chosen(self, path: Path, search: Search) -> list[Runtime]:
        """The drivers that `--driver NAME=PATH` means: a library, or the folder of an unpacked package."""
        if not path.is_dir():
            return [Runtime(str(path.resolve()))]
        found = libraries_in(path, self.libraries)
        if not found:
            raise XcheckError(f"{path} holds no {' or '.join(self.libraries)}. Name the library itself.")
        return [Runtime(library, package=str(path.resolve())) for library in found]

    @abstractmethod
    def catalog(self) -> Catalog: ...

    @abstractmethod
    def probe(self, session: Session) -> None:
        """Ask the driver. This runs in a worker, and again after each crash or hang."""

    def rules(self) -> Sequence[Rule]:
        return ()

    def differences(self) -> Sequence[Difference]:
        return ()

    def importers(self) -> Sequence[Importer]:
        return ()
