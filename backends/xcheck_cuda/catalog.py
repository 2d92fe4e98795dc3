"""The CUDA backend's catalog."""

import re
import sys

from xcheck.plugin import (
    DEVICE_SET,
    Catalog,
    Custom,
    Derived,
    Row,
    Standing,
    Subject,
    Text,
    Words,
    Worse,
    pci_from_text,
    pci_text,
    split_key,
    uuid_text,
)
from xcheck_cuda.attributes import ATTRIBUTES, PREFIX, unnamed
from xcheck_cuda.object_rows import OBJECT_ROWS, SIZE
from xcheck_cuda.spelling import slice_profile, version_text

_SOURCE = "CUDA Driver API, Device Management"
_UNNAMED = re.compile(rf"{PREFIX}(\d{{1,4}})")
_MODES = {"CU_COMPUTEMODE_DEFAULT": "default", "CU_COMPUTEMODE_PROHIBITED": "prohibited"}
COMPUTE_MODE = f"{PREFIX}COMPUTE_MODE"


def _version(raw: bytes) -> str:
    return version_text(int.from_bytes(raw, sys.byteorder))


VERSION = Row(
    "cuDriverGetVersion",
    type=Custom("int", 4, _version),
    scope="platform",
    property="driver_version",
    meaning="The newest CUDA version that the driver supports.",
    source="CUDA Driver API, Version Management",
)
NAME = Row("cuDeviceGetName", type=Text("char[]"), property="name", source=_SOURCE)
UUID = Row(
    "cuDeviceGetUuid",
    type=Custom("CUuuid", 16, uuid_text),
    property="uuid",
    aliases=("cuDeviceGetUuid_v2",),
    source=_SOURCE,
)
PCI_ADDRESS = Row(
    "cuDeviceGetPCIBusId",
    type=Text("char[]"),
    worse=Worse.IDENTITY,
    meaning="The PCI address.",
    source=_SOURCE,
)
MEMORY = Row(
    "cuDeviceTotalMem",
    type=SIZE,
    property="global_mem_bytes",
    aliases=("cuDeviceTotalMem_v2",),
    source=_SOURCE,
)
PEERS = Row(
    "cuDeviceCanAccessPeer",
    type=Words("int for each other device"),
    worse=Worse.MISSING,
    follows=(DEVICE_SET,),
    meaning="The devices whose memory this one can reach, numbered in the order of their PCI addresses.",
    source="CUDA Driver API, Peer Context Memory Access",
)
ATTRIBUTE_FUNCTION = Row(
    "cuDeviceGetAttribute", kind="function", meaning="Reads one attribute of a device.", source=_SOURCE
)
VERSION_FUNCTION = Row("cuDriverGetVersion(null)", scope="platform", kind="function", source=VERSION.source)

# The API lists the errors of each function, but only for the version's null pointer says which is for what.
_ERROR_CODES = {
    "invalid_name": ("CUDA_ERROR_INVALID_VALUE",),
    "null_value": ("CUDA_ERROR_INVALID_VALUE",),
    "invalid_device": ("CUDA_ERROR_INVALID_DEVICE", "CUDA_ERROR_INVALID_VALUE"),
}
# CUDA 6 had these, and no older driver runs on a system with this Python.
_LAST_REQUIRED_ATTRIBUTE = 85


def _of(*short_names: str) -> tuple[str, ...]:
    return tuple(PREFIX + name for name in short_names)


_DERIVED = (
    Derived("device_type", (NAME.name,), lambda _: "gpu"),
    Derived("slice_profile", (NAME.name,), slice_profile),
    Derived("max_alloc_bytes", (MEMORY.name,), lambda total: total),
    Derived("pci_address", (PCI_ADDRESS.name,), pci_from_text),
    Derived(
        "pci_address",
        _of("PCI_DOMAIN_ID", "PCI_BUS_ID", "PCI_DEVICE_ID"),
        lambda *parts: pci_text(*map(int, parts)),
    ),
    Derived("vendor_id", _of("GPU_PCI_DEVICE_ID"), lambda ids: int(ids) & 0xFFFF or None),
    Derived("compute_capability", _of("COMPUTE_CAPABILITY_MAJOR", "COMPUTE_CAPABILITY_MINOR"), "{}.{}".format),
    Derived(
        "max_work_item_sizes",
        _of("MAX_BLOCK_DIM_X", "MAX_BLOCK_DIM_Y", "MAX_BLOCK_DIM_Z"),
        lambda *sizes: list(sizes),
    ),
    Derived("compute_mode", (COMPUTE_MODE,), lambda mode: _MODES.get(mode, "exclusive")),
)


class CudaCatalog(Catalog):
    def find(self, name: str) -> Row | None:
        if row := super().find(name):
            return row
        found = _UNNAMED.fullmatch(name)
        return unnamed(int(found[1])) if found else None

    def sweeps(self, row: Row) -> bool:
        return _UNNAMED.fullmatch(row.name) is not None

    def standing(self, subject: Subject, key: str, row: Row) -> Standing:
        if split_key(key)[0] or row is UUID or row is PEERS or (row.id or 0) > _LAST_REQUIRED_ATTRIBUTE:
            return Standing.OPTIONAL
        return Standing.REQUIRED

    def worse(self, subject: Subject, row: Row) -> Worse:
        prohibited = row.name == COMPUTE_MODE and subject.get("compute_mode") == "prohibited"
        return Worse.CHANGED if prohibited else super().worse(subject, row)

    def error_codes(self, row: Row, path: str) -> tuple[str, ...]:
        return _ERROR_CODES.get(path, ())


CATALOG = CudaCatalog(
    [
        VERSION,
        NAME,
        UUID,
        PCI_ADDRESS,
        MEMORY,
        PEERS,
        *ATTRIBUTES,
        ATTRIBUTE_FUNCTION,
        VERSION_FUNCTION,
        *OBJECT_ROWS,
    ],
    _DERIVED,
)
