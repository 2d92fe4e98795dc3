"""Snapshots to and from files. A file is one of ours, or another tool's dump, told apart by content."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from xcheck import files, registry
from xcheck.catalog.table import Catalog
from xcheck.dumps import as_printed
from xcheck.errors import XcheckError
from xcheck.files import StrPath
from xcheck.snapshot import codec
from xcheck.snapshot.model import (
    Answer,
    Depth,
    Device,
    Driver,
    Environment,
    Platform,
    Snapshot,
    Value,
    answer_key,
    depth_of,
    split_key,
)

_MOST_PLATFORMS, _MOST_DEVICES = 128, 1024  # in a dump

_CONTAINERS = frozenset({list, dict})


def load(path: StrPath) -> Snapshot:
    """Reads a snapshot or a dump; "-" is standard input. Nothing that the file names is loaded or run."""
    return parse(files.read_text(path), files.label(path))


def save(snapshot: Snapshot, path: StrPath) -> None:
    """Writes a snapshot, atomically."""
    files.write_atomically(Path(path), codec.encode(snapshot))


def load_together(sources: Sequence[StrPath | Snapshot]) -> Snapshot:
    """Several sources of one machine, as one snapshot."""
    snapshots = [one if isinstance(one, Snapshot) else load(one) for one in sources]
    source: dict[str, str] = {}
    for one, snapshot in zip(sources, snapshots, strict=True):
        name = "a snapshot" if isinstance(one, Snapshot) else files.label(one)
        if twice := next((backend for backend in snapshot.backends if backend in source), None):
            both = f"{source[twice]} and {name}"
            raise XcheckError(f"{both} both describe {twice}. Give one of them, or compare them with `diff`.")
        source |= dict.fromkeys(snapshot.backends, name)
    ours = next((snapshot for snapshot in snapshots if not snapshot.from_dump), snapshots[0])
    absent = {name: why for name, why in ours.environment.absent.items() if name not in source}
    drivers = [driver for snapshot in snapshots for driver in snapshot.drivers]
    return replace(ours, drivers=drivers, environment=replace(ours.environment, absent=absent))


def parse(text: str, name: str) -> Snapshot:
    try:
        snapshot = codec.decode(text) if codec.is_snapshot(text) else _import(text)
        for driver in snapshot.drivers:
            catalog = registry.catalog(driver.backend)
            for record in driver.records():
                _conform(record.answers, catalog)
                _conform(record.identity, catalog)
    except XcheckError as error:
        raise XcheckError(f"Can't read {name}: {str(error).rstrip('.')}.") from error
    return snapshot


def _import(text: str) -> Snapshot:
    if not text.strip():
        raise XcheckError("it is empty. Restore it, or record it again")
    text = as_printed(text)
    drivers = _read_dump(text)
    records = Counter(type(record) for driver in drivers for record in driver.records())
    if max(len(drivers), records[Platform]) > _MOST_PLATFORMS or records[Device] > _MOST_DEVICES:
        limits = f"{_MOST_PLATFORMS} platforms or {_MOST_DEVICES} devices"
        raise XcheckError(f"it lists more than {limits}. Keep one run, from one machine, to a file")
    keys = (key for driver in drivers for record in driver.records() for key in record.answers)
    depth: Depth = "objects" if any(depth_of(key) != "device" for key in keys) else "device"
    return Snapshot(drivers=drivers, environment=Environment(depth=depth))


def _read_dump(text: str) -> list[Driver]:
    """One plug-in's bug must not keep the others from reading their tools' output."""
    importers = [(name, one) for name in registry.all_working() for one in registry.importers(name)]
    bugs = {name: bug for name in registry.all_working() if (bug := registry.problem(name, ["importers"]))}
    drivers: list[Driver] = []
    for name, importer in importers:
        recognised = False
        try:
            recognised = importer.recognises(text)
            drivers += importer.read(text) if recognised else ()
        except XcheckError:
            raise
        except Exception as error:
            bugs[name] = registry.bug(name, f"its importer for {importer.tool}", error)
            if recognised:  # going on would lose its part of the text
                raise XcheckError(f"the {name} plug-in is broken: {bugs[name]}") from error
    if drivers:
        return drivers
    tools = ", ".join(dict.fromkeys(importer.tool for _, importer in importers))
    broken = "".join(f". The {name} plug-in is broken: {bug}" for name, bug in bugs.items())
    raise XcheckError(
        f"it is not an xcheck snapshot, or is damaged or cut off, and is not the output of {tools}{broken}"
    )


def _conform(answers: dict[str, Answer], catalog: Catalog) -> None:
    """Gives each query today's name, and checks its value's type, so that no rule has to."""
    for key, answer in list(answers.items()):
        row = catalog.rows.get(key)
        if row is None:
            on, query = split_key(key)
            row = catalog.find(query)
            if row and row.name != query:
                answers[answer_key(row.name, on)] = answers.pop(key)
        value = answer.value
        if (type(value) in _CONTAINERS or answer.expected) and (_too_deep(value) or _too_deep(answer.expected)):
            raise XcheckError(codec.TOO_DEEP)
        if value is not None and row and not row.type.accepts(value):
            raise XcheckError(f"the value of {key} is not a {row.type.name}. Restore the file, or record it again")


def _too_deep(value: Value, room: int = codec.MAX_NESTING) -> bool:
    if not isinstance(value, list | dict):
        return False
    members = value.values() if isinstance(value, dict) else value
    nests = not _CONTAINERS.isdisjoint(map(type, members))
    return room == 0 or (nests and any(_too_deep(member, room - 1) for member in members))
