"""OpenCL's declared types, and the plain values that they decode to."""

import ctypes
import struct
import sys
from collections.abc import Mapping
from functools import cache

from xcheck.plugin import (
    POINTER_SIZE,
    Array,
    Bool,
    Count,
    Custom,
    Enum,
    Fields,
    Flags,
    Handle,
    Handles,
    Int,
    Text,
    Value,
    ValueType,
    Words,
    pci_text,
    uuid_text,
)
from xcheck_opencl.tables import INTEGER_TYPES, IntegerType, Query

NOT_ON_PCI = "none"
NEED_VALID_LUID = ("CL_DEVICE_LUID", "CL_DEVICE_NODE_MASK")  # garbage unless CL_DEVICE_LUID_VALID is true

_WITHDRAWN = ("CL_COMMAND_BUFFER_CAPABILITY_OUT_OF_ORDER_KHR",)
_SIZES = {"cl_int": 4, "cl_uint": 4, "cl_ulong": 8, "size_t": POINTER_SIZE, "intptr_t": POINTER_SIZE}
_HANDLES = (
    "cl_platform_id",
    "cl_device_id",
    "cl_context",
    "cl_command_queue",
    "cl_mem",
    "cl_program",
    "void*",
)
_QUEUE_FAMILY = struct.Struct("QQI64s0Q")


def version_text(packed: int) -> str:
    """A `cl_version` as major.minor.patch."""
    return f"{packed >> 22}.{packed >> 12 & 0x3FF}.{packed & 0xFFF}"


class Version(Int):
    plain = (str,)

    def from_number(self, number: int) -> Value:
        return version_text(number)


class ListItem(Int):
    """A name or a value in a list of properties. It stays a number, unless it is a known handle."""

    plain = (int, float, str)

    def decode(self, raw: bytes, handles: Handles) -> Value:
        number = super().decode(raw, handles)
        return handles.get(number, number)


class Choices(Array):
    """A set of constants, in which a zero stands for "none" and is left out."""

    def decode(self, raw: bytes, handles: Handles) -> Value:
        members = super().decode(raw, handles)
        none = self.element.decode(bytes(self.stride), handles)
        return members and [member for member in members if member != none]


def _text(raw: bytes) -> Value:
    return _TEXT.decode(raw, {})


def _name_version(raw: bytes) -> str:
    return f"{_text(raw[4:])} {version_text(int.from_bytes(raw[:4], sys.byteorder))}"


def _pointed_text(raw: bytes) -> str:
    """Only a worker decodes bytes, so a wild pointer crashes it and is pinned on the query."""
    address = int.from_bytes(raw, sys.byteorder)
    return str(_text(ctypes.string_at(address))) if address else "null"


def _amd_topology(raw: bytes) -> str:
    kind, *address = struct.unpack("I17xBBB", raw)
    return pci_text(0, *address) if kind == 1 else NOT_ON_PCI


def _queue_family(raw: bytes) -> Value:
    properties, capabilities, count, name = _QUEUE_FAMILY.unpack(raw)
    return {
        "name": _text(name),
        "count": count,
        "properties": declared("cl_command_queue_properties").decode(_bytes(properties), {}),
        "capabilities": declared("cl_command_queue_capabilities_intel").decode(_bytes(capabilities), {}),
    }


def _bytes(bit_field: int) -> bytes:
    return bit_field.to_bytes(8, sys.byteorder)


_TEXT = Text("char[]")
_DOT_PRODUCTS = [
    f"{saturating}{operands}_accelerated"
    for saturating in ("", "accumulating_saturating_")
    for operands in ("signed", "unsigned", "mixed_signedness")
]
_STRUCTS: Mapping[str, Mapping[str, str]] = {
    "cl_device_integer_dot_product_acceleration_properties": dict.fromkeys(_DOT_PRODUCTS, "cl_bool"),
    "cl_image_format": {"order": "cl_channel_order", "type": "cl_channel_type"},
    "cl_kernel_allocation_info_intel": {
        "base": "void*",
        "size": "size_t",
        "type": "cl_uint",
        "arg": "cl_int",
    },
}
_PLAIN: Mapping[str, ValueType] = {
    kind.name: kind
    for kind in (
        _TEXT,
        Bool("cl_bool", 4),
        Version("cl_version", 4),
        Version("cl_version_khr", 4),
        Custom("cl_name_version", 68, _name_version),
        Custom("cl_uchar[CL_UUID_SIZE]", 16, uuid_text),
        Custom("cl_uchar[CL_LUID_SIZE]", 8, bytes.hex),
        Custom("cl_device_pci_bus_info_khr", 16, lambda raw: pci_text(*struct.unpack("4I", raw))),
        Custom("cl_device_topology_amd", 24, _amd_topology),
        Custom("cl_queue_family_properties_intel", _QUEUE_FAMILY.size, _queue_family, dict),
        Custom("const char*", POINTER_SIZE, _pointed_text),
        Handle("unsigned_char*"),
        *map(Handle, _HANDLES),
        *(Int(name, size, signed=name == "cl_int") for name, size in _SIZES.items()),
    )
}


@cache
def declared(name: str) -> ValueType:
    """The type that the specification spells this way."""
    if name in _PLAIN:
        return _PLAIN[name]
    if name in INTEGER_TYPES:
        return _integer(INTEGER_TYPES[name])
    if name in _STRUCTS:
        return Fields(name, [(field, declared(kind)) for field, kind in _STRUCTS[name].items()])
    element, length = name.removesuffix("]").split("[")
    return Array(declared(element), length=int(length) if length else None)


def _integer(kind: IntegerType) -> ValueType:
    size = _SIZES[kind.base]
    if not kind.constants:
        return ListItem(kind.name, size)
    numbers = {name: number % 256**size for name, number in kind.constants.items()}
    names = {number: name for name, number in reversed(numbers.items())}
    if kind.is_bit_field:
        return Flags(kind.name, size, names, aliases=numbers, withdrawn=_WITHDRAWN)
    return Enum(kind.name, size, names, aliases=numbers)


_SEPARATORS = {
    "CL_PLATFORM_EXTENSIONS": None,
    "CL_DEVICE_EXTENSIONS": None,
    "CL_DEVICE_IL_VERSION": None,
    "CL_DEVICE_SPIR_VERSIONS": None,
    "CL_DEVICE_BUILT_IN_KERNELS": ";",
    "CL_PROGRAM_KERNEL_NAMES": ";",
}
# These list one name with several versions, so name and version together are the member.
MANY_VERSIONS = ("CL_DEVICE_ILS_WITH_VERSION", "CL_DEVICE_OPENCL_C_ALL_VERSIONS")
NUMBER_SETS = (
    "CL_DEVICE_SPIRV_CAPABILITIES",
    "CL_DEVICE_SUPPORTED_REGISTER_ALLOCATIONS_ARM",
    "CL_DEVICE_SUB_GROUP_SIZES_INTEL",
)


def type_of(query: Query) -> ValueType:
    """The declared type, with what only the prose says: that it is a set, a count, or binary."""
    name, kind = query.name, declared(query.type)
    if name in _SEPARATORS:
        return Words(query.type, _SEPARATORS[name])
    if "_REFERENCE_COUNT" in name:
        return Count(query.type, 4)
    if name == "CL_PROGRAM_IL":
        return ValueType(query.type)
    if not isinstance(kind, Array):
        return kind
    element = kind.element
    if element.name == "cl_name_version":
        return Array(element, unordered=True, versioned=name not in MANY_VERSIONS)
    if type(element) is Enum:
        return Choices(element, unordered=True)
    return Array(element, unordered=True) if name in NUMBER_SETS or element.name == "const char*" else kind
