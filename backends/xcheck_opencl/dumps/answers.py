"""From what clinfo printed for a query to the answer that a probe would have stored."""

import re
import sys
from collections.abc import Callable, Mapping
from functools import cache

from msgspec import Struct

from xcheck.plugin import Answer, Array, Enum, Flags, Int, Row, Text, Value, ValueType, Words, pci_text, uuid_text
from xcheck_opencl.dumps.words import INTEROPS, LISTED, TICKED
from xcheck_opencl.icd import API
from xcheck_opencl.values import NOT_ON_PCI, version_text

ERROR = re.compile(r"<\w{1,60}:\d{1,9}: ([^<>]{1,200}) : error (-?\d{1,9})>")

_EMPTY = "(n/a)"  # the query succeeded and left nothing to print
_NUMBER = re.compile(r"0x[0-9a-fA-F]{1,16}|\d{1,20}")
_AMOUNT = re.compile(rf"({_NUMBER.pattern})(?:\s*+(?:MHz|Mhz|ns|C|bytes|bits|pixels|images))?(?:\s++\([^()]*+\))?")
_UNKNOWN = re.compile(r"(?:by )?<unknown> \((0x\w{1,16})\)")
_PCI = re.compile(r"PCI-E, (?:([0-9a-f]{4,8}):)?(?:f{6})?([0-9a-f]{2}):([0-9a-f]{2})\.(\d)")
_VERSION_IN_TEXT = re.compile(r"(?<=\s)(0x[0-9a-f]{1,8}|0) \(\d{1,4}\.\d{1,4}\.\d{1,4}\)")
_VERSION_IN_RAW = re.compile(r":(0x[0-9a-f]{1,8}|0)(?!\S)")


class Ticks(Struct):
    """A set of flags, of which only some are shown."""

    on: int = 0
    shown: int = 0


class Versions(Struct):
    """Names with their packed versions."""

    members: list[tuple[str, int]]
    whole: bool = True


def answer_of(row: Row, printed: Value) -> Answer | None:
    """None where the print doesn't tell. Guessing would give false differences."""
    kind = row.type
    if isinstance(printed, str) and (error := ERROR.match(printed)):
        return _refusal(kind, error[1], int(error[2]))
    if isinstance(printed, Ticks) and isinstance(kind, Flags):
        ticked, shown = kind.from_number(printed.on), kind.from_number(printed.shown)
        return Answer(value=ticked, shown=shown) if shown else None
    try:
        value = _value(row, "" if printed == _EMPTY else printed)
    except ValueError:
        return None
    partial = isinstance(printed, Versions) and not printed.whole
    return Answer(value=value, shown=value if partial else None)


def versioned_names(printed: Value) -> list[str] | None:
    try:
        return [name for name, _ in _versions(printed).members]
    except ValueError:
        return [] if ERROR.match(str(printed)) else None


def number(printed: Value, words: Mapping[str, int] | None = None) -> int:
    """Raises ValueError, as all that follows does, for what isn't one."""
    if isinstance(printed, int | float) and 0 <= printed <= 2**64:
        return min(int(printed), 2**64 - 1)  # jq saves a large integer as a float
    text = _text(printed)
    if words and text in words:
        return words[text]
    if found := _AMOUNT.fullmatch(text) or _UNKNOWN.fullmatch(text):
        return int(found[1], 16 if found[1].startswith("0x") else 10)
    raise ValueError(printed)


def bit_field(kind: Flags, printed: Value) -> int:
    if isinstance(printed, int):
        return number(printed)
    return sum({number(word, _words(kind)) for word in _members(printed, ",|")})


def _refusal(kind: ValueType, call: str, code: int) -> Answer | None:
    if kind.size or call.startswith("get number of") or call.endswith(" size"):
        return API.refusal(code)
    # clinfo reads an empty answer too, and drivers may refuse the buffer for that.
    return None if code in API.unsupported else API.refusal(code, "read")


def _value(row: Row, printed: Value) -> Value:
    kind = row.type
    if special := _SPECIAL.get(row.name) or _SPECIAL.get(kind.name):
        return special(printed)
    if isinstance(kind, Text):
        if isinstance(kind, Words) and _text(printed).endswith(("...", "…")):
            raise ValueError("somebody shortened the list")
        return kind.from_text(_text(printed))
    if isinstance(kind, Int):
        return kind.decode(_bytes(kind, printed), {})
    if isinstance(kind, Array) and isinstance(element := kind.element, Int):
        members = _members(printed, ",|" if isinstance(element, Enum) else r",x\s")
        return kind.decode(b"".join(_bytes(element, member) for member in members), {})
    raise ValueError(printed)


def _bytes(kind: Int, printed: Value) -> bytes:
    value = bit_field(kind, printed) if isinstance(kind, Flags) else number(printed, _words(kind))
    # clinfo reads some answers into a wider variable, whose upper half is then stale.
    width = 4 if type(kind) is Enum else kind.size
    return int(value % 256**width).to_bytes(kind.size, sys.byteorder)


@cache
def _words(kind: Int) -> dict[str, int]:
    names = dict(kind.aliases) if isinstance(kind, Enum) else {}
    return names | LISTED.get(kind.name, {}) | TICKED.get(kind.name, {})


def _text(printed: Value) -> str:
    if not isinstance(printed, str):
        raise ValueError(printed)
    return printed


def _members(printed: Value, separators: str) -> list[Value]:
    members = printed if isinstance(printed, list) else re.split(f"[{separators}]", _text(printed))
    return [member.strip() if isinstance(member, str) else member for member in members if str(member).strip()]


def _versions(printed: Value) -> Versions:
    if isinstance(printed, Versions):
        return printed
    text = "" if printed == _EMPTY else _text(printed)
    *parts, rest = (_VERSION_IN_TEXT if text.endswith(")") else _VERSION_IN_RAW).split(text)
    names = [" ".join(name.split()) for name in parts[::2]]
    if rest.strip() or "..." in text or any(":0x" in name for name in names):
        raise ValueError(printed)
    return Versions(list(zip(names, map(number, parts[1::2]), strict=True)))


def _pci_address(printed: Value) -> str:
    if not (found := _PCI.fullmatch(_text(printed))):
        raise ValueError(printed)
    return pci_text(*(int(part, 16) for part in found.groups("0")))


def _hex(printed: Value, size: int) -> bytes:
    raw = bytes.fromhex(_text(printed).replace("-", ""))
    if len(raw) != size:
        raise ValueError(printed)
    return raw


def _ranges(printed: Value) -> int:
    """A bit field, printed as "0-3, 16"."""
    bits = 0
    for member in _members(printed, ","):
        first, _, last = member.partition("-")
        low, high = (min(number(end), 63) for end in (first, last or first))
        bits |= sum(1 << bit for bit in range(low, high + 1))
    return bits


def _interops(printed: Value) -> list[int]:
    groups = (re.findall(r"\S++(?: \(\w++\))?", _text(group)) for group in _members(printed, ",|"))
    return [one for group in groups for one in (*(number(word, INTEROPS) for word in group), 0)]


def as_ranges(text: str) -> Value:
    try:
        return _ranges("" if text == _EMPTY else text)
    except ValueError:
        return text if ERROR.match(text) else None


_SPECIAL: dict[str, Callable[[Value], Value]] = {
    "cl_name_version[]": lambda printed: sorted(
        f"{name} {version_text(packed)}" for name, packed in _versions(printed).members
    ),
    "cl_uchar[CL_UUID_SIZE]": lambda printed: uuid_text(_hex(printed, 16)),
    "cl_uchar[CL_LUID_SIZE]": lambda printed: _hex(printed, 8).hex(),
    "cl_device_pci_bus_info_khr": _pci_address,
    "cl_device_topology_amd": lambda printed: NOT_ON_PCI if printed in ("", "CL_NONE") else _pci_address(printed),
    "CL_DEVICE_SIMULTANEOUS_INTEROPS_INTEL": _interops,
    "CL_DEVICE_GLOBAL_FREE_MEMORY_AMD": lambda _: None,  # volatile, so only that it answered counts
    "CL_DEVICE_PROFILING_TIMER_OFFSET_AMD": lambda _: None,
}
