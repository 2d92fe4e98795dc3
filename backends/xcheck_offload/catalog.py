"""The offload backend's catalog. Its rows have no ids: see abi.py."""

import re

from xcheck.plugin import (
    POINTER_SIZE,
    PROPERTIES,
    Array,
    Bool,
    Catalog,
    Depth,
    Derived,
    Enum,
    Flags,
    Handle,
    Int,
    Row,
    Standing,
    Subject,
    Text,
    ValueType,
    Worse,
    schema_word,
    schema_words,
    uuid_text,
)
from xcheck_cuda.spelling import slice_profile, version_text
from xcheck_offload import VENDORS
from xcheck_offload.tables import MAKERS, SCOPES, TABLES, scope_of

DEVICE, BACKEND, HOST = "OL_DEVICE_INFO_", "OL_PLATFORM_INFO_BACKEND", "OL_PLATFORM_BACKEND_HOST"
ALLOCATION_BYTES = 1024
SOURCE = "llvm-project, offload/liboffload/API"
_FP_FLAG = "OL_DEVICE_FP_CAPABILITY_FLAG_"

_UINT32 = Int("uint32_t", 4)
_TYPES: dict[str, ValueType] = {
    "bool": Bool("bool", 1),
    "char[]": Text("char[]"),
    "uint32_t": _UINT32,
    "uint64_t": Int("uint64_t", 8),
    "size_t": Int("size_t", POINTER_SIZE),
    "ol_dimensions_t": Array(_UINT32, length=3),
    "ol_device_handle_t *": Array(Handle("ol_device_handle_t")),
    "ol_device_fp_capability_flags_t": Flags(
        "ol_device_fp_capability_flags_t", 4, {bit: name for name, bit in TABLES.fp_flags.items()}
    ),
    **{kind: Enum(kind, 4, {n: name for name, n in members.items()}) for kind, members in TABLES.enums.items()},
}

_PROPERTY_OF = {
    "OL_PLATFORM_INFO_NAME": "platform_name",
    "OL_PLATFORM_INFO_VENDOR_NAME": "platform_vendor",
    "OL_PLATFORM_INFO_VERSION": "platform_version",
    **{DEVICE + name.upper(): name for name in PROPERTIES if name.startswith("native_vector_width_")},
    **{DEVICE + name.upper(): name for name in ("name", "vendor", "vendor_id", "address_bits", "max_work_group_size")},
    f"{DEVICE}MAX_WORK_GROUP_SIZE_PER_DIMENSION": "max_work_item_sizes",
    f"{DEVICE}NUM_COMPUTE_UNITS": "compute_units",
    f"{DEVICE}MAX_CLOCK_FREQUENCY": "max_clock_mhz",
    f"{DEVICE}MEMORY_CLOCK_RATE": "memory_clock_mhz",
    f"{DEVICE}MAX_MEM_ALLOC_SIZE": "max_alloc_bytes",
    f"{DEVICE}GLOBAL_MEM_SIZE": "global_mem_bytes",
    f"{DEVICE}WORK_GROUP_LOCAL_MEM_SIZE": "local_mem_bytes",
    f"{DEVICE}NUM_LANES": "warp_size",
    f"{DEVICE}DOUBLE_FP_SUPPORT": "fp64",
    f"{DEVICE}HALF_FP_SUPPORT": "fp16",
}
_WITHOUT_PROPERTY = {
    BACKEND: (Worse.CHANGED, "The driver under the platform."),
    f"{DEVICE}TYPE": (Worse.CHANGED, "Whether the device is a GPU, a CPU or the host."),
    f"{DEVICE}PLATFORM": (Worse.CHANGED, "The platform that lists the device."),
    f"{DEVICE}PRODUCT_NAME": (Worse.RENAMED, "The name under which the device is sold."),
    f"{DEVICE}UID": (Worse.IDENTITY, "The platform's name, joined with the vendor's identifier of the device."),
    f"{DEVICE}DRIVER_VERSION": (Worse.OLDER_RELEASE, "The release of the driver under the device."),
    f"{DEVICE}MAX_WORK_SIZE": (Worse.LOWER, "Work-items in one launch."),
    f"{DEVICE}MAX_WORK_SIZE_PER_DIMENSION": (Worse.LOWER, "Work-items along each dimension of a launch."),
    f"{DEVICE}SINGLE_FP_SUPPORT": (Worse.LOWER, "Whether kernels can use single precision."),
    f"{DEVICE}COOPERATIVE_LAUNCH_SUPPORT": (Worse.LOWER, "Whether a launch's work-groups can wait for each other."),
    f"{DEVICE}DRIVER_ID": (Worse.NEVER, "Devices of one platform that share this number can share a context."),
    **{
        f"{DEVICE}{kind.upper()}_FP_CONFIG": (Worse.MISSING, PROPERTIES[f"{kind}_fp_config"].meaning)
        for kind in ("half", "single", "double")
    },
    "OL_QUEUE_INFO_EMPTY": (Worse.VOLATILE, "Whether the queue is known to have no work left."),
    "OL_EVENT_INFO_IS_COMPLETE": (Worse.VOLATILE, "Whether the work before the event is done."),
    "OL_MEM_INFO_SIZE": (Worse.NEVER, "The size of the allocation, which may be rounded up."),
}
_ECHO = (Worse.CHANGED, "What the object was made with, or where it lies.")
_FOLLOWS = {
    "MAX_MEM_ALLOC_SIZE": "GLOBAL_MEM_SIZE",
    "MAX_WORK_GROUP_SIZE_PER_DIMENSION": "MAX_WORK_GROUP_SIZE",
    "MAX_WORK_SIZE_PER_DIMENSION": "MAX_WORK_SIZE",
    "PRODUCT_NAME": "NAME",
    **{f"{kind}_FP_CONFIG": f"{kind}_FP_SUPPORT" for kind in ("HALF", "SINGLE", "DOUBLE")},
    **{f"NATIVE_VECTOR_WIDTH_{kind}": f"{kind}_FP_CONFIG" for kind in ("HALF", "DOUBLE")},
}
_ERROR_CODES = {
    "short_buffer": "OL_ERRC_INVALID_SIZE",
    "zero_size": "OL_ERRC_INVALID_SIZE",
    "null_value": "OL_ERRC_INVALID_NULL_POINTER",
    "null_pointers": "OL_ERRC_INVALID_NULL_POINTER",
    "invalid_name": "OL_ERRC_INVALID_ENUMERATION",
    "null_handle": "OL_ERRC_INVALID_NULL_HANDLE",
    "foreign_pointer": "OL_ERRC_NOT_FOUND",
    "wrong_kind": "OL_ERRC_SYMBOL_KIND",
}


def _query(name: str, declared: str) -> Row:
    schema_name = _PROPERTY_OF.get(name)
    worse, meaning = (None, "") if schema_name else _WITHOUT_PROPERTY.get(name, _ECHO)
    leader = _FOLLOWS.get(name.removeprefix(DEVICE))
    return Row(
        name,
        type=_TYPES.get(declared) or Handle(declared),
        scope=scope_of(name),
        worse=worse,
        property=schema_name,
        follows=(DEVICE + leader,) if leader else (),
        meaning=meaning,
        source=SOURCE,
    )


def _uuid(uid: str) -> str | None:
    # Only CUDA's and Level Zero's identifiers are the UUID that the other APIs give.
    found = re.match(r"(?:cuda|level_zero)-([0-9a-f]{32})", re.sub(r"(?<=[0-9a-f]{4})-", "", uid.lower()))
    return uuid_text(bytes.fromhex(found[1])) if found else None


def _driver_version(text: str, vendor: str) -> str:
    """CUDA's number is spelt as the cuda backend spells it."""
    is_cudas = vendor == "NVIDIA" and re.fullmatch("[0-9]{4,5}", text)
    return version_text(int(text)) if is_cudas else text


_DERIVED = (
    Derived("device_type", (f"{DEVICE}TYPE",), schema_word("OL_DEVICE_TYPE_")),
    Derived("uuid", (f"{DEVICE}UID",), _uuid),
    Derived("slice_profile", (f"{DEVICE}NAME",), slice_profile),
    Derived("driver_version", (f"{DEVICE}DRIVER_VERSION", f"{DEVICE}VENDOR"), _driver_version),
    Derived("max_work_item_dimensions", (f"{DEVICE}MAX_WORK_GROUP_SIZE_PER_DIMENSION",), len),
    Derived("fp16", (f"{DEVICE}HALF_FP_CONFIG",), bool),
    Derived("fp64", (f"{DEVICE}DOUBLE_FP_CONFIG",), bool),
    *(
        Derived(f"{kind}_fp_config", (f"{DEVICE}{kind.upper()}_FP_CONFIG",), schema_words(_FP_FLAG))
        for kind in ("half", "single", "double")
    ),
)


class OffloadCatalog(Catalog):
    def standing(self, subject: Subject, key: str, row: Row) -> Standing:
        answer = subject.answers.get(key)
        not_in_this_release = answer is not None and answer.status == "unsupported" and answer.code is None
        if row.name not in self.rows:
            return Standing.FOREIGN if answer and answer.code else Standing.OPTIONAL
        # LLVM's own tests require an answer to every other query, of every device.
        optional = not_in_this_release or row.name == f"{DEVICE}COOPERATIVE_LAUNCH_SUPPORT"
        return Standing.OPTIONAL if optional else Standing.REQUIRED

    def first_depth(self, platform: Subject) -> Depth:
        return "objects" if platform.value(BACKEND) in VENDORS else "device"

    def error_codes(self, row: Row, path: str) -> tuple[str, ...]:
        # An allocation is named by a pointer, and not by a handle.
        code = _ERROR_CODES.get("null_value" if (row.scope, path) == ("mem", "null_handle") else path)
        return (code,) if code else ()


CATALOG = OffloadCatalog(
    [
        *(_query(name, declared) for name, declared in TABLES.queries.items()),
        *(
            Row(function + suffix, scope=scope, kind="function", meaning=f"Gives {what}.", source=SOURCE)
            for scope, (function, _) in SCOPES.items()
            for suffix, what in (("", "an answer"), ("Size", "the size of an answer"))
        ),
        *(Row(name, kind="make", meaning="Makes an object whose queries are asked.", source=SOURCE) for name in MAKERS),
    ],
    _DERIVED,
)
