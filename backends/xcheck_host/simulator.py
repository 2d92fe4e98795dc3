"""A driver made of Python: it serves bytes through the query protocol, and misbehaves on request."""

import ctypes
import json
import os
import signal
import sys
import time
from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from xcheck.plugin import (
    Api,
    Array,
    Catalog,
    Enum,
    Flags,
    Int,
    Row,
    Text,
    Value,
    ValueType,
    XcheckError,
    suggestion,
)
from xcheck_host.catalog import INVALID_NAME, INVALID_SIZE, NULL_POINTER

FAULTS = ("size", "value", "unterminated", "unwritten", "overrun", "fail", "crash", "hang")
_BAD_SIZE, _BAD_NAME, _NULL, _INJECTED = 1, 2, 3, 4
_CODES = {_BAD_SIZE: INVALID_SIZE, _BAD_NAME: INVALID_NAME, _NULL: NULL_POINTER, _INJECTED: "HOST_INJECTED_FAILURE"}
_MOST_BYTES = 1 << 16
API = Api(_CODES.__getitem__, unsupported=(_BAD_NAME,))


class Injection(Struct, frozen=True):
    fault: str
    key: str
    value: Value = None


def injections(texts: Sequence[str], catalog: Catalog, keys: Collection[str]) -> list[Injection]:
    """Those of the `--inject` options that name one of these keys, by its query, an alias or its property."""
    found = []
    for text in texts:
        fault, name, value = _parts(text)
        known = catalog.find(name)
        for key in keys:
            row = catalog.find(key.rpartition(":")[2]) or Row(key)
            if name in (key, row.property) or row is known:
                found.append(Injection(fault, key, _checked(text, fault, row, value)))
    return found


def require_all_used(texts: Sequence[str], sources: Iterable[tuple[Catalog, Collection[str]]]) -> None:
    """A fault that is quietly left out would make a rehearsal pass."""
    sources = list(sources)
    for text in texts:
        if not any(injections([text], catalog, keys) for catalog, keys in sources):
            name, names = _parts(text)[1], [key for _, keys in sources for key in keys]
            raise XcheckError(f"--inject {text}: no answered query is named {name!r}.{suggestion(name, names)}")


def encode(kind: ValueType, value: Value) -> bytes:
    if isinstance(kind, Text):
        return (value if isinstance(value, str) else " ".join(value)).encode(errors="replace") + b"\0"
    if isinstance(kind, Array):
        return b"".join(encode(kind.element, member) for member in value)
    if isinstance(kind, Flags):
        value = sum(kind.number(name) or 0 for name in value)
    elif isinstance(kind, Enum):
        value = kind.number(value) or 0
    if isinstance(kind, Int):
        return int(int(value) % 256**kind.size).to_bytes(kind.size, sys.byteorder)
    return bytes(kind.size or 0)


def serve(
    data: bytes | None,
    faults: dict[str, Value],
    query: int,
    size: int,
    buffer: int | None,
    size_pointer: int | None,
) -> int:
    """The query function, for a query whose answer is `data`."""
    if "crash" in faults:
        os.kill(os.getpid(), signal.SIGSEGV)
    while "hang" in faults:
        time.sleep(1)
    if data is None:
        return _BAD_NAME
    if "fail" in faults:
        return _INJECTED
    if not buffer and not size_pointer:
        return _NULL
    if "unterminated" in faults:
        data = data[:-1]
    if "size" in faults:
        wrong = faults["size"] if faults["size"] is not None else len(data) // 2 or 2
        data = data.ljust(wrong, b"\0")[:wrong]
    if buffer and size < len(data):
        return _BAD_SIZE
    if size_pointer:
        ctypes.c_size_t.from_address(size_pointer).value = len(data)
    if buffer:
        written = data[: len(data) // 2] if "unwritten" in faults else data
        written += bytes(faults["overrun"] or 8) if "overrun" in faults else b""
        ctypes.memmove(buffer, written, len(written))
    return 0


def _parts(text: str) -> tuple[str, str, str | None]:
    fault, colon, target = text.partition(":")
    name, equals, value = target.partition("=")
    if not (colon and name and fault in FAULTS):
        raise XcheckError(f"--inject takes FAULT:QUERY[=VALUE], not {text!r}. The faults are {', '.join(FAULTS)}.")
    return fault, name, value if equals else None


def _checked(text: str, fault: str, row: Row, given: str | None) -> Value:
    if fault == "value":
        return _value_of(text, row, given)
    if fault == "unterminated" and not isinstance(row.type, Text):
        raise XcheckError(f"--inject {text}: {row.name} is not a string, so it has no terminator.")
    if fault == "size" and row.type.size is None and row.type.stride == 1:
        raise XcheckError(f"--inject {text}: the type of {row.name} has no fixed size. Choose another query.")
    if given is not None and not (fault in ("size", "overrun") and given.isdecimal() and int(given) <= _MOST_BYTES):
        raise XcheckError(f"--inject {text}: only value, size and overrun take a value, at most {_MOST_BYTES} bytes.")
    return given and int(given)


def _value_of(text: str, row: Row, given: str | None) -> Value:
    value: Value = given
    if given is not None and not row.type.accepts(given):
        try:
            value = json.loads(given)
        except (ValueError, RecursionError):
            value = None
    if value is None or not row.type.accepts(value):
        raise XcheckError(f"--inject {text}: give {row.name} a value of its type, {row.type.name}, as JSON.")
    return value
