"""The types that the specification declares."""

import sys
from collections.abc import Callable, Mapping

from xcheck.plugin import (
    POINTER_SIZE,
    Array,
    Bool,
    Count,
    Custom,
    Enum,
    Flags,
    Handle,
    Handles,
    Int,
    Text,
    Value,
    ValueType,
    Words,
    uuid_text,
)


class _Extensions(Words):
    # The experimental features were listed here until each got a query of its own.
    withdrawn = tuple(
        f"ur_exp_{name}"
        for name in ("command_buffer", "cooperative_kernels", "launch_properties", "multi_device_compile", "usm_p2p")
    )


_ENUM_SIZE = 4
_SCALARS: dict[str, ValueType] = {
    "ur_bool_t": Bool("ur_bool_t", 1),
    "int32_t": Int("int32_t", 4, signed=True),
    "uint32_t": Int("uint32_t", 4),
    "uint64_t": Int("uint64_t", 8),
    "size_t": Int("size_t", POINTER_SIZE),
    # A partition's type, padding and a union. Only a sub-device has one, and xcheck makes none.
    "ur_device_partition_property_t": Custom("ur_device_partition_property_t", 8, bytes.hex),
}
_BY_QUERY: dict[str, ValueType] = {
    "UR_PLATFORM_INFO_EXTENSIONS": Words("char[]"),
    "UR_DEVICE_INFO_EXTENSIONS": _Extensions("char[]"),
    "UR_DEVICE_INFO_IL_VERSION": Words("char[]"),
    "UR_DEVICE_INFO_BUILT_IN_KERNELS": Words("char[]", ";"),
    "UR_DEVICE_INFO_UUID": Custom("uint8_t[16]", 16, uuid_text),
    "UR_DEVICE_INFO_LUID": Custom("uint8_t[8]", 8, bytes.hex),
}
_SETS = ("UR_DEVICE_INFO_SUB_GROUP_SIZES_INTEL", "UR_DEVICE_INFO_SUPPORTED_PARTITIONS")


class Undeclared(ValueType):
    """For a query that is newer than the table. Its bytes are stored as they are, unless they are a handle."""

    def decode(self, raw: bytes, handles: Handles) -> Value:
        return handles.get(int.from_bytes(raw, sys.byteorder)) if len(raw) == POINTER_SIZE else None


def type_of(query: str, declared: str, constants: Callable[[str], Mapping[int, str]] = lambda _: {}) -> ValueType:
    """`constants` names the values of an enum. Only a probe needs it, as snapshots hold the names."""
    if query in _BY_QUERY:
        return _BY_QUERY[query]
    if query.endswith("_REFERENCE_COUNT"):
        return Count(declared, 4)
    if declared == "char[]":
        return Text(declared)
    element, bracket, length = declared.removesuffix("]").partition("[")
    kind = _scalar(element, constants)
    return Array(kind, length=int(length) if length else None, unordered=query in _SETS) if bracket else kind


def _scalar(name: str, constants: Callable[[str], Mapping[int, str]]) -> ValueType:
    if name in _SCALARS:
        return _SCALARS[name]
    if name.endswith(("_handle_t", "*")):
        return Handle(name)
    return (Flags if name.endswith("_flags_t") else Enum)(name, _ENUM_SIZE, constants(name))
