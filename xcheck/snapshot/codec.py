"""Snapshots as JSON: one query to a line, and what identifies the machine apart from the rest."""

import re
from typing import Any, Literal

import msgspec
from msgspec import Struct, field, json
from msgspec.structs import replace

from xcheck.errors import XcheckError
from xcheck.snapshot.model import PROBE, Answer, Driver, Environment, Platform, Record, Snapshot, Stored

FORMAT = "xcheck-snapshot"
VERSION = 1
MAX_NESTING = 8  # of one answer's value
TOO_DEEP = f"it nests a value more than {MAX_NESTING} levels deep, which is the limit"

_CONFLICT_MARKER = re.compile(r"^<{7} ", re.MULTILINE)
_UP_TO_CLOSING = re.compile(r".*\}(?=[ \t\r]*$)", re.DOTALL | re.MULTILINE)
_OPENING = re.compile(r'\{\s*"(format|version|identity|environment|drivers)"\s*:')


class Identity(Stored):
    host: str | None = None
    time: str | None = None
    records: dict[str, dict[str, Answer]] = field(default_factory=dict)  # by the record's id


class Document(Stored, kw_only=True):
    """An xcheck snapshot. Everything after `identity` is the same on twin machines."""

    format: Literal["xcheck-snapshot"]
    version: Literal[1]
    identity: Identity = field(default_factory=Identity)
    environment: Environment
    drivers: list[Driver]


class _Header(Struct):
    version: Any = None


class _DriverOutline(Struct):
    backend: str
    origin: str = PROBE


class _Outline(Struct):
    environment: Environment
    drivers: list[_DriverOutline]


def outline(data: bytes) -> Snapshot:
    """A clean file's backends and depth, without its answers."""
    found = json.decode(data, type=_Outline)
    drivers = [Driver(backend=driver.backend, origin=driver.origin) for driver in found.drivers]
    return Snapshot(drivers=drivers, environment=found.environment)


def is_snapshot(text: str) -> bool:
    return f'"{FORMAT}"' in text


def encode(snapshot: Snapshot) -> bytes:
    identity = Identity(snapshot.host, snapshot.time)
    counts = dict.fromkeys(snapshot.backends, 0)

    def without_identity(record: Any, name: str) -> Any:
        if record.identity:
            identity.records[name] = record.identity
        return replace(record, id=name if record.identity else None, identity={})

    def described(backend: str, platform: Platform) -> Any:
        name = f"{backend}/{counts[backend]}"
        counts[backend] += 1
        devices = [without_identity(device, f"{name}/{n}") for n, device in enumerate(platform.devices)]
        return without_identity(replace(platform, devices=devices), name)

    drivers = [
        replace(driver, platforms=[described(driver.backend, platform) for platform in driver.platforms])
        for driver in snapshot.drivers
    ]
    document = Document(
        format="xcheck-snapshot",
        version=1,
        identity=identity,
        environment=snapshot.environment,
        drivers=drivers,
    )
    return _lay_out(document, b"") + b"\n"


def decode(text: str) -> Snapshot:
    """Raises XcheckError, with a cause that reads well after "Can't read FILE:"."""
    if "<<<<<<< " in text and (marker := _CONFLICT_MARKER.search(text)):
        line = text.count("\n", 0, marker.start()) + 1
        raise XcheckError(f"it has merge-conflict markers, from line {line}. Resolve the conflict, or record it again")
    opening, closing = _OPENING.search(text), _UP_TO_CLOSING.match(text)  # a prompt or a fence may stand around it
    body = text[opening.start() if opening else 0 : closing.end() if closing else None]
    try:
        document = json.decode(body, type=Document, strict=False)
    except msgspec.DecodeError as error:
        raise XcheckError(_diagnosis(body, error)) from error
    except RecursionError as error:
        raise XcheckError(TOO_DEEP) from error
    for driver in document.drivers:
        for record in driver.records():
            _rejoin(record, document.identity)
    host, time = document.identity.host, document.identity.time
    return Snapshot(drivers=document.drivers, environment=document.environment, host=host, time=time)


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **json.schema(Document)}


def _rejoin(record: Record, identity: Identity) -> None:
    if record.id is not None:
        record.identity, record.id = identity.records.get(record.id, {}), None


def _diagnosis(text: str, error: msgspec.DecodeError) -> str:
    if text.count(f'"{FORMAT}"') > 1:
        return "it holds more than one snapshot. Keep one to a file"
    try:
        version = json.decode(text, type=_Header).version
    except (msgspec.DecodeError, RecursionError):
        version = None
    if isinstance(version, int) and version > VERSION:
        return f"its format, version {version}, is newer than this xcheck reads ({VERSION}). Upgrade xcheck"
    return f"the snapshot is damaged or cut off ({error}). Restore it, or record it again"


def _lay_out(node: Any, indent: bytes) -> bytes:
    """Indented JSON in which an answer, or a list of plain values, takes one line."""
    inner = indent + b" "
    if isinstance(node, Struct) and not isinstance(node, Answer):
        node = {name: getattr(node, name) for name in _fields_to_store(node)}
    if isinstance(node, dict) and node:
        lines = [b"%s%s: %s" % (inner, json.encode(key), _lay_out(value, inner)) for key, value in node.items()]
        return b"{\n%s\n%s}" % (b",\n".join(lines), indent)
    if isinstance(node, list) and node and isinstance(node[0], Struct):
        return b"[\n%s\n%s]" % (b",\n".join(inner + _lay_out(item, inner) for item in node), indent)
    return json.format(json.encode(node), indent=0)


def _fields_to_store(record: Struct) -> list[str]:
    return list(json.decode(json.encode(record), type=dict[str, msgspec.Raw]))
